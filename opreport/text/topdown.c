// SPDX-License-Identifier: GPL-2.0-or-later
/* The top-down tree and its verdict: for the run, then for each hot function and phase. */
#include "opreport/model/topdown.h"
#include "opreport/format/layout.h"
#include "opreport/text/fields.h"
#include "opreport/text/metrics.h"
#include "opreport/text/writers.h"

#include <math.h>

#define BAR_WIDTH 20
#define SCREENFUL 8 /* of functions, on a terminal and without -t */
#define PROSE_WIDTH 100

/* Solid as far as the share is sure, and dotted to the top of its interval. */
static char *bar_of(const struct op_metric_value *value)
{
	long sure = lround(value->low * BAR_WIDTH / 100),
	     most = lround(value->high * BAR_WIDTH / 100);
	char *bar = g_strnfill(BAR_WIDTH, ' ');

	memset(bar, '.', most);
	memset(bar, '#', sure);
	return bar;
}

static char **share_cells(const struct op_metric_value *value, bool is_bottleneck)
{
	char **cells = g_new0(char *, 5);
	g_autofree char *bar = bar_of(value);
	int decimals = value->high - value->low < 10;
	double place = decimals ? 0.1 : 1;

	cells[1] = g_strdup_printf("%.*f%%", decimals, value->estimate);
	cells[2] = value->exact ? g_strdup("exact")
				: g_strdup_printf("%.*f to %.*f", decimals,
						  floor(value->low / place) * place, decimals,
						  ceil(value->high / place) * place);
	cells[3] = g_strconcat(bar, is_bottleneck ? " <==" : "", NULL);
	return cells;
}

static char **other_cells(const struct op_metric_value *value, const char *unit)
{
	char **cells = g_new0(char *, 5);

	cells[1] = format_metric(value);
	cells[2] = format_metric_interval(value, " to ");
	cells[3] = op_printable(value->known ? unit : "");
	return cells;
}

/* Hints are many, so a function shows those of its bottleneck alone. */
static bool is_shown(const struct subject *subject, const struct op_topdown_node *node,
		     const struct op_topdown *result)
{
	return subject_has(subject, node) &&
	       (!node->metric->formula.is_hint || subject->kind == SUBJECT_RUN ||
		result->is_bottleneck[node->parent]);
}

static void put_tree(FILE *out, const struct op_topdown_tree *tree, const struct subject *subject,
		     const struct op_topdown *result, int width)
{
	g_autoptr(GPtrArray) grid = grid_new();

	for (unsigned int i = 0; i < tree->length; i++) {
		const struct op_topdown_node *node = &tree->nodes[i];
		const struct op_metric_value *value = &result->values[i];

		if (!is_shown(subject, node, result))
			continue;

		char **cells = value->known && !node->metric->formula.is_hint
				       ? share_cells(value, result->is_bottleneck[i])
				       : other_cells(value, node->metric->formula.unit);

		cells[0] = g_strdup_printf("%*s%s", 2 * (int)node->level, "", node->title);
		g_ptr_array_add(grid, cells);
	}

	g_autoptr(GPtrArray) lines = grid_lines(grid, "lrrl");

	for (unsigned int i = 0; i < lines->len; i++) {
		g_autofree char *line = text_shorten(g_strchomp(lines->pdata[i]), width ?: INT_MAX);

		fprintf(out, "%s\n", line);
	}
}

static char *title_of(const struct subject *subject, const struct report *report, int width)
{
	g_autofree char *name = text_shorten(subject->name, width ? MAX(width - 20, 10) : INT_MAX);

	if (subject->kind == SUBJECT_PHASE)
		return g_strdup_printf("Phase %s, %.1f%% of the run", name, subject->percent);
	if (subject->kind == SUBJECT_FUNCTION)
		return g_strdup_printf("%s in %s, %.1f%% of the run", name,
				       text_path(subject->image, report->style), subject->percent);
	return g_strdup(report->table->profile->from_samples ? "The selection" : "The whole run");
}

static void put_subject(FILE *out, const struct report *report, const struct op_topdown_tree *tree,
			const struct subject *subject, int width)
{
	g_autofree char *title = title_of(subject, report, width);
	struct op_topdown result;

	topdown_judge(&result, report->table, tree, subject->figures);
	put_wrapped(out, title, width);
	put_tree(out, tree, subject, &result, width);
	put_wrapped(out, result.verdict, MIN(width, PROSE_WIDTH));
}

void text_write_topdown(FILE *out, const struct report *report)
{
	const struct report_style *style = report->style;
	int width = terminal_width(out);
	unsigned int functions = 0, most = shows_top_rows(out, style) ? SCREENFUL : UINT_MAX;
	struct op_topdown_tree tree;

	topdown_tree_of(&tree, report->table, NULL);

	g_autoptr(GArray) subjects =
		topdown_subjects(report->table, &tree, style->threshold ?: TOPDOWN_THRESHOLD);

	if (!style->no_header) {
		put_wrapped(out, "Shares of the pipeline's slots, with 95% intervals", width);
		text_write_coverage(out, report->table, width);
	}
	for (unsigned int i = 0; i < subjects->len; i++) {
		const struct subject *subject = &g_array_index(subjects, struct subject, i);

		if (subject->kind == SUBJECT_FUNCTION && ++functions > most)
			continue;
		fputs(i || !style->no_header ? "\n" : "", out);
		put_subject(out, report, &tree, subject, width);
	}
	if (functions > most)
		fprintf(out, "\n%u more functions have %d%% or more; -t %d shows them.\n",
			functions - most, TOPDOWN_THRESHOLD, TOPDOWN_THRESHOLD);
}
