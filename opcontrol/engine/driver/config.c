// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/driver/config.h"

#include "driver/oprofile_abi.h"
#include "libop/events/perf.h"
#include "libop/model/event.h"
#include "opcontrol/engine/driver/oprofilefs.h"
#include "opcontrol/host/snapshot.h"

#include <unistd.h>

#define DEFAULT_CPU_BUFFER_SIZE 8192
/* Few stacks are deeper, whatever depth is allowed. */
#define USUAL_DEPTH 48
/* That a CPU's buffer holds at their full size, by default and at least. */
#define USUAL_STACK_COPIES 192
#define FEWEST_STACK_COPIES 4
/* Bounds of the room for a burst of copies: on one CPU, on all, and as a part of memory. */
#define BURST_ROOM ((size_t)24 << 20)
#define ALL_BURST_ROOM ((size_t)256 << 20)
#define BURST_MEMORY_FRACTION 24
#define DESCENDANT_ROUNDS 2

#if defined(__x86_64__) || defined(__i386__)
#define DRIVER_HAS_WATCHPOINTS true
#else
#define DRIVER_HAS_WATCHPOINTS false
#endif

static const char *obstacle(const struct op_event *event)
{
	if (event->kind == OP_EVENT_DEVICE)
		return "is not on the CPU's counters";
	if (event->nr_core_types)
		return "differs between the core types of this CPU";
	if (event->kind == OP_EVENT_WATCH && !DRIVER_HAS_WATCHPOINTS)
		return "is a watchpoint, and this is no x86";
	return NULL;
}

bool driver_config_check(const struct engine_job *job, GError **error)
{
	const struct op_event_list *events = &job->plan->events;

	if (job->target->kind == TARGET_THREADS || job->target->kind == TARGET_CPUS ||
	    job->split != SPLIT_NONE)
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "the driver cannot single out threads or CPUs");
	for (unsigned int i = 0; i < events->length; i++)
		if (obstacle(&events->at[i]))
			return op_fail(error, OP_ERROR_UNSUPPORTED,
				       "the driver cannot measure %s, which %s; leave it out",
				       events->at[i].name, obstacle(&events->at[i]));
	return true;
}

static size_t user_stack_size(const struct engine_job *job)
{
	return MIN(job->stack_copy_size, OPROFILE_MAX_USER_STACK_SIZE);
}

static bool has_explicit_count(const struct op_event_list *events)
{
	for (unsigned int i = 0; i < events->length; i++)
		if (events->at[i].count && !events->at[i].automatic_count)
			return true;
	return false;
}

/* The budget slows an automatic count, but an explicit one can outrun the reader. */
static size_t room_for_copies(const struct engine_job *job)
{
	size_t usual = USUAL_STACK_COPIES * user_stack_size(job);
	size_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	size_t all = MIN(memory / BURST_MEMORY_FRACTION, ALL_BURST_ROOM);
	size_t burst = MIN(all / sysconf(_SC_NPROCESSORS_CONF), BURST_ROOM);

	return usual && has_explicit_count(&job->plan->events) ? MAX(usual, burst) : usual;
}

/* The driver's unit is a sample without callers. */
static uint64_t cpu_buffer_size_for(const struct engine_job *job)
{
	size_t bare = sizeof(struct oprofile_sample) + sizeof(uint64_t) +
		      sizeof(struct oprofile_sample_tail);
	size_t usual = bare + MIN(job->stack_depth, USUAL_DEPTH) * sizeof(uint64_t);
	size_t copy = user_stack_size(job);

	if (job->cpu_buffer_size)
		return MAX(job->cpu_buffer_size, FEWEST_STACK_COPIES * copy / bare);
	return MAX(DEFAULT_CPU_BUFFER_SIZE * usual, room_for_copies(job)) / bare;
}

bool driver_config_write_sizes(const struct engine_job *job, GError **error)
{
	size_t largest = (OPROFILE_MAX_RECORD_SIZE + user_stack_size(job)) / sizeof(uint64_t);
	size_t size = job->buffer_size ?: DEFAULT_BUFFER_SIZE;

	return oprofilefs_write("buffer_size", MAX(size, largest), error) &&
	       oprofilefs_write("buffer_watershed", job->buffer_watershed ?: size / 4, error) &&
	       oprofilefs_write("cpu_buffer_size", cpu_buffer_size_for(job), error);
}

