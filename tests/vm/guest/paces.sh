#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Paces, and samples at random distances.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

tracepoint() {
	echo "type=2 config=$(cat "/sys/kernel/tracing/events/$1/id") kernel=1"
}

load
put time_slice 1

events 4 "$PAGE_FAULTS"
put counters 2
event paces/0 'type=1 config=999 user=1'
event paces/1 "$PAGE_FAULTS"
event paces/2 "$(tracepoint sched/sched_process_exec)"
measure software sh -c 'faults 4000; faults 4000; faults 4000'
events 1 "$PAGE_FAULTS"
measure cleared faults 400

if [ "$(cat $FS/cpu_type)" != timer ]; then
	events 12 'event=0x08 user=1'
	event paces/0 'type=4 config=0x11 user=1'
	measure own_counter instructions 100
	event paces/0 'type=4 config=0x08 user=1'
	measure no_counter instructions 100
fi

events 1 "$CPU_CLOCK count=100000"
measure clock instructions 50

limit_sample_rate 1000
events 1 "$(tracepoint sched/sched_stat_runtime) count=1000"
event 1 "$PAGE_FAULTS count=2"
measure weighted sh -c 'instructions 100; faults 4000'
limit_sample_rate 1000000

profile lockstep --engine=driver --system-wide --event=page-faults:100,page-faults:4 \
	-- faults 20000 lockstep
COUNTERS=4
profile_alone 1 hot "$HOT_AND_QUIET" dd if=/dev/zero of=/dev/null bs=1 count=50000
unload
