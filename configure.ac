# SPDX-License-Identifier: GPL-2.0-or-later
# Finds the toolchain and the libraries, and writes config.mak for the Makefile to include.
AC_PREREQ([2.69])
AC_INIT([opmux], [0.1.0])

AC_ARG_VAR([SYSROOT], [absolute path of the target's headers and libraries, for a cross build])
AC_ARG_VAR([PKG_CONFIG], [path of pkg-config])

: "${CFLAGS=-O2 -g}"
user_cppflags=$CPPFLAGS user_ldflags=$LDFLAGS
AS_IF([test -n "$SYSROOT"], [
	CPPFLAGS="--sysroot=$SYSROOT $CPPFLAGS"
	LDFLAGS="--sysroot=$SYSROOT $LDFLAGS"
])
AC_PROG_CC
AC_CHECK_TOOL([AR], [ar])
AC_CHECK_TOOL([PKG_CONFIG], [pkg-config])
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing; install pkgconf])])

AS_IF([test -n "$SYSROOT"], [
	PKG_CONFIG_SYSROOT_DIR=$SYSROOT
	PKG_CONFIG_LIBDIR=$SYSROOT/usr/lib/`$CC -dumpmachine`/pkgconfig
	PKG_CONFIG_LIBDIR=$PKG_CONFIG_LIBDIR:$SYSROOT/usr/lib/pkgconfig:$SYSROOT/usr/share/pkgconfig
	export PKG_CONFIG_SYSROOT_DIR PKG_CONFIG_LIBDIR
])

missing= dep_cflags= dep_libs=

dnl OP_MODULE(pkg-config module, Debian package)
AC_DEFUN([OP_MODULE], [
	AC_MSG_CHECKING([for $1])
	AS_IF([$PKG_CONFIG --exists '$1'], [
		AC_MSG_RESULT([yes])
		dep_cflags="$dep_cflags `$PKG_CONFIG --cflags '$1'`"
		dep_libs="$dep_libs `$PKG_CONFIG --libs '$1'`"
	], [
		AC_MSG_RESULT([no])
		missing="$missing $2"
	])
])

dnl OP_LIBRARY(name, Debian package, prologue, statement, ways to link it with the best first)
AC_DEFUN([OP_LIBRARY], [
	AC_MSG_CHECKING([for $1])
	found=no
	user_libs=$LIBS
	for way in $5; do
		LIBS="$way $user_libs"
		AC_LINK_IFELSE([AC_LANG_PROGRAM([$3], [$4])], [found=$way; break])
	done
	LIBS=$user_libs
	AC_MSG_RESULT([$found])
	AS_IF([test "$found" = no], [missing="$missing $2"], [dep_libs="$found $dep_libs"])
])

OP_MODULE([glib-2.0], [libglib2.0-dev])
OP_MODULE([popt], [libpopt-dev])
OP_MODULE([jansson], [libjansson-dev])
OP_MODULE([libzstd], [libzstd-dev])
OP_MODULE([zlib], [zlib1g-dev])
OP_MODULE([liblzma], [liblzma-dev])
OP_MODULE([libdw], [libdw-dev])
OP_MODULE([libelf], [libelf-dev])
OP_LIBRARY([libpfm4], [libpfm4-dev], [@%:@include <perfmon/pfmlib.h>], [pfm_initialize();], [-lpfm])
OP_LIBRARY([libiberty], [libiberty-dev], [@%:@include <libiberty/demangle.h>],
	[cplus_demangle("", 0);], [-liberty])

# libbfd's ABI changes with every release, so Debian forbids packages to link the shared one.
# The archive needs libsframe from binutils 2.40 on.
bfd_needs="-liberty -lz -lzstd -ldl"
OP_LIBRARY([libbfd], [binutils-dev], [@%:@include <bfd.h>], [bfd_openr("", 0);],
	["-l:libbfd.a -l:libsframe.a $bfd_needs" "-l:libbfd.a $bfd_needs" -lbfd])

AS_IF([test -n "$missing"],
	[AC_MSG_ERROR([libraries are missing; install these (Debian's names):$missing])])

left_out=

dnl OP_OPTIONAL(program, the pkg-config module that only it needs, Debian package)
AC_DEFUN([OP_OPTIONAL], [
	AC_MSG_CHECKING([for $2])
	AS_IF([$PKG_CONFIG --exists '$2'], [
		AC_MSG_RESULT([yes])
		$1_cflags=`$PKG_CONFIG --cflags '$2'`
		$1_libs=`$PKG_CONFIG --libs '$2'`
	], [
		AC_MSG_RESULT([no])
		AC_MSG_WARN([$1 is left out, since $2 is missing (Debian: $3)])
		left_out="$left_out $1"
	])
])

OP_OPTIONAL([optop], [ncursesw], [libncurses-dev])
OP_OPTIONAL([opserve], [libmicrohttpd], [libmicrohttpd-dev])

AC_MSG_CHECKING([for check])
AS_IF([$PKG_CONFIG --exists check], [
	AC_MSG_RESULT([yes])
	check_cflags=`$PKG_CONFIG --cflags check`
	check_libs=`$PKG_CONFIG --libs check`
], [
	AC_MSG_RESULT([no; only the tests need it (Debian: check)])
])

AS_IF([test "$prefix" = NONE], [prefix=$ac_default_prefix])
cat >config.mak <<EOF
# Written by configure.
VERSION := $PACKAGE_VERSION
FOUND_CC := $CC
FOUND_AR := $AR
CPPFLAGS ?= $user_cppflags
CFLAGS ?= $CFLAGS
LDFLAGS ?= $user_ldflags
SYSROOT ?= $SYSROOT
PREFIX ?= $prefix
DEP_CFLAGS := ${SYSROOT:+--sysroot=$SYSROOT} $dep_cflags
DEP_LIBS := ${SYSROOT:+--sysroot=$SYSROOT} $dep_libs $LIBS
LEFT_OUT := $left_out
optop_CFLAGS := $optop_cflags
optop_LIBS := $optop_libs
opserve_CFLAGS := $opserve_cflags
opserve_LIBS := $opserve_libs
CHECK_CFLAGS := $check_cflags
CHECK_LIBS := $check_libs
EOF
AC_OUTPUT
