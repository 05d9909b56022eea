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
