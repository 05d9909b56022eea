# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# For the stages of scripts/debcheck. A stage ends at its first failure; descriptor 3 takes verdicts.
set -euxo pipefail

[[ ${container:-} == debcheck ]] || {
	echo "this would change the machine; run it through make debcheck" >&2
	exit 1
}
cd /srv

pass() {
	echo "PASS  $*" >&3
}

# Unlike "!", this trips set -e.
fails() {
	! "$@"
}

# Unlike grep -q, this reads to the end, so the writer does not fail.
shows() {
	grep -E "$1" >/dev/null
}

add() {
	apt-get -qq install -y --no-install-recommends "$@"
}

unpack_release() {
	mkdir "$1"
	tar -xzf release.tar.gz -C "$1" --strip-components=1
}
