// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include "buffer.h"
#include "control.h"
#include "lane.h"
#include "plan.h"
#include "probes.h"
#include "target.h"

/* lane.h gives its place in the order of locks. */
DEFINE_MUTEX(op_lock);

static bool buffer_is_open, enabled;
static enum cpuhp_state hotplug_state;

bool op_is_enabled(void)
{
	lockdep_assert_held(&op_lock);
	return enabled;
}

/* All lanes halt first, so that they cover the same time. */
static void stop_lanes(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		op_lane_halt(cpu);
	for_each_possible_cpu(cpu)
		op_lane_release(cpu);
	/* The last handlers still use the plan, the target and the buffer. */
	synchronize_rcu_expedited();
}

static int start_lanes(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		int err = op_lane_start(cpu, false);

		if (err)
			return err;
	}
	return 0;
}

int op_start(void)
{
	int err;

	if (op_is_enabled())
		return 0;
	if (!buffer_is_open)
		return op_refuse(-EINVAL, "nobody is reading; open buffer first");
	err = op_plan_make();
	if (err)
		return err;

	op_lanes_reset();
	err = start_lanes();
	if (err) {
		stop_lanes();
		return err;
	}
	op_last_error[0] = '\0';
	op_buffer_set_stopped(false);
	enabled = true;
	return 0;
}

void op_stop(void)
{
	if (!op_is_enabled())
		return;
	stop_lanes();
	op_buffer_set_stopped(true);
	enabled = false;
}

/* Only the present reader can ask for copies, so that they never surprise a later one. */
int op_set_user_stack_size(size_t size)
{
	int err;

	if (op_is_enabled())
		return -EBUSY;
	if (!buffer_is_open || !IS_ALIGNED(size, sizeof(u64)))
		return -EINVAL;
	err = op_buffer_allow_records(OPROFILE_MAX_RECORD_SIZE + size);
	if (!err)
		op_settings.user_stack_size = size;
	return err;
}

void op_end_slices(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		op_lane_cut(cpu);
}

static int open_buffer_and_target(void)
{
	int err = op_buffer_open();

	if (err)
		return err;
	err = op_target_open() ?: op_probes_attach();
	if (err) {
		op_target_close();
		op_buffer_close();
	}
	return err;
}

static int open_buffer(struct inode *inode, struct file *file)
{
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	mutex_lock(&op_lock);
	err = buffer_is_open ? -EBUSY : open_buffer_and_target();
	if (!err)
		buffer_is_open = true;
	mutex_unlock(&op_lock);
	return err ?: stream_open(inode, file);
}

static int release_buffer(struct inode *inode, struct file *file)
{
	mutex_lock(&op_lock);
	op_stop();
	op_probes_detach();
	op_target_close();
	op_buffer_close();
	op_settings.user_stack_size = 0;
	buffer_is_open = false;
	mutex_unlock(&op_lock);
	return 0;
}

const struct file_operations op_buffer_fops = {
	.owner = THIS_MODULE,
	.open = open_buffer,
	.release = release_buffer,
	.read = op_buffer_read,
	.poll = op_buffer_poll,
};

static void start_new_cpus(struct work_struct *work)
{
	unsigned int cpu;

	mutex_lock(&op_lock);
	for_each_possible_cpu(cpu)
		if (enabled && op_lane_start(cpu, true))
			pr_err("a CPU that came online is not measured: %s\n", op_last_error);
	mutex_unlock(&op_lock);
}

static DECLARE_WORK(new_cpus_work, start_new_cpus);

/* Creating perf events takes the hotplug lock, which is held here: leave it to a work item. */
static int cpu_came_online(unsigned int cpu)
{
	op_lane_set_online(cpu, true);
	queue_work(system_long_wq, &new_cpus_work);
	return 0;
}

static int cpu_goes_offline(unsigned int cpu)
{
	op_lane_set_online(cpu, false);
	return 0;
}

int op_control_init(void)
{
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "oprofile:online", cpu_came_online,
				      cpu_goes_offline);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void op_control_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	cancel_work_sync(&new_cpus_work);
}
