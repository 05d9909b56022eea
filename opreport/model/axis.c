// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/axis.h"

#include <inttypes.h>

/* In what the samples of a table differ. */
struct spread {
	unsigned int nr_events, event; /* how many have samples, and the last of them */
	uint32_t axes;
	const struct op_part *first;
};

char *axis_label(enum op_axis axis, const struct op_part *part)
{
	return g_strdup_printf("%s:%" PRIu32, op_axis_name(axis), part->at[axis]);
}

static bool part_has_samples(const struct op_part *part)
{
	for (unsigned int i = 0; i < part->nr_totals; i++)
		if (part->totals[i].figure.samples)
			return true;
	return false;
}

static struct spread measure_spread(const table *t)
{
	struct spread spread = { 0 };
	bool single_threaded = true;

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		if (column_has_samples(&t->columns[i])) {
			spread.nr_events++;
			spread.event = i;
		}
	}
	for (unsigned int i = 0; i < t->profile->parts->len; i++) {
		const struct op_part *part = t->profile->parts->pdata[i];

		if (!part_has_samples(part))
			continue;
		spread.first = spread.first ?: part;
		single_threaded &= part->at[OP_AXIS_TGID] == part->at[OP_AXIS_TID];
		for (enum op_axis axis = 0; axis < OP_NR_AXES; axis++)
			spread.axes |= part->at[axis] != spread.first->at[axis] ? OP_BIT(axis) : 0;
	}
	if (single_threaded)
		spread.axes &= ~OP_BIT(OP_AXIS_TGID);
	return spread;
}

static bool fail_on_axes(const table *t, const struct spread *spread, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	g_autoptr(GString) words = g_string_new(NULL);
	const char *merge = NULL;

	if (spread->nr_events > 1) {
		g_string_append(names, "event");
		g_string_append_printf(words, "event:%s", t->columns[spread->event].event->name);
	}
	op_for_each_bit(axis, spread->axes) {
		g_autofree char *label = axis_label(axis, spread->first);

		g_string_append_printf(names, "%s%s", names->len ? " and " : "",
				       op_axis_name(axis));
		g_string_append_printf(words, "%s%s", words->len ? " or " : "", label);
		merge = merge ?: op_axis_name(axis);
	}
	return op_fail(error, OP_ERROR_INPUT,
		       "columns can vary along one axis only, but these samples differ in %s; "
		       "merge some (--merge=%s), select some (%s), or use --format=json",
		       names->str, merge, words->str);
}

static struct op_figure figure_in_part(const table *t, const struct table_row *row,
				       const struct table_column *column, unsigned int event,
				       unsigned int *cursor)
{
	static const struct op_tally empty;

	if (row == t->unattributed)
		return column->total->unattributed;
	if (column->part && *cursor < row->nr_parts && row->parts[*cursor].part == column->part)
		return row->parts[(*cursor)++].figures[event];
	return op_tally_figure(&empty, column->total);
}

static void turn_row(const table *t, struct table_row *row, unsigned int event)
{
	unsigned int cursor = 0;

	row->figures = g_renew(struct op_figure, row->figures, t->nr_columns);
	for (unsigned int i = 0; i < t->nr_columns; i++)
		row->figures[i] = figure_in_part(t, row, &t->columns[i], event, &cursor);
}

/* The event loses its column, but what was said of it still holds. */
static void keep_warnings(table *t, const struct table_column *column)
{
	const GPtrArray *warnings = column->total->warnings;

	for (unsigned int i = 0; i < warnings->len; i++)
		op_warn(t->profile->warnings, "%s: %s", column->name, (char *)warnings->pdata[i]);
}

/* The other events have no samples. They stay, for the header to mention. */
static void split_column(table *t, unsigned int event)
{
	const GPtrArray *parts = t->profile->parts;
	struct table_column whole = t->columns[event];

	keep_warnings(t, &whole);
	t->columns[event] = t->columns[--t->nr_columns];
	t->columns = g_renew(struct table_column, t->columns, t->nr_columns + parts->len);
	for (unsigned int i = 0; i < parts->len; i++) {
		struct table_column *column = &t->columns[t->nr_columns++];
		const struct op_part *part = parts->pdata[i];
		g_autofree char *label = axis_label(t->axis, part);

		*column = whole;
		column->name = g_strdup_printf("%s %s", whole.name, label);
		column->part = part;
		column->total = &part->totals[event];
	}
	g_free(whole.name);
}

bool table_choose_axis(table *t, GError **error)
{
	struct spread spread = measure_spread(t);

	if (!spread.axes)
		return true;
	if (__builtin_popcount(spread.axes) + (spread.nr_events > 1) > 1)
		return fail_on_axes(t, &spread, error);

	t->axis = __builtin_ctz(spread.axes);
	split_column(t, spread.event);
	for (unsigned int i = 0; i < t->rows->len; i++)
		turn_row(t, t->rows->pdata[i], spread.event);
	g_ptr_array_set_size(t->metrics, 0);
	return true;
}
