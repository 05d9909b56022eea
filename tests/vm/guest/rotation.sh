#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Rotation and samples with software events, on a clock that a busy host cannot upset.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

load
put time_slice 1

events 2 "$PAGE_FAULTS count=100"
put counters 2
measure one_set faults 4000

events 0 ''
put counters 2
for directory in 1 8 9 31; do
	event $directory "$PAGE_FAULTS count=1500"
done
measure gaps faults 32000

events 4 "$CPU_CLOCK"
put counters 2
for milliseconds in 10 1; do
	put time_slice $milliseconds
	measure "slice.$milliseconds" instructions $((200 + 40 * milliseconds))
done

read -r exec_id </sys/kernel/tracing/events/sched/sched_process_exec/id
events 1 "type=2 config=$exec_id kernel=1 count=1"
measure tracepoint sh -c 'instructions 1; instructions 1; instructions 1'

limit_sample_rate 1000
events 1 "$CPU_CLOCK count=100000"
measure throttled instructions 200

# The perf engine keeps clear of a limit that it knows, so these commands lower it themselves.
lowering='cd /proc/sys/kernel; echo 25 >perf_cpu_time_max_percent
echo 1000 >perf_event_max_sample_rate; echo 0 >perf_cpu_time_max_percent; exec "$@"'
show unthrottled.perf perf stat -x, -e task-clock sh -c "$lowering" sh instructions 200
limit_sample_rate 1000000
profile throttled.perf --engine=perf --event=cpu-clock:100000,page-faults -- \
	sh -c "$lowering" sh instructions 200
limit_sample_rate 1000000
profile throttled.faults --engine=perf --event=cpu-clock:100000,page-faults -- \
	sh -c "$lowering" sh faults 20000
limit_sample_rate 1000000

profile twins --engine=perf --event=page-faults:1,page-faults:1,page-faults:7 -- faults 2000

events 1 "$PAGE_FAULTS count=1"
put cpu_buffer_size 256
measure stalled faults 4000
put cpu_buffer_size 8192

events 1 "$CPU_CLOCK count=499000"
for depth in 32 2 0; do
	put backtrace_depth $depth
	record nested
	show "chains.$depth.truth" cat output
	show "chains.$depth" read_buffer samples <&3
	exec 3<&-
done
show kernel_functions grep -A1 -E ' (vfs_read|ksys_read)$' /proc/kallsyms

events 4 "$CPU_CLOCK"
put counters 2
measure real_time sh -c 'chrt -f 50 instructions 200 && sleep 0.01'
profile real_time.report --engine=driver --system-wide --counters=1 --event=cpu-clock,page-faults \
	-- chrt -f 50 instructions 200
unload
