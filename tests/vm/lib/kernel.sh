# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Kernels. Each cache entry holds vmlinuz, release, modules/ (for the ports) and headers/.

declare -A SUITE=([6.1]=bookworm [6.12]=bookworm [7.3]=trixie [debug]=bookworm)
declare -A TRIPLET=([x86_64]=x86_64-linux-gnu [arm64]=aarch64-linux-gnu)

keep_port_modules() {
	mkdir modules
	find tree -regextype egrep \
		-regex '.*/virtio(_ring|_console|_pci(_.*_dev)?)?\.ko(\.xz)?' -exec cp -t modules {} +
	find modules -name '*.xz' -exec unxz {} +
}

# The headers expect to be installed under /usr/src.
relocate_headers() {
	local headers=tree/usr/src/linux-headers-$1

	sed -Ei "s,([ =])/usr/src/,\1$PWD/tree/usr/src/," "$headers/Makefile"
	ln -s "$headers" headers
}

fetch_kernel() {
	local arch=$1 version=$2 headers release image common kbuild

	use_archive "${SUITE[$version]}" "$arch"
	headers=$(newest_package \
		"linux-headers-${version/./\\.}(\.[0-9]+)?(-[0-9]+|\+[a-z0-9+]+)-${DEBIAN_ARCH[$arch]}")
	release=${headers#linux-headers-}
	case $version in
	6.*) image=("linux-image-$release-unsigned") ;;
	*) image=("linux-binary-unsigned-$release" "linux-modules-$release" "linux-base-$release") ;;
	esac
	common=$(dependencies "$headers" 'linux-headers-.*-common')
	kbuild=$(dependencies "$headers" 'linux-kbuild-.*')
	unpack tree "${image[@]}" "$headers" "$common"
	use_archive "${SUITE[$version]}" "$HOST_ARCH"
	unpack tree "$kbuild"

	echo "$release" >release
	cp "$(find tree -type f -name 'vmlinuz*' -print -quit)" vmlinuz
	keep_port_modules
	relocate_headers "$release"
	rm -rf apt tree/boot tree/{,usr/}lib/modules/*/kernel
}

# unpack_linux_source DIRECTORY [TAR ARGUMENT]...
unpack_linux_source() {
	use_archive bookworm "$HOST_ARCH"
	unpack tree linux-source-6.12
	tar -xf tree/usr/src/linux-source-6.12.tar.xz -C "$1" --strip-components=1 "${@:2}"
	rm -rf apt tree
}

check_config() {
	local lost

	lost=$(grep '^CONFIG_.*[^n]$' "$1" | grep -vxFf "$2") || return 0
	die "the kernel's configuration dropped ${lost//$'\n'/ }; add what they depend on to $1"
}

build_debug_kernel() {
	local make=(make -C headers -s ARCH=x86_64 "CROSS_COMPILE=${TRIPLET[x86_64]}-")

	install_missing bc bison flex libelf-dev
	mkdir headers modules
	unpack_linux_source headers

	"${make[@]}" tinyconfig
	cat "$VM/debug.config" >>headers/.config
	"${make[@]}" olddefconfig
	check_config "$VM/debug.config" headers/.config
	"${make[@]}" -j"${OPMUX_JOBS:-$(nproc)}" bzImage modules
	cp headers/arch/x86/boot/bzImage vmlinuz
	cp headers/include/config/kernel.release release
}

# prepare_kernel ARCH VERSION: sets KERNEL to its cache entry.
prepare_kernel() {
	local name=linux-$2-$1

	if [[ $2 == debug ]]; then
		name+=-$(fingerprint "$VM/debug.config")
		cached "$name" build_debug_kernel
	else
		cached "$name" fetch_kernel "$1" "$2"
	fi
	KERNEL=$CACHE/$name
}
