#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The parts of public OProfile scripts that need /dev/oprofile or hardware events.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

# libhugetlbfs counts on the listing to mount the file system.
show listing sh -c 'opcontrol --list-events | grep -E "^(CPU_CLK_UNHALTED|INST_RETIRED):"'
show cpu_type sh -c "cat $FS/cpu_type; echo ."

# The Red Hat manual, with libhugetlbfs's two events.
must opcontrol --setup --event CPU_CLK_UNHALTED:1000000:0:0:1 --event INST_RETIRED:5000000:0:0:1 \
	--no-vmlinux
must opcontrol --start >/dev/null
show count cat $FS/0/count
instructions 200
must opcontrol --dump
show report sh -c 'opreport 2>/dev/null'
must opcontrol --shutdown >/dev/null

# CodeAnalyst writes the classic files itself, in this order; its monitor reads them by pattern.
for pair in buffer_size=262144 buffer_watershed=65536 cpu_buffer_size=16384 time_slice=1; do
	must put "${pair%=*}" "${pair#*=}"
done
for n in $(seq 0 31); do
	for file in enabled event count unit_mask kernel user; do
		must put "$n/$file" 0
	done
done
for n in $(seq 0 11); do
	for pair in enabled=1 event=8 count=5000000 unit_mask=0 kernel=0 user=1; do
		must put "$n/${pair%=*}" "${pair#*=}"
	done
done
measure analyst instructions 200
show with_digits sh -c "ls $FS | grep -c '[0-9]'"
show with_cpu sh -c "ls $FS/stats | grep cpu"
