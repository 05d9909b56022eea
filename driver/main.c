// SPDX-License-Identifier: GPL-2.0-or-later
/* Rotates up to 32 events over each CPU's counters. docs/driver.md describes the interface. */
#include <linux/module.h>

#include "control.h"
#include "fs.h"
#include "lane.h"
#include "plan.h"

static int __init op_init(void)
{
	int err;

	op_settings_init();
	err = op_lanes_init();
	if (err)
		return err;
	err = op_control_init();
	if (err)
		goto exit_lanes;
	err = register_filesystem(&op_fs_type);
	if (err)
		goto exit_control;
	return 0;

exit_control:
	op_control_exit();
exit_lanes:
	op_lanes_exit();
	return err;
}

static void __exit op_exit(void)
{
	unregister_filesystem(&op_fs_type);
	op_control_exit();
	op_lanes_exit();
}

module_init(op_init);
module_exit(op_exit);

MODULE_DESCRIPTION("Profiler that multiplexes performance counters");
MODULE_LICENSE("GPL");
