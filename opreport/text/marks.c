// SPDX-License-Identifier: GPL-2.0-or-later
/* Raw marks as text: a block for each stream, and one for begins, ends and losses. */
#include "opreport/format/figures.h"
#include "opreport/text/writers.h"

#include <inttypes.h>

static bool same_block(const struct op_mark *a, const struct op_mark *b)
{
	if (a->kind == OP_MARK_EVENT && b->kind == OP_MARK_EVENT)
		return a->stream == b->stream;
	return a->kind != OP_MARK_EVENT && b->kind != OP_MARK_EVENT;
}

static void put_name(FILE *out, const char *before, const char *name)
{
	if (!name)
		return;

	g_autofree char *safe = op_printable(name);

	fprintf(out, "%s%s", before, safe);
}

static void put_heading(FILE *out, const struct op_mark *first, const op_legend *legend)
{
	if (first->kind == OP_MARK_EVENT) {
		fprintf(out, "Stream %u", first->stream);
		put_name(out, ": ", op_legend_stream_name(legend, first->stream));
	} else {
		fputs("Begins, ends and losses", out);
	}
	fprintf(out, "\n%15s %8s %8s  mark\n", "seconds", "pid", "tid");
}

static void put_event(FILE *out, const struct op_mark *mark, const struct mark_words *words)
{
	fprintf(out, "%u:0x%012" PRIx64, mark->stream, mark->value);
	put_name(out, "  ", words->name);
	if (!words->nr_fields)
		return;

	g_autofree char *fields = mark_format_fields(words);

	fprintf(out, "  %s", fields);
}

static void put_mark(FILE *out, const table *t, const struct op_mark *mark, const op_legend *legend)
{
	g_autofree char *time = format_decimal(time_in_report(t->profile, mark->time), 9);
	struct mark_words words;

	mark_describe(&words, mark, legend);
	fprintf(out, "%15s %8" PRIu32 " %8" PRIu32 "  ", time, mark->pid, mark->tid);
	if (mark->kind == OP_MARK_EVENT) {
		put_event(out, mark, &words);
	} else if (mark->kind != OP_MARK_LOSS) {
		fprintf(out, "%-5s", words.kind);
		put_name(out, " ", words.name);
	} else if (words.has_value) {
		fprintf(out, "loss  of %" PRIu64, mark->value);
	} else {
		fputs("loss  of an unknown number", out);
	}
	fputc('\n', out);
}

void text_write_marks(FILE *out, const struct report *report)
{
	const table *t = report->table;
	const struct report_style *style = report->style;

	for (guint i = 0; i < t->log.marks->len; i++) {
		const struct op_mark *mark = &g_array_index(t->log.marks, struct op_mark, i);

		if (!style->no_header && (!i || !same_block(mark - 1, mark))) {
			fputs(i ? "\n" : "", out);
			put_heading(out, mark, style->legend);
		}
		put_mark(out, t, mark, style->legend);
	}
}
