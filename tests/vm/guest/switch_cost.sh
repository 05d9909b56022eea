#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# For bench/cost/switch_cost.py: 12 events take turns on Arm's six counters, beside a fixed program.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

TRACING=/sys/kernel/tracing

now() {
	awk '/^now at/ { print $3; exit }' /proc/timer_list
}

# time_program LABEL MILLIONS: in nanoseconds, which in this guest are instructions.
time_program() {
	start=$(now)
	instructions "$2"
	echo "$1 $(($(now) - start))"
}

# time_calls LABEL FUNCTION: the tracer adds to the cost, so this takes a run of its own.
time_calls() {
	must echo "$2" >$TRACING/set_ftrace_filter
	must echo function_graph >$TRACING/current_tracer
	time_program "$1.traced" 200
	echo 0 >$TRACING/tracing_on
	awk -v label="$1" 'match($0, /[0-9.]+ us/) { calls++; us += substr($0, RSTART, RLENGTH - 3) }
		END { printf "%s.calls %d\n%s.inside %.0f\n", label, calls, label, 1000 * us }' \
		$TRACING/trace
	echo nop >$TRACING/current_tracer
	echo 1 >$TRACING/tracing_on
}

# time_rotation LABEL FUNCTION
time_rotation() {
	time_program "$1" 1000
	time_calls "$@"
}

# Under perf, the script runs again for this alone.
if [ $# -gt 0 ]; then
	time_rotation "$@"
	exit
fi

time_program alone 1000

for interval in /sys/bus/event_source/devices/armv8*/perf_event_mux_interval_ms; do
	must echo 1 >"$interval"
done
must perf stat -a -o /dev/null -e "$(repeat 12 r8)" -- sh "$0" kernel perf_mux_hrtimer_handler

load
put time_slice 1
events 12 'event=0x08 kernel=1 user=1'
exec 3<$FS/buffer
must put enable 1
time_rotation driver run_work
time_calls enable perf_event_enable
time_calls disable perf_event_disable
# This only returns a field, so its time is the tracer's own.
time_calls tracer op_bank_selected
