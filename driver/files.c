// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include "buffer.h"
#include "control.h"
#include "files.h"
#include "lane.h"
#include "libop/model/budget.h"
#include "plan.h"
#include "stats.h"
#include "target.h"

#define MAX_WRITE 50

static bool is_privileged(const struct file *file)
{
	return file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN);
}

static unsigned int index_of(const struct file *file)
{
	return (unsigned long)d_inode(file->f_path.dentry->d_parent)->i_private;
}

/* The value is taken once per pass, so a reader of single bytes cannot see it change midway. */
static int show_number(struct seq_file *text, void *unused)
{
	const struct op_file *entry = file_inode(text->file)->i_private;

	if (!entry->get)
		return -EPERM;
	if (mutex_lock_interruptible(&op_lock))
		return -ERESTARTSYS;
	seq_printf(text, "%llu\n", entry->get(entry, index_of(text->file)));
	mutex_unlock(&op_lock);
	return 0;
}

static int open_number(struct inode *inode, struct file *file)
{
	return single_open(file, show_number, NULL);
}

static ssize_t write_number(struct file *file, const char __user *from, size_t size,
			    loff_t *position)
{
	const struct op_file *entry = file_inode(file)->i_private;
	char text[MAX_WRITE] = "";
	u64 value;
	int err;

	if (!entry->set || !is_privileged(file))
		return -EPERM;
	if (*position || size >= MAX_WRITE)
		return -EINVAL;
	if (copy_from_user(text, from, size))
		return -EFAULT;
	if (kstrtou64(strim(text), 0, &value) || value < entry->min || value > entry->max)
		return -EINVAL;

	if (mutex_lock_interruptible(&op_lock))
		return -ERESTARTSYS;
	err = entry->set(entry, index_of(file), value);
	mutex_unlock(&op_lock);
	return err ?: size;
}

const struct file_operations op_number_fops = {
	.owner = THIS_MODULE,
	.open = open_number,
	.release = single_release,
	.read = seq_read,
	.write = write_number,
	.llseek = seq_lseek,
};

static ssize_t read_cpu_type(struct file *file, char __user *to, size_t size, loff_t *position)
{
	char text[32];

	return simple_read_from_buffer(to, size, position, text,
				       op_format_cpu_type(text, sizeof(text)));
}

static ssize_t read_last_error(struct file *file, char __user *to, size_t size, loff_t *position)
{
	char text[sizeof(op_last_error) + 1];
	int length;

	mutex_lock(&op_lock);
	length = scnprintf(text, sizeof(text), "%s%s", op_last_error, *op_last_error ? "\n" : "");
	mutex_unlock(&op_lock);
	return simple_read_from_buffer(to, size, position, text, length);
}

static ssize_t write_dump(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	if (is_privileged(file))
		op_end_slices();
	op_buffer_wake();
	return size;
}

static ssize_t write_clear_events(struct file *file, const char __user *from, size_t size,
				  loff_t *position)
{
	bool busy;

	if (!is_privileged(file))
		return -EPERM;
	mutex_lock(&op_lock);
	busy = op_is_enabled();
	if (!busy)
		op_settings_clear_events();
	mutex_unlock(&op_lock);
	return busy ? -EBUSY : size;
}

static const struct file_operations cpu_type_fops = { .owner = THIS_MODULE, .read = read_cpu_type };
static const struct file_operations dump_fops = { .owner = THIS_MODULE, .write = write_dump };
static const struct file_operations last_error_fops = {
	.owner = THIS_MODULE,
	.read = read_last_error,
};

static const struct file_operations clear_events_fops = {
	.owner = THIS_MODULE,
	.write = write_clear_events,
};

/* An event's setting has the offset that it has in event 0. The root's index is 0. */
static u64 *setting_at(const struct op_file *file, unsigned int index)
{
	return (void *)&op_settings + file->key + index * sizeof(struct op_event_settings);
}

static u64 get_setting(const struct op_file *file, unsigned int index)
{
	return *setting_at(file, index);
}

static int set_setting(const struct op_file *file, unsigned int index, u64 value)
{
	if (op_is_enabled())
		return -EBUSY;
	*setting_at(file, index) = value;
	return 0;
}

