#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Sends marks through each hardware adapter, and hands out the sessions. QEMU does the recording.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

EDU=$(dirname "$(grep -lx 0x11e8 /sys/bus/pci/devices/*/device)")

# record SESSION ADAPTER THREADS
record() {
	show "$1" opcontrol --session-dir="sessions/$1" --event=cpu-clock:10000000 --marks="$2" -- \
		send_marks "$3" 10000
}

pack() {
	tar -C sessions -cf - . | base64
}

mkdir sessions
echo 1 >"$EDU/enable"
# The card's own registers are below this offset.
record bus "bus:$EDU/resource0@0x1000" 1
record output output:0xe9 1
record threads output:0xe9 4
record direct direct:0x80 1
show sessions pack

show refused as-user opcontrol --session-dir=refused --event=cpu-clock --marks=output:0xe9 -- true
show missing opcontrol --session-dir=missing --event=cpu-clock --marks=bus:/dev/uio9 -- true
