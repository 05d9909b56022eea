// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The input has four parts: the adapter; what the run knows, in lines of "TIME VALUE" for a sync or
 * else a name; the description file; and the capture.
 */
#include "libop/capture/capture.h"
#include "tests/fuzz/fuzz.h"

#define PART "\n==\n"

static GArray *known_marks(char **lines)
{
	GArray *marks = g_array_new(false, false, sizeof(struct op_mark));

	for (char *rest; *lines; lines++) {
		struct op_mark mark = { .kind = OP_MARK_SYNC, .time = strtoull(*lines, &rest, 0) };

		if (rest == *lines)
			mark = (struct op_mark){ .kind = OP_MARK_NAME, .name = *lines };
		else
			mark.value = strtoull(rest, NULL, 0);
		g_array_append_val(marks, mark);
	}
	return marks;
}

static void check_marks(const GArray *marks, const op_legend *legend)
{
	for (guint i = 0; i < marks->len; i++) {
		const struct op_mark *mark = &g_array_index(marks, struct op_mark, i);
		struct op_field fields[OP_MAX_FIELDS];

		g_assert(!i || mark[-1].time <= mark->time);
		g_assert(mark->stream < OP_NR_STREAMS);
		g_assert(!mark->name == (mark->kind != OP_MARK_BEGIN && mark->kind != OP_MARK_END));
		op_legend_event_name(legend, mark->stream, mark->value);
		op_legend_fields(legend, mark->stream, mark->value, fields);
	}
}

static void align(op_capture *capture, const op_legend *legend, const char *adapter,
		  const char *run)
{
	g_auto(GStrv) lines = g_strsplit(run, "\n", -1);
	g_autoptr(GArray) known = known_marks(lines);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	GError *error = NULL;
	g_autoptr(GArray) marks = op_capture_marks(capture, adapter, known, warnings, &error);

	if (fuzz_outcome(marks, &error))
		check_marks(marks, legend);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) adapter = fuzz_take(&data, &size, PART);
	g_autoptr(GString) run = fuzz_take(&data, &size, PART);
	g_autoptr(GString) text = fuzz_take(&data, &size, PART);
	GError *error = NULL;
	g_autoptr(op_legend) legend =
		op_legend_read(fuzz_file("legend", text->str, text->len), &error);

	fuzz_outcome(legend, &error);

	g_autoptr(op_capture) capture =
		op_capture_read(fuzz_file("capture", (const char *)data, size), legend, &error);

	if (fuzz_outcome(capture, &error))
		align(capture, legend, adapter->str, run->str);
	return 0;
}
