#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# 32 watchpoints on x86's four debug registers.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

BASE=0x10000000000
ROUNDS=1600

load
list=
for n in $(seq 0 31); do
	address=$(printf %#x $((BASE + 8 * n)))
	event "$n" "type=5 config1=$address config2=8 user=1 count=100 set=$((n / 4))"
	list=$list${list:+,}watch.$address:100
done
put time_slice 4
measure files fixed_writes $BASE $ROUNDS
profile_alone 4 opcontrol "$list" fixed_writes $BASE $ROUNDS
profile command --event=watch.v0,watch.v1 -- writes 20 0

events 1 "type=5 config1=$BASE config2=8 user=1"
measure alone fixed_writes $BASE 25

# A hit in the kernel runs the handler in NMI context.
jiffies=$(awk '$3 == "jiffies_64" { print $1; exit }' /proc/kallsyms)
events 1 "type=5 config1=0x$jiffies config2=8 kernel=1 count=1"
put backtrace_depth 16
measure nmi instructions 100
unload
