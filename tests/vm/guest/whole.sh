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

echo 0 >$CPU1
for engine in perf driver; do
	profile "command.$engine" --engine=$engine $FAULTS -- sh -c "$VISIT"
done
profile visited --engine=perf --system-wide $FAULTS -- sh -c "$VISIT"
profile unvisited --engine=perf --system-wide $FAULTS -- faults 400
