// SPDX-License-Identifier: GPL-2.0-or-later
/* The reasons why two sides may differ although the program does not. */
#include "opreport/compare/pairing.h"
#include "opreport/format/figures.h"
#include "opreport/model/warnings.h"

#include <math.h>

#define NOTABLE_LENGTH 0.01

static void add_own(GPtrArray *warnings, const pairing *p, int side)
{
	g_autoptr(GPtrArray) own = warnings_of_profile(p->tables[side]);
	g_autofree char *lone = pairing_list_lone(p, side);

	if (*lone)
		op_warn(warnings, "events that only %s has are left out: %s", p->labels[side],
			lone);
	for (guint i = 0; i < own->len; i++)
		op_warn(warnings, "%s: %s", p->labels[side], (char *)own->pdata[i]);
}

/* Each once, with the shared events that have it. */
static void add_those_of_events(GPtrArray *warnings, const pairing *p, int side)
{
	g_autoptr(GPtrArray) texts = warnings_of_events(p->tables[side]);

	for (guint i = 0; i < texts->len; i++) {
		const char *text = texts->pdata[i];
		g_autoptr(GString) events = g_string_new(NULL);

		for (guint pair = 0; pair < p->columns->len; pair++)
			if (warnings_include(pairing_column(p, pair, side)->total->warnings, text))
				g_string_append_printf(events, "%s%s", events->len ? ", " : "",
						       pairing_column(p, pair, AFTER)->name);
		if (events->len)
			op_warn(warnings, "%s: %s: %s", p->labels[side], events->str, text);
	}
}

static void compare_machines(GPtrArray *warnings, const op_profile *a, const op_profile *b)
{
	g_autofree char *first = op_printable(a->info.cpu_model ?: "unknown");
	g_autofree char *second = op_printable(b->info.cpu_model ?: "unknown");

	if (!g_str_equal(first, second))
		op_warn(warnings,
			"the sides are from different CPUs (%s and %s), on which an event may not mean the same",
			first, second);
}

static void compare_extents(GPtrArray *warnings, const pairing *p, bool of_means)
{
	static const char *const scopes[] = {
		[OP_SCOPE_COMMAND] = "a command",
		[OP_SCOPE_PROCESS] = "a running process",
		[OP_SCOPE_SYSTEM] = "the whole system",
		[OP_SCOPE_CGROUP] = "a cgroup",
	};
	const op_profile *a = p->tables[BEFORE]->profile, *b = p->tables[AFTER]->profile;
	unsigned int a_repeats = of_means ? pairing_repeats(p, BEFORE) : 1;
	unsigned int b_repeats = of_means ? pairing_repeats(p, AFTER) : 1;
	g_autofree char *first = format_duration(a->elapsed_ns / a_repeats);
	g_autofree char *second = format_duration(b->elapsed_ns / b_repeats);
	/* A command takes as long as it takes; any other length was chosen. */
	bool chosen = a->info.scope != OP_SCOPE_COMMAND || a->window || b->window;
	double ratio = (double)b->elapsed_ns / b_repeats / ((double)a->elapsed_ns / a_repeats);

	if (a->info.scope != b->info.scope)
		op_warn(warnings, "the sides differ in scope: %s, then %s", scopes[a->info.scope],
			scopes[b->info.scope]);
	else if (chosen && fabs(ratio - 1) > NOTABLE_LENGTH)
		op_warn(warnings,
			"the sides differ in length (%s and %s), and counts are compared, not rates; make both as long",
			first, second);
	if (a->nr_runs / a_repeats != b->nr_runs / b_repeats)
		op_warn(warnings, "the sides add up different numbers of runs (%u and %u)",
			a->nr_runs / a_repeats, b->nr_runs / b_repeats);
}

/* Whether most samples of @side are in rows that the other side has none of. */
static bool is_mostly_unmatched(const pairing *p, int side)
{
	uint64_t all = 0, unmatched = 0;

	for (guint i = 0; i < p->rows->len; i++) {
		const struct row_pair *row = p->rows->pdata[i];
		uint64_t samples = pairing_figure(p, row, 0, side).samples;

		all += samples;
		unmatched += row->rows[!side]->len ? 0 : samples;
	}
	return unmatched > all / 2;
}

GPtrArray *pairing_warnings(const pairing *p, bool of_means)
{
	GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

	compare_machines(warnings, p->tables[BEFORE]->profile, p->tables[AFTER]->profile);
	compare_extents(warnings, p, of_means);
	if (is_mostly_unmatched(p, BEFORE) && is_mostly_unmatched(p, AFTER))
		op_warn(warnings,
			"most samples have no counterpart on the other side; if these are two builds, give their files the same name");
	for (int side = 0; side < NR_SIDES; side++) {
		add_own(warnings, p, side);
		add_those_of_events(warnings, p, side);
	}
	return warnings;
}
