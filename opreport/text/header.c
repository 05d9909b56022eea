// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Scripts take the k-th line that starts with "Counted" to describe column k, and look for
 * "samples" or a number at the start of a line. Every line that we add starts with another word.
 */
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/model/warnings.h"
#include "opreport/text/writers.h"

#include <inttypes.h>
#include <math.h>

static char *printable_or(const char *text, const char *fallback)
{
	return op_printable(text && *text ? text : fallback);
}

static void put_cpu(FILE *out, const struct op_run_info *info, int width)
{
	g_autofree char *model = printable_or(info->cpu_model, "unknown");
	g_autoptr(GString) line = g_string_new("CPU: ");

	g_string_append(line, model);
	if (info->cpu_mhz)
		g_string_append_printf(line, ", speed %u MHz (estimated)", info->cpu_mhz);
	put_wrapped(out, line->str, width);
}

static void put_counted(FILE *out, const struct op_event *event)
{
	g_autofree char *name = op_printable(op_event_label(event));
	g_autofree char *description = printable_or(event->description, event->name);
	g_autofree char *mask = printable_or(event->unit_mask_description,
					     event->unit_mask ? "multiple flags" : "No unit mask");

	fprintf(out,
		"Counted %s events (%s) with a unit mask of 0x%02" PRIx64 " (%s) count %" PRIu64
		"\n",
		name, description, event->unit_mask, mask, event->count);
}

/* What samples are scaled to. */
static const char *extent_of(const table *t)
{
	if (t->selects_phases)
		return "phase";
	return t->profile->window ? "window" : "run";
}

static void put_scaling(FILE *out, const table *t, const struct table_column *column)
{
	g_autofree char *share = format_share(column->total->share);

	if (column->total->share < 1)
		fprintf(out,
			"Multiplexed %s: on a counter %s of the time; its samples are scaled to the whole %s\n",
			column->name, share, extent_of(t));
}

static void put_part(FILE *out, enum op_axis axis, const struct op_part *part)
{
	static const char *const phrases[OP_NR_AXES] = {
		[OP_AXIS_CPU] = "Samples on CPU",
		[OP_AXIS_TGID] = "Processes with a thread group ID of",
		[OP_AXIS_TID] = "Processes with a thread ID of",
	};

	fprintf(out, "%s %" PRIu32 "\n", phrases[axis], part->at[axis]);
}

static void put_events(FILE *out, const view *v)
{
	for (unsigned int i = 0; i < v->nr_columns; i++) {
		const struct table_column *column = &v->table->columns[v->columns[i]];

		if (!i || !column->part)
			put_counted(out, column->event);
		if (column->part)
			put_part(out, v->table->axis, column->part);
	}
	for (unsigned int i = 0; i < v->nr_columns; i++)
		put_scaling(out, v->table, &v->table->columns[v->columns[i]]);
}

/* A terminal has each event's count and share above its column instead. */
static void put_scaling_in_brief(FILE *out, const view *v, int width)
{
	g_autofree char *line = g_strdup_printf(
		"Samples are scaled to the whole %s: samples x count estimates events",
		extent_of(v->table));
	bool multiplexed = false;

	for (unsigned int i = 0; i < v->nr_columns; i++)
		multiplexed |= v->table->columns[v->columns[i]].total->share < 1;
	if (multiplexed)
		put_wrapped(out, line, width);
}

static void append_total(GString *line, const struct table_column *column)
{
	const struct op_total *total = column->total;

	/* Samples give a selection's total, and without any their 0 says nothing. */
	if (total->whole && column_is_only_counted(column)) {
		g_autofree char *most =
			format_count((uint64_t)fmin(ceil(total->figure.high), 0x1p63));

		g_string_append_printf(line, " (at most %s)", most);
	} else if (total->figure.measured) {
		g_autofree char *events = format_total(total);

		g_string_append_printf(line, " (%s %s)", events,
				       total->figure.exact ? "counted" : "estimated");
	}
}

static void put_events_without_columns(FILE *out, const table *t, int width)
{
	g_autoptr(GString) unsampled = g_string_new(NULL);
	g_autoptr(GString) unmeasured = g_string_new(NULL);

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		const struct table_column *column = &t->columns[i];
		GString *line = column->total->figure.measured ? unsampled : unmeasured;

		if (column_has_samples(column) || (column->part && column->part->from_samples))
			continue;
		g_string_append_printf(line, "%s%s", line->len ? ", " : "", column->name);
		append_total(line, column);
	}
	if (unsampled->len)
		put_wrapped(out, g_string_prepend(unsampled, "Events with no samples: ")->str,
			    width);
	if (unmeasured->len)
		put_wrapped(out, g_string_prepend(unmeasured, "Events not measured: ")->str, width);
}

void text_write_coverage(FILE *out, const table *t, int width)
{
	g_autoptr(GPtrArray) notes = notes_on_coverage(t);

	for (unsigned int i = 0; i < notes->len; i++)
		put_wrapped(out, notes->pdata[i], width);
}

void text_write_header(FILE *out, const view *v, int width)
{
	put_cpu(out, &v->table->profile->info, width);
	if (width)
		put_scaling_in_brief(out, v, width);
	else
		put_events(out, v);
	put_events_without_columns(out, v->table, width);
	text_write_coverage(out, v->table, width);
}
