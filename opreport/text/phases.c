// SPDX-License-Identifier: GPL-2.0-or-later
/* Phases as text: their durations, then a block for each, with events in rows so that 32 fit. */
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/text/metrics.h"
#include "opreport/text/writers.h"

#include <inttypes.h>

static char *format_number(const struct phase_number *number)
{
	if (!number->known)
		return g_strdup("-");
	return (number->is_duration ? format_duration : format_count)(number->value);
}

/* The row of @phase, or the headings if that is NULL. */
static char **duration_cells(const struct op_phase *phase)
{
	char **cells = g_new0(char *, NR_PHASE_NUMBERS + 2);
	struct phase_number numbers[NR_PHASE_NUMBERS];

	phase_numbers(phase ?: &(struct op_phase){ 0 }, numbers);
	cells[0] = op_printable(phase ? phase->name : "phase");
	for (size_t i = 0; i < NR_PHASE_NUMBERS && numbers[i].heading; i++)
		cells[i + 1] = phase ? format_number(&numbers[i]) : g_strdup(numbers[i].heading);
	return cells;
}

static void put_durations(FILE *out, const GPtrArray *phases, bool no_header)
{
	g_autoptr(GPtrArray) grid = grid_new();

	if (!no_header)
		g_ptr_array_add(grid, duration_cells(NULL));
	for (unsigned int i = 0; i < phases->len; i++)
		g_ptr_array_add(grid, duration_cells(phases->pdata[i]));
	put_grid(out, grid, "");
}

static void add_event(GPtrArray *grid, const struct table_column *column,
		      const struct op_figure *figure, bool on_terminal)
{
	bool is_time = on_terminal && event_is_time(column->event);
	g_autofree char *estimate = (is_time ? format_time : format_estimate)(figure);
	g_autofree char *interval = (is_time ? format_time_interval : format_interval)(figure);
	g_autofree char *percent = format_part(figure, column->total->figure.estimate);
	g_autofree char *samples = format_count(figure->samples);

	grid_add(grid, (const char *[]){ column->name, estimate, interval,
					 figure->measured ? percent : "-",
					 figure->measured ? samples : "-", NULL });
}

static void add_metric(GPtrArray *grid, const table *t, const struct op_phase *phase,
		       const op_metric *metric)
{
	struct op_metric_value value =
		table_metric(t, &(struct table_row){ .figures = phase->figures }, metric);
	g_autofree char *estimate = format_metric(&value);
	g_autofree char *interval = format_metric_interval(&value, " to ");

	grid_add(grid, (const char *[]){ metric->name, estimate, interval, NULL });
}

static void put_events(FILE *out, const table *t, const struct op_phase *phase,
		       const struct report_style *style)
{
	g_autoptr(GPtrArray) grid = grid_new();

	if (!style->no_header)
		grid_add(grid, (const char *[]){ "event", "estimate", "95% interval", "%",
						 "samples", NULL });
	for (unsigned int i = 0; i < t->nr_columns; i++)
		add_event(grid, &t->columns[i], &phase->figures[i], terminal_width(out));
	for (unsigned int i = 0; style->metrics && i < t->metrics->len; i++)
		add_metric(grid, t, phase, t->metrics->pdata[i]);
	put_grid(out, grid, "  ");
}

static void put_phase(FILE *out, const table *t, const struct op_phase *phase,
		      const struct report_style *style)
{
	g_autofree char *name = op_printable(phase->name);

	fputs("\nPhase", out);
	put_wrapped_from(out, text_width("Phase"), name, terminal_width(out));
	if (phase->unmatched_begins || phase->unmatched_ends)
		fprintf(out, "  Unmatched, and left out: %" PRIu64 " begin%s, %" PRIu64 " end%s\n",
			phase->unmatched_begins, phase->unmatched_begins == 1 ? "" : "s",
			phase->unmatched_ends, phase->unmatched_ends == 1 ? "" : "s");
	if (phase->count || phase->total_ns)
		put_events(out, t, phase, style);
}

void text_write_phases(FILE *out, const struct report *report)
{
	const table *t = report->table;
	const struct report_style *style = report->style;
	const GPtrArray *phases = t->profile->phases;

	if (!phases->len)
		return;
	if (!style->no_header)
		text_write_coverage(out, t, terminal_width(out));
	put_durations(out, phases, style->no_header);
	for (unsigned int i = 0; i < phases->len; i++)
		put_phase(out, t, phases->pdata[i], style);
}
