// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/ocount_report.h"

#include "opcontrol/cli/program.h"
#include "opreport/format/figures.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define ROW "\t%-*s  %20s  %14s  %s\n"

struct report {
	FILE *out;
	const struct count_layout *layout;
	GStrv names;
};

/* It reads 0.00 or 100.00 only if it is. */
static char *percentage(const struct op_total *total)
{
	double percent = total->share == 1 ? 100 : CLAMP(100 * total->share, 0.01, 99.99);

	return g_strdup_printf("%.2f", total->figure.measured ? percent : 0);
}

static void put_brief_row(FILE *out, const char *name, const struct op_total *total)
{
	const struct op_figure *figure = &total->figure;
	g_autofree char *percent = percentage(total);

	if (!figure->measured)
		fprintf(out, "%s,not measured,%s,,\n", name, percent);
	else if (figure->exact)
		fprintf(out, "%s,%" PRIu64 ",%s,%" PRIu64 ",%" PRIu64 "\n", name, total->counted,
			percent, total->counted, total->counted);
	else
		fprintf(out, "%s,%.0f,%s,%.0f,%.0f\n", name, figure->estimate, percent,
			floor(figure->low), ceil(figure->high));
}

static void put_brief(const struct report *self, const struct count_group *group)
{
	for (unsigned int i = 0; self->names[i]; i++) {
		if (self->layout->group_word)
			fprintf(self->out, "%u,", group->id);
		put_brief_row(self->out, self->names[i], &group->totals[i]);
	}
}

static void put_table(const struct report *self, const struct count_group *group)
{
	g_autofree char *title = op_printable(self->layout->title);
	int width = (int)strlen("Event");
	bool scaled = false;

	for (unsigned int i = 0; self->names[i]; i++) {
		width = MAX(width, (int)strlen(self->names[i]));
		scaled |= group->totals[i].share < 1;
	}
	fprintf(self->out, "\nEvent counts (%s) for %s", scaled ? "scaled" : "actual", title);
	if (self->layout->group_word)
		fprintf(self->out, ", %s %u", self->layout->group_word, group->id);
	fprintf(self->out, ":\n" ROW, width, "Event", "Count", "% time counted", "95% interval");
	for (unsigned int i = 0; self->names[i]; i++) {
		g_autofree char *count = format_total(&group->totals[i]);
		g_autofree char *percent = percentage(&group->totals[i]);
		g_autofree char *interval = format_interval(&group->totals[i].figure);

		fprintf(self->out, ROW, width, self->names[i], count, percent, interval);
	}
}

/* @group is NULL if it holds for all. */
static void put_warning(const struct report *self, const struct count_group *group, uint32_t events,
			const char *text)
{
	g_autoptr(GString) line = g_string_new(NULL);

	if (group && self->layout->group_word)
		g_string_printf(line, "%s %u: ", self->layout->group_word, group->id);
	op_for_each_bit(event, events)
		g_string_append_printf(line, "%s%s", self->names[event],
				       events >> event > 1 ? ", " : ": ");
	if (self->layout->brief)
		program_say("warning: %s%s", line->str, text);
	else
		fprintf(self->out, "Warning: %s%s\n", line->str, text);
}

/* Each once, with all the events that it concerns. */
static void put_warnings(const struct report *self, const struct count_group *group)
{
	for (unsigned int i = 0; self->names[i]; i++) {
		const GPtrArray *warnings = group->totals[i].warnings;

		for (unsigned int j = 0; j < warnings->len; j++) {
			uint32_t events = 0;

			for (unsigned int k = 0; self->names[k]; k++)
				if (g_ptr_array_find_with_equal_func(group->totals[k].warnings,
								     warnings->pdata[j],
								     g_str_equal, NULL))
					events |= OP_BIT(k);
			if (!(events & OP_LOW_BITS(i)))
				put_warning(self, group, events, warnings->pdata[j]);
		}
	}
}

static void put_times(const struct report *self, const struct counts *taken)
{
	double now = (double)g_get_real_time() / G_USEC_PER_SEC;

	if (self->layout->timestamped)
		fprintf(self->out,
			self->layout->brief ? "timestamp,%.3f\n"
					    : "\nCurrent time (seconds since epoch): %.3f",
			now);
	if (!self->layout->brief)
		fprintf(self->out, "\nEvents were actively counted for %.3f seconds.",
			(double)taken->elapsed_ns / OP_NS_PER_S);
}

void counts_print(FILE *out, const struct counts *taken, const struct count_layout *layout)
{
	g_auto(GStrv) names = g_new0(char *, layout->events->length + 1);
	const struct report self = { out, layout, names };

	for (unsigned int i = 0; i < layout->events->length; i++)
		names[i] = op_event_spell(&layout->events->at[i], OP_SPELL_BRIEF);
	put_times(&self, taken);
	for (unsigned int i = 0; i < taken->groups->len; i++) {
		const struct count_group *group =
			&g_array_index(taken->groups, struct count_group, i);

		(layout->brief ? put_brief : put_table)(&self, group);
		put_warnings(&self, group);
	}
	for (unsigned int i = 0; i < taken->notes->len; i++) {
		const struct op_record *record = taken->notes->pdata[i];

		put_warning(&self, NULL, record->note.events, record->note.text);
	}
}
