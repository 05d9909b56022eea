# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The Debian packages that scripts/demo, scripts/test, tests/vm/run and make bench-live need, and
# how they get them.

BUILD_PACKAGES=(
	autoconf binutils-dev gcc libc6-dev libdw-dev libelf-dev libglib2.0-dev libiberty-dev
	libjansson-dev liblzma-dev libmicrohttpd-dev libncurses-dev libpfm4-dev libpopt-dev libzstd-dev
	make pkgconf xz-utils zlib1g-dev
)
TEST_PACKAGES=(
	check clang clang-format clang-tidy flake8 g++ git golang-go libclang-rt-dev linux-perf lld
	mandoc mold mypy nodejs python3-pytest python3-pytest-xdist shellcheck sparse time xz-utils zstd
)
# For debug files.
TEST_PACKAGES+=(debuginfod dwz)
# For optop.
TEST_PACKAGES+=(procps tmux)
# For the tutorial.
TEST_PACKAGES+=(sqlite3)
# For the HTML report.
TEST_PACKAGES+=(chromium chromium-driver eslint firefox-esr node-typescript python3-selenium tidy)
# Node.js from elsewhere brings its own, and conflicts with Debian's.
command -v npm >/dev/null || TEST_PACKAGES+=(npm)
# What make bench-live profiles, beside the compiler and what every Debian has.
LIVE_PACKAGES=(curl git nodejs perl python3 sqlite3)
GUEST_PACKAGES=(
	autoconf cpio debian-archive-keyring gcc kmod libelf1 make pkgconf qemu-system-arm
	qemu-system-x86 xz-utils
)
case $(uname -m) in
x86_64) GUEST_PACKAGES+=(gcc-aarch64-linux-gnu) ;;
aarch64) GUEST_PACKAGES+=(gcc-x86-64-linux-gnu) ;;
esac

is_installed() {
	dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

apt_get() {
	local sudo=()

	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

install_missing() {
	local package missing=() available=()

	if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian. Install your distribution's equivalents of: $*"
		return
	fi
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	echo "Installing the missing packages: ${missing[*]}"
	if ((EUID != 0)) && ! command -v sudo >/dev/null; then
		echo "sudo is missing; as root, run: apt-get install ${missing[*]}" >&2
		return 1
	fi
	apt_get update || echo "Going on with the package lists that are here." >&2
	# Debian's derivatives rename a few, such as linux-perf.
	for package in "${missing[@]}"; do
		if [[ $(apt-cache show "$package" 2>/dev/null) ]]; then
			available+=("$package")
		else
			echo "No package is called $package here; install its equivalent." >&2
		fi
	done
	apt_get install -y --no-install-recommends "${available[@]}"
}

# Installing Prometheus would start it, so its programs are only unpacked. From Debian 13 on,
# promtool has a package of its own.
fetch_prometheus() (
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/opmux

	if PATH=$PATH:$cache hash prometheus promtool 2>/dev/null; then
		return
	elif [[ $(apt-cache show promtool 2>/dev/null) ]]; then
		install_missing promtool || return
	fi
	mkdir -p "$cache" && work=$(mktemp -d "$cache/prometheus.XXXXXX") && cd "$work" || return
	trap 'rm -rf "$work"' EXIT
	apt-get -qq download prometheus && dpkg-deb -x prometheus_*.deb . &&
		mv usr/bin/prom* "$cache"
)

install_build_packages() {
	install_missing "${BUILD_PACKAGES[@]}"
}

install_test_packages() {
	install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${GUEST_PACKAGES[@]}" ||
		return
	fetch_prometheus || echo "Prometheus is missing, so its tests will be skipped." >&2
}

install_guest_packages() {
	install_missing "${GUEST_PACKAGES[@]}"
}

install_live_packages() {
	install_missing "${LIVE_PACKAGES[@]}"
}
