// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/listing.h"

#include "opcontrol/cli/program.h"
#include "opmark/wire.h"

#include <string.h>

static const char *plural(unsigned int number)
{
	return number == 1 ? "" : "s";
}

static void print_columns(FILE *out)
{
	fputs("  set  slot  counter  directory   share  event\n", out);
}

/* Events of one name differ in unit mask or mode, so those follow it when they say something. */
static void print_event(FILE *out, const struct op_event *event)
{
	g_autofree char *name = op_printable(event->name);

	fputs(name, out);
	if (event->unit_mask_name) {
		g_autofree char *mask = op_printable(event->unit_mask_name);

		fprintf(out, ", unit mask %s", mask);
	} else if (event->unit_mask) {
		fprintf(out, ", unit mask %#llx", (unsigned long long)event->unit_mask);
	}
	if (event->kernel != event->user)
		fprintf(out, " (%s only)", event->kernel ? "kernel" : "user");
	if (event->precise)
		fputs(", precise", out);
	fputc('\n', out);
}

static void print_pool_title(FILE *out, const struct op_pool *pool, uint64_t interval_ns)
{
	g_autofree char *name = op_printable(pool->name);
	unsigned int events = __builtin_popcount(pool->members);

	fprintf(out, "Pool \"%s\": %u event%s on %u counter%s", name, events, plural(events),
		pool->counters, plural(pool->counters));
	if (pool->nr_sets == 1)
		fputs(" in 1 set, never rotated\n", out);
	else if (!interval_ns)
		fprintf(out, " in %u sets, rotated as often as --overhead allows\n", pool->nr_sets);
	else
		fprintf(out, " in %u sets, rotated every %g ms\n", pool->nr_sets,
			(double)interval_ns / OP_NS_PER_MS);
}

static void print_slot(FILE *out, const struct op_plan *plan, const struct op_pool *pool,
		       unsigned int slot)
{
	op_for_each_bit(event, pool->members) {
		const struct op_placement *placement = &plan->placements[event];

		if (placement->slot != slot)
			continue;
		fprintf(out, "%5u %5u %8u %10u %6.1f%%  ", placement->set, slot,
			slot % pool->counters, placement->directory,
			100.0 * __builtin_popcount(op_plan_turns_of(plan, event)) / pool->nr_turns);
		print_event(out, &plan->events.at[event]);
	}
}

/* Events go by directory here, because names can be long and need not differ. */
static void print_turns(FILE *out, const struct op_plan *plan, const struct op_pool *pool)
{
	if (pool->nr_turns == pool->nr_sets &&
	    !memcmp(pool->turns, pool->sets, pool->nr_sets * sizeof(pool->sets[0])))
		return;
	fputs("  What rotates, after pinning, regrouping and filling idle counters:\n", out);
	for (unsigned int turn = 0; turn < pool->nr_turns; turn++) {
		fprintf(out, "    turn %u: directories", turn);
		op_for_each_bit(event, pool->turns[turn])
			fprintf(out, " %u", plan->placements[event].directory);
		fputc('\n', out);
	}
}

static void print_always(FILE *out, const struct op_plan *plan)
{
	unsigned int events = __builtin_popcount(plan->always);

	fprintf(out, "No counter needed: %u event%s, counted all the time\n", events,
		plural(events));
	print_columns(out);
	op_for_each_bit(event, plan->always) {
		fprintf(out, "%5s %5s %8s %10u %6.1f%%  ", "-", "-", "-",
			plan->placements[event].directory, 100.0);
		print_event(out, &plan->events.at[event]);
	}
}

void plan_listing_print(FILE *out, const struct op_plan *plan, uint64_t interval_ns)
{
	for (unsigned int i = 0; i < plan->nr_pools; i++) {
		const struct op_pool *pool = &plan->pools[i];

		if (i)
			fputc('\n', out);
		print_pool_title(out, pool, interval_ns);
		print_columns(out);
		for (unsigned int slot = 0; slot < pool->nr_sets * pool->counters; slot++)
			print_slot(out, plan, pool, slot);
		print_turns(out, plan, pool);
	}
	if (plan->always) {
		if (plan->nr_pools)
			fputc('\n', out);
		print_always(out, plan);
	}
	for (unsigned int i = 0; i < plan->notes->len; i++)
		fprintf(out, "%sNote: %s\n", i ? "" : "\n", (char *)plan->notes->pdata[i]);
}

void plan_listing_print_notes(const struct setup *planned)
{
	if (planned->default_fell_back)
		program_say("no hardware counters here; the default event is %s",
			    planned->asked.events.at[0].name);
	for (unsigned int i = 0; i < planned->asked.notes->len; i++)
		program_say("%s", (const char *)planned->asked.notes->pdata[i]);
}

void plan_listing_print_adapter_advice(const struct setup *planned)
{
	const char *adapter = planned->recording.marking.adapter;

	if (adapter)
		program_say("programs use the adapter only if they were started with %s=%s",
			    OPMARK_ADAPTER_VARIABLE, adapter);
}
