#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Stacks of a program without frame pointers.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

fold() {
	opreport --format=folded 2>/dev/null
}

FAULTS=--event=page-faults:1:0:0:1

for engine in perf driver; do
	show "truth.$engine" \
		sh -c "opcontrol --engine=$engine --callgraph=64 $FAULTS -- backtraces 2>/dev/null"
	show "faults.$engine" fold
done
must opcontrol --engine=perf --callgraph=64 $FAULTS -- backtraces generated
show generated fold
must opcontrol --engine=perf --callgraph=64 --event=cpu-clock:1000000 -- \
	sh -c 'for _ in 1 2 3 4 5 6; do backtraces spin; done'
show spin fold
