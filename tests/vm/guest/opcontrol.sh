#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# opcontrol's use of the driver.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

FAULTS=--event=page-faults:1:0:0:1

presence() {
	grep -o '^oprofile ' /proc/modules
	grep -o "$FS oprofilefs" /proc/mounts
	true
}

show init opcontrol --init
show init.again opcontrol --init
show init.presence presence

show daemon.start opcontrol --session-dir="$PWD/daemon" $FAULTS --mux-interval=7 --start
show daemon.status opcontrol --status
show daemon.files contents $FS enable time_slice
faults 2000 >/dev/null
show daemon.dump opcontrol --dump
show daemon.dumped report -l --session-dir=daemon
show daemon.stop opcontrol --stop
show daemon.stopped cat $FS/enable
faults 2000 >/dev/null
show daemon.restart opcontrol --start
faults 2000 >/dev/null
show deinit opcontrol --deinit
show deinit.presence presence
show daemon.ended report -l --session-dir=daemon

profile hotplug --system-wide $FAULTS -- sh -c \
	"taskset -c 1 faults 2000 && echo 0 >$CPU1 && echo 1 >$CPU1 && taskset -c 1 faults 2000"
show callgraph.opcontrol opcontrol --system-wide --callgraph=200 --unwind=fp $FAULTS -- call_tree
show callgraph report -c
rm -rf oprofile_data
profile command $FAULTS -- faults 400
must opcontrol --deinit

# This cannot be undone, so it comes last.
echo 1 >/proc/sys/kernel/modules_disabled
show no_module.driver opcontrol --engine=driver --system-wide $FAULTS -- true
profile no_module.auto --engine=auto --system-wide $FAULTS -- faults 2000
