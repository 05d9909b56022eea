#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver's budget, and a command's exact counts beside a neighbour, on Arm's six counters.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

profile rates --event=cycles,page-faults,cpu-clock -- instructions 400
profile frugal --overhead=0.5 --event=cycles,page-faults,cpu-clock -- instructions 400

limit_sample_rate 2000
profile eager --event=cycles:100000:0:0:1 -- instructions 200
show eager.stats contents $FS/stats .
events 2 'event=0x11 kernel=1 user=1 count=100000'
put counters 1
put time_slice 5
measure unwarned instructions 200
limit_sample_rate 1000000

instructions 100000 &
profile beside --event="$(repeat 18 inst_retired::0:0:1)" -- instructions 400
profile unrotated --event=inst_retired::0:0:1,cpu-clock -- instructions 100
kill $!
