#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver is a module too: its timer queues work once a slice, from on_timer().
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

must opcontrol --engine=driver --system-wide --callgraph=8 \
	--event=workqueue:workqueue_queue_work:1 -- sleep 0.3 2>/dev/null
show graph report -c