/* Each listing finds the children that were born before the driver knew their parents. */
static void follow_descendants(const struct target *target, GHashTable *followed)
{
	for (int round = 0; round < DESCENDANT_ROUNDS; round++) {
		g_autoptr(GArray) pids = snapshot_pids(target);

		for (unsigned int i = 0; i < pids->len; i++) {
			pid_t pid = g_array_index(pids, pid_t, i);

			/* It may have ended since. */
			if (g_hash_table_add(followed, GINT_TO_POINTER(pid)))
				oprofilefs_write("follow_process", pid, NULL);
		}
	}
}

bool driver_config_write_target(const struct target *target, GHashTable *followed, GError **error)
{
	const char *file = target->kind == TARGET_COMMAND ? "follow_command" : "follow_process";

	if (target->kind == TARGET_CGROUP)
		return oprofilefs_write("follow_cgroup", target->cgroup_fd, error);
	for (unsigned int i = 0; target->kind != TARGET_SYSTEM && i < target_nr_ids(target); i++)
		if (!oprofilefs_write(file, target_id(target, i), error))
			return false;
	if (target->kind == TARGET_PROCESSES)
		follow_descendants(target, followed);
	return true;
}

/* Given a max_sample_rate of 0, the driver learns it from a throttle. */
static bool write_budget(const struct engine_job *job, GError **error)
{
	return oprofilefs_write("time_slice", job->interval_ns / OP_NS_PER_MS ?: 1, error) &&
	       oprofilefs_write("auto_time_slice", !job->interval_ns, error) &&
	       oprofilefs_write("budget", job->budget ?: OP_DEFAULT_BUDGET, error) &&
	       oprofilefs_write("max_sample_rate", op_perf_max_sample_rate(), error);
}

/* The driver samples all other events at random distances itself. */
static uint64_t period_of(const struct op_event *event)
{
	uint32_t random = g_random_int();

	return event->kind == OP_EVENT_HARDWARE ? op_period_draw(event->count, &random)
						: event->count;
}

static bool write_file(const char *directory, const char *name, uint64_t value, GError **error)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	return oprofilefs_write(path, value, error);
}

/* The files that events and paces share. */
static bool enable_directory(const char *directory, const struct op_event *event, GError **error)
{
	struct perf_event_attr attr;

	op_perf_attr_init(&attr, event);
	return write_file(directory, "type", attr.type, error) &&
	       write_file(directory, "config", attr.config, error) &&
	       write_file(directory, "config1", attr.config1, error) &&
	       write_file(directory, "config2", attr.config2, error) &&
	       write_file(directory, "kernel", event->kernel, error) &&
	       write_file(directory, "user", event->user, error) &&
	       write_file(directory, "enabled", true, error);
}

static bool write_pace(const struct op_plan *plan, enum op_pace pace, GError **error)
{
	g_autofree char *directory = g_strdup_printf("paces/%u", pace);

	return enable_directory(directory, &plan->paces[pace], error);
}

static bool write_event(const struct op_plan *plan, unsigned int index, GError **error)
{
	const struct op_event *event = &plan->events.at[index];
	const struct op_placement *placement = &plan->placements[index];
	uint32_t turns = op_plan_turns_of(plan, index) ?: 1;
	unsigned int set = turns & OP_BIT(placement->set) ? placement->set
							  : (unsigned int)__builtin_ctz(turns);
	g_autofree char *directory = g_strdup_printf("%u", placement->directory);

	return enable_directory(directory, event, error) &&
	       write_file(directory, "set", set, error) &&
	       write_file(directory, "extra_sets", turns & ~OP_BIT(set), error) &&
	       write_file(directory, "count", period_of(event), error) &&
	       write_file(directory, "precise", event->precise, error) &&
	       write_file(directory, "auto_count", event->automatic_count, error);
}

bool driver_config_write(const struct engine_job *job, uint32_t events, GError **error)
{
	const struct op_plan *plan = job->plan;

	if (!oprofilefs_write("clear_events", 1, error) ||
	    (job->caps_counters && !oprofilefs_write("counters", plan->pools[0].counters, error)) ||
	    !write_budget(job, error) ||
	    !oprofilefs_write("user_stack_size", user_stack_size(job), error) ||
	    !oprofilefs_write("backtrace_depth", MIN(job->stack_depth, OPROFILE_MAX_DEPTH), error))
		return false;
	op_for_each_bit(event, events)
		if (!write_event(plan, event, error))
			return false;
	op_for_each_bit(pace, plan->paced)
		if (!write_pace(plan, pace, error))
			return false;
	return true;
}
