#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Stacks of a program without frame pointers.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

fold() {
	opreport --format=folded 2>/dev/null
}

FAULTS=--event=page-faults:1:0:0:1

show truth sh -c "opcontrol --engine=perf --callgraph=64 $FAULTS -- backtraces 2>/dev/null"
show faults fold
must opcontrol --engine=perf --callgraph=64 $FAULTS -- backtraces generated
show generated fold
must opcontrol --engine=perf --callgraph=64 --event=cpu-clock:1000000 -- backtraces spin
show spin fold