/* A classic script knows nothing of a type or a config that an earlier user left behind. */
static int set_classic_event(const struct op_file *file, unsigned int index, u64 value)
{
	struct op_event_settings *event = &op_settings.events[index];
	int err = set_setting(file, index, value);

	if (err)
		return err;
	event->type = PERF_TYPE_RAW;
	event->config = 0;
	event->config1 = 0;
	event->config2 = 0;
	event->precise = 0;
	return 0;
}

static int set_time_slice(const struct op_file *file, unsigned int index, u64 value)
{
	int err = set_setting(file, index, value);

	if (!err)
		op_settings.auto_time_slice = 0;
	return err;
}

/* Nor does a classic script know that a count can be automatic. */
static int set_count(const struct op_file *file, unsigned int index, u64 value)
{
	int err = set_setting(file, index, value);

	if (!err)
		op_settings.events[index].auto_count = 0;
	return err;
}

static int set_user_stack_size(const struct op_file *file, unsigned int index, u64 size)
{
	return op_set_user_stack_size(size);
}

static int follow_process(const struct op_file *file, unsigned int index, u64 pid)
{
	return op_is_enabled() ? -EBUSY : op_target_add_process(pid);
}

static int follow_command(const struct op_file *file, unsigned int index, u64 pid)
{
	return op_is_enabled() ? -EBUSY : op_target_await_command(pid);
}

static int follow_cgroup(const struct op_file *file, unsigned int index, u64 fd)
{
	return op_is_enabled() ? -EBUSY : op_target_set_cgroup(fd);
}

static u64 get_enable(const struct op_file *file, unsigned int index)
{
	return op_is_enabled();
}

static int set_enable(const struct op_file *file, unsigned int index, u64 value)
{
	if (value)
		return op_start();
	op_stop();
	return 0;
}

static u64 get_counters(const struct op_file *file, unsigned int index)
{
	return op_settings_counters();
}

static u64 get_set(const struct op_file *file, unsigned int index)
{
	return op_settings_set_of(index);
}

static u64 get_constant(const struct op_file *file, unsigned int index)
{
	return file->key;
}

static u64 get_total(const struct op_file *file, unsigned int index)
{
	struct op_totals totals = {};
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		op_lane_add_totals(cpu, index, &totals);
	return *(u64 *)((void *)&totals + file->key);
}

static u64 get_stat(const struct op_file *file, unsigned int cpu)
{
	return op_stat_read(cpu, file->key);
}

static u64 get_stat_sum(const struct op_file *file, unsigned int index)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += op_stat_read(cpu, file->key);
	return sum;
}

static u64 get_stat_max(const struct op_file *file, unsigned int index)
{
	unsigned int cpu;
	u64 most = 0;

	for_each_possible_cpu(cpu)
		most = max(most, op_stat_read(cpu, file->key));
	return most;
}

