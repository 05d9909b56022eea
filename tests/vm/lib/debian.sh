# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Debian's packages for any suite and architecture, without touching the host's own.

declare -A DEBIAN_ARCH=([x86_64]=amd64 [arm64]=arm64)
HOST_ARCH=$(uname -m | sed s/aarch64/arm64/)

# mirror LABEL: where this machine's apt gets the archive with that label.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sort -u | sed -n 1p | grep . ||
		die "apt knows no $1 archive; add it to apt's sources and run apt-get update"
}

sources() {
	local main security key="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"

	main=$(mirror Debian) && security=$(mirror Debian-Security) || return
	echo "deb $key $main $1 main"
	case $1 in
	bookworm) echo "deb $key $security $1-security main" ;;
	trixie) echo "deb $key $main $1-backports main" ;;
	esac
}

# use_archive SUITE ARCH: points apt at it, with fresh lists under ./apt.
use_archive() {
	local state=$PWD/apt/$1-$2 arch=${DEBIAN_ARCH[$2]}

	APT_OPTIONS=(
		-qq -o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
		-o "Dir::State=$state" -o "Dir::State::status=/dev/null" -o "Dir::Cache=$state"
		-o "Dir::Cache::pkgcache=pkgcache.bin" -o "Dir::Etc::SourceList=$state/sources.list"
		-o "Dir::Etc::SourceParts=$state/none" -o "APT::Sandbox::User=$(id -un)"
		-o Acquire::Languages=none -o Acquire::Retries=3
	)
	[[ ! -d $state ]] || return 0
	mkdir -p "$state"/{lists/partial,archives/partial,none}
	sources "$1" >"$state/sources.list"
	apt-get "${APT_OPTIONS[@]}" --error-on=any update
}

# newest_package PATTERN
newest_package() {
	apt-cache "${APT_OPTIONS[@]}" pkgnames linux- | grep -Ex "$1" | sort -V | tail -n 1 | grep . ||
		die "no package matches $1; Debian may have moved on to another kernel"
}

# dependencies PACKAGE PATTERN: those of its direct dependencies that match.
dependencies() {
	apt-cache "${APT_OPTIONS[@]}" depends "$1" | sed -n 's/^ *Depends: <\?\([^>:]*\).*/\1/p' |
		grep -Ex "$2"
}

# unpack DIRECTORY PACKAGE...
unpack() {
	local deb

	apt-get "${APT_OPTIONS[@]}" download "${@:2}"
	mkdir -p "$1"
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -xC "$1" --keep-directory-symlink --no-same-owner
		rm "$deb"
	done
}

# unpack_system SUITE ARCH PACKAGE...: makes ./root from these and all that they depend on.
unpack_system() {
	local packages directory link

	use_archive "$1" "$2"
	packages=$(apt-get "${APT_OPTIONS[@]}" --simulate --no-install-recommends install "${@:3}" |
		awk '$1 == "Inst" { print $2 }')
	for directory in bin sbin lib lib64; do
		mkdir -p "root/usr/$directory"
		ln -s "usr/$directory" "root/$directory"
	done
	# shellcheck disable=SC2086
	unpack root $packages
	# Absolute links would lead the linker to the host's libraries.
	find root/usr/lib* -type l -lname '/*' | while read -r link; do
		ln -sfnr "root$(readlink "$link")" "$link"
	done
	rm -rf apt
}
