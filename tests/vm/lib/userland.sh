# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's user space: a sysroot to build against, and an initramfs of its tools.

SYSROOT_PACKAGES=(
	binutils-dev libc6-dev libglib2.0-dev libiberty-dev libjansson-dev libpfm4-dev libpopt-dev
	libdw-dev libelf-dev liblzma-dev libzstd-dev zlib1g-dev busybox dash kmod linux-perf util-linux
)
TOOLS=(busybox chrt dash flock kmod perf setpriv taskset)
# What the checkout's programs may load, beyond what the tools do.
LIBRARIES=(
	libdw.so.1 libelf.so.1 libgcc_s.so.1 libglib-2.0.so.0 libjansson.so.4 liblzma.so.5 libpfm.so.4
	libpopt.so.0 libzstd.so.1
)

needed_libraries() {
	readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

# copy_libraries FROM TO NAME...: with all that they need in turn.
copy_libraries() {
	local name

	for name in "${@:3}"; do
		[[ ! -e $2/$name ]] || continue
		cp -L "$1/$name" "$2"
		# shellcheck disable=SC2046
		copy_libraries "$1" "$2" $(needed_libraries "$1/$name")
	done
}

# archive DIRECTORY: writes it as an initramfs. The kernel takes several, end to end.
archive() {
	(cd "$1" && find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0)
}

pack_tools() {
	local sysroot=$1 libraries=usr/lib/${TRIPLET[$2]} name

	mkdir -p root/usr/bin "root/$libraries"
	ln -s usr/bin root/bin
	ln -s usr/bin root/sbin
	ln -s bin root/usr/sbin
	ln -s usr/lib root/lib
	ln -s "$libraries" root/lib64
	for name in "${TOOLS[@]}"; do
		cp "$sysroot/usr/bin/$name" root/usr/bin
		# shellcheck disable=SC2046
		copy_libraries "$sysroot/$libraries" "root/$libraries" \
			$(needed_libraries "root/usr/bin/$name")
	done
	copy_libraries "$sysroot/$libraries" "root/$libraries" "${LIBRARIES[@]}"
	ln -sr "root/$libraries"/ld-linux* root/usr/lib
	ln -s dash root/usr/bin/sh
	for name in insmod lsmod modinfo modprobe rmmod; do
		ln -s kmod "root/usr/bin/$name"
	done
	archive root >tools.cpio
	rm -r root
}

# prepare_userland ARCH: sets GUEST_SYSROOT, and TOOLS_ARCHIVE to the initramfs.
prepare_userland() {
	local sysroot tools

	sysroot=sysroot-$1-$(fingerprint <(echo "${SYSROOT_PACKAGES[*]}"))
	tools=tools-$1-$(fingerprint "${BASH_SOURCE[0]}")
	GUEST_SYSROOT=$CACHE/$sysroot/root TOOLS_ARCHIVE=$CACHE/$tools/tools.cpio
	cached "$sysroot" unpack_system bookworm "$1" "${SYSROOT_PACKAGES[@]}"
	cached "$tools" pack_tools "$GUEST_SYSROOT" "$1"
}
