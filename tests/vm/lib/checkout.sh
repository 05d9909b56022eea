# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Builds this checkout's programs and module for a guest, and puts them in its file tree.

TRIXIE_PACKAGES=(
	bash binutils coreutils dash diffutils findutils gcc-14-x86-64-linux-gnu grep libdw1t64
	libelf1t64 libssl3t64 make mawk sed
)

# A make that started us must not pass its compiler or flags on to the guest's build.
clean_env() {
	env -i PATH="$PATH" "$@"
}

# add_programs TREE ARCH
add_programs() {
	local out source workloads=()

	out=$BUILD/vm/$2/programs-$(fingerprint <(echo "$GUEST_SYSROOT"))
	clean_env make -s -C "$ROOT" -j"$(nproc)" BUILD="$out" CC="${TRIPLET[$2]}-gcc" \
		SYSROOT="$GUEST_SYSROOT" all test-programs
	for source in "$ROOT"/tests/programs/*.c; do
		workloads+=("$out/tests/programs/$(basename "$source" .c)")
	done
	mkdir -p "$1/usr/bin"
	cp -P "$out"/bin/* "${workloads[@]}" "$1/usr/bin"
	cp -R "$out/libexec" "$1/usr"
}

unpack_trixie_toolchain() {
	unpack_system trixie "$HOST_ARCH" "${TRIXIE_PACKAGES[@]}"
	ln -s mawk root/usr/bin/awk
}

# in_trixie COMMAND...: trixie's kernels need its compiler, and their build tools its C library.
in_trixie() {
	local namespaces=(--mount) name

	((EUID == 0)) || namespaces+=(--map-root-user)
	name=trixie-$(fingerprint <(echo "${TRIXIE_PACKAGES[*]}"))
	cached "$name" unpack_trixie_toolchain
	clean_env unshare "${namespaces[@]}" "$VM/lib/enter" "$CACHE/$name/root" \
		/dev /proc /tmp "$CACHE" "$ROOT" "$BUILD" -- "$@"
}

# build_module ARCH VERSION OUT [MAKE ARGUMENT]...
build_module() {
	local within=clean_env

	[[ ${SUITE[$2]} != trixie ]] || within=in_trixie
	"$within" "$ROOT/scripts/build-driver" "$KERNEL/headers" "$3" -s -j"$(nproc)" \
		ARCH="$1" CROSS_COMPILE="${TRIPLET[$1]}-" CONFIG_DEBUG_INFO_BTF_MODULES= "${@:4}"
}

# add_modules TREE ARCH VERSION
add_modules() {
	local out=$BUILD/vm/$2/${KERNEL##*/} release directory

	release=$(<"$KERNEL/release")
	directory=$1/usr/lib/modules/$release
	mkdir -p "$directory"
	cp -r "$KERNEL/modules" "$directory/kernel"
	build_module "$2" "$3" "$out"
	cp "$out/driver/oprofile.ko" "$directory/kernel"
	touch "$directory"/modules.{order,builtin,builtin.modinfo}
	depmod -b "$1/usr" "$release"
}

# add_checkout TREE ARCH VERSION
add_checkout() {
	mkdir -p "$BUILD/vm/$2"
	{
		flock 9
		logged "$BUILD/vm/$2/programs.log" add_programs "$@"
		logged "$BUILD/vm/$2/module-$3.log" add_modules "$@"
	} 9>"$BUILD/vm/$2/lock"
}
