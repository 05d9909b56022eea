// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/data/json_marks.h"

#include "opreport/data/json_values.h"
#include "opreport/format/mark_words.h"

#include <inttypes.h>

static void put_name(FILE *out, const char *key, const char *name)
{
	if (!name)
		return;
	fprintf(out, ", \"%s\": ", key);
	put_value(out, from_text(name));
}

static void put_fields(FILE *out, const struct mark_words *words)
{
	fputs(", \"fields\": [", out);
	for (unsigned int i = 0; i < words->nr_fields; i++) {
		fputs(i ? ", {\"name\": " : "{\"name\": ", out);
		put_value(out, from_text(words->fields[i].name));
		fprintf(out, ", \"value\": %" PRIu64, words->fields[i].value);
		put_name(out, "label", words->fields[i].label);
		fputc('}', out);
	}
	fputc(']', out);
}

static void put_mark(FILE *out, const table *t, const struct op_mark *mark, const op_legend *legend)
{
	struct mark_words words;

	mark_describe(&words, mark, legend);
	fprintf(out,
		"{\"kind\": \"%s\", \"time_ns\": %" PRId64 ", \"pid\": %" PRIu32
		", \"tid\": %" PRIu32,
		words.kind, time_in_report(t->profile, mark->time), mark->pid, mark->tid);
	if (mark->kind == OP_MARK_EVENT)
		fprintf(out, ", \"stream\": %u", mark->stream);
	put_name(out, "stream_name", words.stream_name);
	if (words.has_value)
		fprintf(out, ", \"value\": %" PRIu64, mark->value);
	put_name(out, "name", words.name);
	if (words.nr_fields)
		put_fields(out, &words);
	fputc('}', out);
}

void json_put_marks(FILE *out, const table *t, const op_legend *legend)
{
	fputs(",\n \"marks\": [", out);
	for (guint i = 0; i < t->log.marks->len; i++) {
		fputs(i ? ",\n  " : "\n  ", out);
		put_mark(out, t, &g_array_index(t->log.marks, struct op_mark, i), legend);
	}
	fputc(']', out);
}
