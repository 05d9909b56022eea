#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# OProfile's opcontrol was a script, and some callers run it as "bash opcontrol".
# The program lies relative to this file. Only a symbolic link costs a fork.

# When bash finds a script through PATH, $0 lacks the directory.
# shellcheck disable=SC3028,SC2128
opmux_script=${BASH_SOURCE:-$0}
if [ -L "$opmux_script" ]; then
	opmux_script=$(readlink -f -- "$opmux_script")
fi
case $opmux_script in
/*) ;;
*) opmux_script=./$opmux_script ;;
esac
exec "${opmux_script%/*}/../libexec/opmux/opcontrol" "$@"
