#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Arm's six counters, in a guest that counts instructions exactly.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

INSTRUCTIONS='event=0x08 user=1'
# Shorter periods would slow the program more under a full set than under one of two events.
USER_MODE=inst_retired:4000000:0:0:1
KERNEL_MODE=inst_retired:4000000:0:1:0
TWO_PINNED=inst_retired:uD,inst_retired:uD

# hold_two SECONDS: after that long, perf takes two counters until release_two.
hold_two() {
	mkfifo hold held control
	perf stat -a -x, -o perf.csv -e $TWO_PINNED -D -1 --control fifo:control,held -- cat hold \
		2>/dev/null &
	exec 4<>control 5<>held 6>hold
	echo ping >&4
	read -r _ <&5
	(sleep "$1" && echo enable >&4) 6>&- &
	[ "$1" != 0 ] || read -r _ <&5
}

release_two() {
	exec 4>&- 5>&- 6>&-
	wait
	rm hold held control
	show "$1.perf" grep inst_retired perf.csv
}

# on_ENGINE LABEL EVENTS COMMAND...
on_perf() {
	label=$1 list=$2
	shift 2
	profile "$label" --engine=perf --event="$list" -- "$@"
}

on_driver() {
	profile_alone 1 "$@"
}

load
put time_slice 1
show machine contents $FS counters cpu_type
for number in 6 12 32; do
	events $number "$INSTRUCTIONS"
	measure "files.$number" instructions 1000
done

events 12 "$INSTRUCTIONS set=0"
measure oversized instructions 1000

events 12 'event=0x08 kernel=1'
measure kernel_only instructions 1000

events 12 "$INSTRUCTIONS count=10000000"
measure long_period instructions 400

events 12 "$INSTRUCTIONS"
for milliseconds in 10 1; do
	put time_slice $milliseconds
	measure "slice.$milliseconds" instructions $((200 + 40 * milliseconds))
done

hold_two 0
measure held.before instructions 1000
on_driver held.opcontrol "$(repeat 12 $USER_MODE)" instructions 1000
release_two held.before

events 12 "$INSTRUCTIONS"
hold_two 0.5
measure held.midway instructions 1000
release_two held.midway

limit_sample_rate 1000
events 1 'event=0x11 kernel=1 user=1 count=200000'
measure throttled instructions 200
limit_sample_rate 1000000

show kernel_truth perf stat -x, -e inst_retired:k instructions 1000 syscalls
for engine in driver perf; do
	"on_$engine" "$engine.12" "$(repeat 12 $USER_MODE)" instructions 1000
	"on_$engine" "$engine.32" "$(repeat 32 $USER_MODE)" instructions 2400
	"on_$engine" "$engine.cycles" "$(repeat 6 $USER_MODE),cycles:4000000:0:0:1" instructions 1000
done

# The whole system's kernel mode includes each slice's timer interrupt: 5% of this load at 1 ms.
modes=$(repeat 6 $USER_MODE,$KERNEL_MODE)
profile_alone 4 driver.modes "$modes" instructions 1000 syscalls
on_perf perf.modes "$modes" instructions 1000 syscalls
show self_test opcontrol --self-test
unload
