#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# guest.sh RUNS COPIES MILLIONS: the guest's side of guest.py.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

OFTEN=$(repeat 6 inst_retired:5000000:0:0:1)
SELDOM=$(repeat 6 inst_retired:50000000:0:0:1)

profile unrotated.1 --engine=driver --event=inst_retired:50000000:0:0:1 -- instructions "$3"
for run in $(seq "$1"); do
	profile "tracepoints.$run" --engine=driver --counters=4 --event="$HOT_AND_QUIET" -- \
		dd if=/dev/zero of=/dev/null bs=1 count="$2"
	profile "counters.$run" --engine=driver --counters=6 --event="$OFTEN,$SELDOM" -- \
		instructions "$3"
done
