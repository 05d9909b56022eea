#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# CPUs that come online, and CPUs that idle.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

FAULTS=--event=page-faults:1:0:0:1
VISIT="echo 1 >$CPU1 && taskset -c 1 faults 2000 && echo 0 >$CPU1"

for engine in perf driver; do
	profile "idle.$engine" --engine=$engine --system-wide --event=cpu-clock:10000000 -- sleep 3
done

TIMERS='grep -e LOC -e arch_timer /proc/interrupts'
show asleep taskset -c 0 opcontrol --engine=perf --system-wide --event=cpu-clock:2000000 -- \
	sh -c "sleep 1; $TIMERS; sleep 4; $TIMERS"

CAGE=/sys/fs/cgroup/cage
mount -t cgroup2 none /sys/fs/cgroup
echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mkdir $CAGE
echo 0 >$CAGE/cpuset.cpus
echo $$ >$CAGE/cgroup.procs
profile caged --engine=perf $FAULTS -- faults 4000
profile escaped --engine=perf $FAULTS -- sh -c "echo 0-1 >$CAGE/cpuset.cpus; taskset -c 1 faults 4000"
echo $$ >/sys/fs/cgroup/cgroup.procs

echo 0 >$CPU1
for engine in perf driver; do
	profile "command.$engine" --engine=$engine $FAULTS -- sh -c "$VISIT"
done
profile visited --engine=perf --system-wide $FAULTS -- sh -c "$VISIT"
profile unvisited --engine=perf --system-wide $FAULTS -- faults 400
