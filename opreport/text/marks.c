// SPDX-License-Identifier: GPL-2.0-or-later
/* Raw marks as text: a block for each stream, and one for begins, ends and losses. */
#include "opreport/format/figures.h"
#include "opreport/format/layout.h"
#include "opreport/text/writers.h"

#include <inttypes.h>

static bool same_block(const struct op_mark *a, const struct op_mark *b)
{
	if (a->kind == OP_MARK_EVENT && b->kind == OP_MARK_EVENT)
		return a->stream == b->stream;
	return a->kind != OP_MARK_EVENT && b->kind != OP_MARK_EVENT;
}

static void add_name(GString *line, const char *before, const char *name)
{
	if (!name)
		return;

	g_autofree char *safe = op_printable(name);

	g_string_append_printf(line, "%s%s", before, safe);
}

static void put_heading(FILE *out, const struct op_mark *first, const op_legend *legend, int width)
{
	g_autoptr(GString) title = g_string_new("Begins, ends and losses");

	if (first->kind == OP_MARK_EVENT) {
		g_string_printf(title, "Stream %u", first->stream);
		add_name(title, ": ", op_legend_stream_name(legend, first->stream));
	}
	put_wrapped(out, title->str, width);
	fprintf(out, "%15s %8s %8s  mark\n", "seconds", "pid", "tid");
}

static void add_event(GString *line, const struct op_mark *mark, const struct mark_words *words)
{
	g_string_append_printf(line, "%u:0x%012" PRIx64, mark->stream, mark->value);
	add_name(line, "  ", words->name);
	if (!words->nr_fields)
		return;

	g_autofree char *fields = mark_format_fields(words);

	g_string_append_printf(line, "  %s", fields);
}

static void put_mark(FILE *out, const table *t, const struct op_mark *mark, const op_legend *legend,
		     int width)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *time = format_decimal(time_in_report(t->profile, mark->time), 9);
	struct mark_words words;

	mark_describe(&words, mark, legend);
	if (mark->kind == OP_MARK_EVENT) {
		add_event(line, mark, &words);
	} else if (mark->kind != OP_MARK_LOSS) {
		g_string_printf(line, "%-5s", words.kind);
		add_name(line, " ", words.name);
	} else if (words.has_value) {
		g_string_printf(line, "loss  of %" PRIu64, mark->value);
	} else {
		g_string_assign(line, "loss  of an unknown number");
	}

	int used = fprintf(out, "%15s %8" PRIu32 " %8" PRIu32 " ", time, mark->pid, mark->tid);

	put_wrapped_from(out, used, line->str, width);
}

void text_write_marks(FILE *out, const struct report *report)
{
	const table *t = report->table;
	const struct report_style *style = report->style;
	int width = terminal_width(out);

	for (guint i = 0; i < t->log.marks->len; i++) {
		const struct op_mark *mark = &g_array_index(t->log.marks, struct op_mark, i);

		if (!style->no_header && (!i || !same_block(mark - 1, mark))) {
			fputs(i ? "\n" : "", out);
			put_heading(out, mark, style->legend, width);
		}
		put_mark(out, t, mark, style->legend, width);
	}
}
