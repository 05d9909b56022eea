// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/audit.h"

#include "libop/base/util.h"
#include "opcontrol/engine/engine.h"

#define OVERRUN_FACTOR 4
#define TOLERATED_PERCENT 5
/* No CPU runs this long without a cycle, an instruction and a branch. */
#define LONGEST_STALL_NS (10 * OP_NS_PER_US)
#define LEAST_DEAD_NS (10 * OP_NS_PER_MS)

void slice_audit_init(struct slice_audit *self, bool rotates, uint64_t interval_ns)
{
	*self = (struct slice_audit){
		.longest_ns =
			rotates ? OVERRUN_FACTOR * MIN(interval_ns ?: MAX_SLICE_NS, MAX_SLICE_NS)
				: UINT64_MAX,
	};
}

/* A throttle may stop a whole group, but is earned by the member that samples fastest. */
static uint32_t throttle_culprit(const struct slice_audit *self, const struct op_slice *slice)
{
	uint32_t suspects = (slice->throttled & self->interrupting) ?: slice->throttled;
	uint32_t culprit = suspects & self->throttled ? 0 : suspects, most = 0;

	op_for_each_bit(event, suspects) {
		if (slice->overflows[event] > most) {
			most = slice->overflows[event];
			culprit = OP_BIT(event);
		}
	}
	return culprit;
}

/* Slices are meant to be long where ending one is dear, and after a throttle. */
static bool overran(const struct slice_audit *self, const struct op_slice *slice)
{
	/* A command's clock outruns the wall's when it has threads, and stands while it sleeps. */
	uint64_t length = MIN(slice->ns, slice->end - slice->start);
	uint64_t affordable = op_budget_spread(self->budget ?: OP_DEFAULT_BUDGET,
					       slice->gauges.switching_ns, 10 * OP_NS_PER_S);

	return length > self->longest_ns && !self->throttled &&
	       length > OVERRUN_FACTOR *
				(self->budget ? affordable : 2 * slice->gauges.switching_ns);
}

void slice_audit_add(struct slice_audit *self, const struct op_slice *slice)
{
	self->throttled |= throttle_culprit(self, slice);
	if (!slice->ns)
		return;
	self->total_ns += slice->ns;
	if (overran(self, slice))
		self->overrun_ns += slice->ns;

	op_for_each_bit(event, slice->active & ~slice->throttled) {
		self->events[event].turns++;
		self->events[event].ns += slice->ns;
		if (slice->readings[event].count <
		    slice->readings[event].running_ns / LONGEST_STALL_NS)
			self->events[event].dead_ns += slice->readings[event].running_ns;
		/* A task that ran no longer than a switch takes may have fallen between two sets.
		 */
		if (!slice->readings[event].running_ns && slice->ns > slice->gauges.switching_ns) {
			self->events[event].starved_turns++;
			self->events[event].starved_ns += slice->ns;
		}
	}
}

static bool is_much(uint64_t part, uint64_t whole)
{
	return (double)part * 100 > (double)whole * TOLERATED_PERCENT;
}

/* Time matters too: a task that runs only during a switch finds no counter, and misses little. */
static uint32_t starved_events(const struct slice_audit *self)
{
	uint32_t events = 0;

	for (unsigned int i = 0; i < OP_MAX_EVENTS; i++)
		if (is_much(self->events[i].starved_turns, self->events[i].turns) &&
		    is_much(self->events[i].starved_ns, self->events[i].ns))
			events |= OP_BIT(i);
	return events & ~self->uncontended;
}

static void tell_of_dead(struct slice_audit *self, GPtrArray *records)
{
	uint32_t events = 0;

	op_for_each_bit(i, self->relentless & ~self->told_dead)
		if (self->events[i].dead_ns > LEAST_DEAD_NS &&
		    is_much(self->events[i].dead_ns, self->events[i].ns))
			events |= OP_BIT(i);
	if (events)
		g_ptr_array_add(
			records,
			op_record_flaw(
				events, (struct op_flaw){ .lacks = true },
				"at times its counter ran but did not count, as when a hypervisor takes it away; see opcontrol --self-test"));
	self->told_dead |= events;
}

static void tell(GPtrArray *records, uint32_t events, uint32_t *told, const char *text)
{
	if (events & ~*told)
		g_ptr_array_add(records, op_record_note(0, events & ~*told, text));
	*told |= events;
}

void slice_audit_report(struct slice_audit *self, GPtrArray *records)
{
	static const char overrun[] =
		"slices overran: real-time tasks or an overloaded machine held the rotation back, so short phases may be missed; lighten the load, or raise --mux-interval";

	if (!self->told_overrun && is_much(self->overrun_ns, self->total_ns)) {
		g_ptr_array_add(records, op_record_note(0, 0, overrun));
		self->told_overrun = true;
	}
	tell_of_dead(self, records);
	tell(records, self->throttled, &self->told_throttled,
	     "the kernel throttled it for sampling too fast, so its busiest stretches may be under-counted; give it a higher count");
	tell(records, starved_events(self), &self->told_starved,
	     "it often got no counter in its turn, so its estimate rests on less time; end other profilers, or turn off the NMI watchdog");
}

/* Real-time tasks can hold a CPU's slices back for nearly this long. */
#define PATIENCE_NS OP_NS_PER_S

void cpu_audit_begin(struct cpu_audit *self, GArray *(*online_cpus)(void))
{
	cpu_audit_clear(self);
	*self = (struct cpu_audit){ .online_cpus = online_cpus,
				    .silent = g_hash_table_new(NULL, NULL) };
}

void cpu_audit_clear(struct cpu_audit *self)
{
	g_clear_pointer(&self->silent, g_hash_table_unref);
}

struct op_record *cpu_audit_note(unsigned int cpu)
{
	return op_record_lack(
		"CPU %u came online but was not measured, so its work is missing from all figures; restart the profiler, and see dmesg if it used the driver",
		cpu);
}

/* A CPU that has gone offline since is rightly silent. */
static struct op_record *call_roll(struct cpu_audit *self)
{
	g_autoptr(GArray) cpus = self->online_cpus();

	for (unsigned int i = 0; i < cpus->len; i++) {
		unsigned int cpu = g_array_index(cpus, unsigned int, i);

		if (g_hash_table_contains(self->silent, GUINT_TO_POINTER(cpu)))
			return cpu_audit_note(cpu);
	}
	g_hash_table_remove_all(self->silent);
	for (unsigned int i = 0; i < cpus->len; i++)
		g_hash_table_add(self->silent,
				 GUINT_TO_POINTER(g_array_index(cpus, unsigned int, i)));
	return NULL;
}

struct op_record *cpu_audit_add(struct cpu_audit *self, const struct op_slice *slice, uint64_t now)
{
	if (!self->silent || self->told)
		return NULL;
	/* A CPU that has been offline has lost its perf events, and with them its clock. */
	if (slice->ns && slice->end > self->since)
		g_hash_table_remove(self->silent, GUINT_TO_POINTER(slice->lane));
	if (slice->end < self->since + PATIENCE_NS)
		return NULL;

	struct op_record *note = call_roll(self);

	self->since = now;
	self->told = note;
	return note;
}
