// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/format/mark_words.h"

#include "libop/base/util.h"

#include <inttypes.h>

void mark_describe(struct mark_words *words, const struct op_mark *mark, const op_legend *legend)
{
	static const char *const kinds[OP_NR_MARK_KINDS] = {
		[OP_MARK_EVENT] = "event",
		[OP_MARK_BEGIN] = "begin",
		[OP_MARK_END] = "end",
		[OP_MARK_LOSS] = "loss",
	};
	bool is_event = mark->kind == OP_MARK_EVENT;

	words->kind = kinds[mark->kind];
	words->name =
		is_event ? op_legend_event_name(legend, mark->stream, mark->value) : mark->name;
	words->stream_name = is_event ? op_legend_stream_name(legend, mark->stream) : NULL;
	words->has_value = is_event || (mark->kind == OP_MARK_LOSS && mark->value);
	words->nr_fields =
		is_event ? op_legend_fields(legend, mark->stream, mark->value, words->fields) : 0;
}

char *mark_format_fields(const struct mark_words *words)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned int i = 0; i < words->nr_fields; i++) {
		const struct op_field *field = &words->fields[i];

		g_string_append_printf(text, "%s%s=", i ? " " : "", field->name);
		if (field->label)
			g_string_append(text, field->label);
		else
			g_string_append_printf(text, "%" PRIu64, field->value);
	}
	return op_printable(text->str);
}

void phase_numbers(const struct op_phase *phase, struct phase_number numbers[NR_PHASE_NUMBERS])
{
	bool matched = phase->count;
	const struct phase_number all[NR_PHASE_NUMBERS] = {
		{ "count", "count", phase->count, false, true },
		{ "total_ns", "total", phase->total_ns, true, true },
		{ "mean_ns", "mean", phase->mean_ns, true, matched },
		{ "p50_ns", "p50", phase->p50_ns, true, matched },
		{ "p90_ns", "p90", phase->p90_ns, true, matched },
		{ "p99_ns", "p99", phase->p99_ns, true, matched },
		{ "max_ns", "max", phase->max_ns, true, matched },
		{ "unmatched_begins", NULL, phase->unmatched_begins, false, true },
		{ "unmatched_ends", NULL, phase->unmatched_ends, false, true },
	};

	memcpy(numbers, all, sizeof(all));
}
