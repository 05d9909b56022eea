# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What is fetched once and shared by every checkout, and the locks that make sharing safe.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/opmux
HARNESS_FAILED=125

die() {
	echo "$0: $*" >&2
	exit "$HARNESS_FAILED"
}

# logged LOG COMMAND...: runs it quietly, and shows its last words if it fails.
logged() {
	local log=$1 status

	# In a condition, the command would run with errexit off.
	set +e
	(set -e; "${@:2}") >"$log" 2>&1 </dev/null
	status=$?
	set -e
	((status)) || return 0
	tail -n 40 "$log" >&2
	die "$2 failed; see $log"
}

# cached NAME COMMAND...: the first time, has the command fill $CACHE/NAME, its working directory.
cached() {
	local entry=$CACHE/$1

	[[ ! -e $entry/.complete ]] || return 0
	mkdir -p "$CACHE"
	(
		flock 9
		[[ ! -e $entry/.complete ]] || exit 0
		[[ ! -t 2 ]] || echo "Preparing $entry" >&2
		rm -rf "$entry"
		mkdir "$entry"
		cd "$entry" || exit
		logged "$entry.log" "${@:2}"
		touch .complete
	) 9>"$entry.lock"
}

# fingerprint FILE...: part of a cache entry's name, so that a changed recipe is made anew.
fingerprint() {
	cat "$@" | sha256sum | cut -c 1-8
}