#define FIELD(field) offsetof(struct op_settings, field)
#define SETTING(field, min, max) \
	{ #field, 0644, NULL, get_setting, set_setting, FIELD(field), min, max }
#define EVENT_SETTING(field, mode, max) \
	{ #field, mode, NULL, get_setting, set_setting, FIELD(events[0].field), 0, max }
#define TOTAL(name, field) { name, 0400, NULL, get_total, NULL, offsetof(struct op_totals, field) }
#define NUMBER(name, get, key) { name, 0444, NULL, get, NULL, key }

const struct op_file op_root_files[] = {
	{ "enable", 0644, NULL, get_enable, set_enable, 0, 0, U64_MAX },
	{ "buffer", 0644, &op_buffer_fops },
	{ "dump", 0666, &dump_fops },
	{ "clear_events", 0200, &clear_events_fops },
	{ "cpu_type", 0444, &cpu_type_fops },
	{ "last_error", 0444, &last_error_fops },
	{ "counters", 0644, NULL, get_counters, set_setting, FIELD(counters), 0,
	  OPROFILE_MAX_EVENTS },
	{ "time_slice", 0644, NULL, get_setting, set_time_slice, FIELD(time_slice), 1, 60000 },
	SETTING(auto_time_slice, 0, 1),
	SETTING(budget, OP_MIN_BUDGET, OP_MAX_BUDGET),
	SETTING(max_sample_rate, 0, S32_MAX),
	{ "follow_process", 0200, NULL, NULL, follow_process, 0, 1, S32_MAX },
	{ "follow_command", 0200, NULL, NULL, follow_command, 0, 1, S32_MAX },
	{ "follow_cgroup", 0200, NULL, NULL, follow_cgroup, 0, 0, S32_MAX },
	SETTING(backtrace_depth, 0, OPROFILE_MAX_DEPTH),
	{ "user_stack_size", 0644, NULL, get_setting, set_user_stack_size, FIELD(user_stack_size),
	  0, OPROFILE_MAX_USER_STACK_SIZE },
	SETTING(buffer_size, OPROFILE_MAX_RECORD_SIZE / sizeof(u64), 1 << 24),
	SETTING(buffer_watershed, 0, 1 << 24),
	SETTING(cpu_buffer_size, 256, 1 << 20),
	NUMBER("pointer_size", get_constant, sizeof(void *)),
	NUMBER("abi_version", get_constant, OPROFILE_ABI_VERSION),
	{}
};

/* Watched addresses and whole-system counts are no business of other users. */
const struct op_file op_event_files[] = {
	EVENT_SETTING(enabled, 0644, 1),
	{ "count", 0644, NULL, get_setting, set_count, FIELD(events[0].count), 0, S64_MAX },
	EVENT_SETTING(auto_count, 0644, 1),
	EVENT_SETTING(precise, 0644, 1),
	EVENT_SETTING(kernel, 0644, 1),
	EVENT_SETTING(user, 0644, 1),
	{ "event", 0644, NULL, get_setting, set_classic_event, FIELD(events[0].event), 0,
	  IS_ENABLED(CONFIG_X86) ? 0xfff : 0xffff },
	EVENT_SETTING(unit_mask, 0644, 0xff),
	EVENT_SETTING(extra, 0644, U32_MAX),
	EVENT_SETTING(type, 0644, S32_MAX),
	EVENT_SETTING(config, 0644, U64_MAX),
	EVENT_SETTING(config1, 0600, U64_MAX),
	EVENT_SETTING(config2, 0644, U64_MAX),
	{ "set", 0644, NULL, get_set, set_setting, FIELD(events[0].set), 0,
	  OPROFILE_MAX_EVENTS - 1 },
	EVENT_SETTING(extra_sets, 0644, U32_MAX),
	TOTAL("counted", counted),
	TOTAL("time_running", running_ns),
	TOTAL("time_total", total_ns),
	{}
};

const struct op_file op_pace_files[] = {
	EVENT_SETTING(enabled, 0644, 1),
	EVENT_SETTING(kernel, 0644, 1),
	EVENT_SETTING(user, 0644, 1),
	EVENT_SETTING(type, 0644, S32_MAX),
	EVENT_SETTING(config, 0644, U64_MAX),
	EVENT_SETTING(config1, 0600, U64_MAX),
	EVENT_SETTING(config2, 0644, U64_MAX),
	{}
};

const struct op_file op_stats_files[] = {
	NUMBER("multiplex_counter", get_stat_max, OP_SWITCHES),
	NUMBER("event_lost_overflow", get_stat_sum, OP_SAMPLE_LOST_OVERFLOW),
	NUMBER("sample_lost_no_mm", get_stat_sum, OP_SAMPLE_LOST_NO_MM),
	NUMBER("sample_lost_no_mapping", get_constant, 0),
	NUMBER("bt_lost_no_mapping", get_constant, 0),
	{}
};

const struct op_file op_cpu_files[] = {
	NUMBER("sample_received", get_stat, OP_SAMPLE_RECEIVED),
	NUMBER("sample_lost_overflow", get_stat, OP_SAMPLE_LOST_OVERFLOW),
	NUMBER("sample_lost_nested", get_stat, OP_SAMPLE_LOST_NESTED),
	NUMBER("sample_lost_no_mm", get_stat, OP_SAMPLE_LOST_NO_MM),
	NUMBER("sample_invalid_eip", get_stat, OP_SAMPLE_INVALID_EIP),
	NUMBER("backtrace_aborted", get_stat, OP_BACKTRACE_ABORTED),
	NUMBER("slice_merged", get_stat, OP_SLICE_MERGED),
	NUMBER("slice_overrun", get_stat, OP_SLICE_OVERRUN),
	NUMBER("throttled", get_stat, OP_THROTTLED),
	NUMBER("no_counter", get_stat, OP_NO_COUNTER),
	NUMBER("multiplex_counter", get_stat, OP_SWITCHES),
	{}
};
