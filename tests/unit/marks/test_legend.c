// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/legend.h"
#include "opmark/wire.h"
#include "tests/support/capture_fixture.h"

static const char *const spellings[] = {
	"stream 1 disk requests\n event 10 flush\n field 4-7 op\n  value 10 read\n field 47 last\n"
	"activity parse\ntoken 0x12 boot\n",
	"\xef\xbb\xbf# notes\r\nSTREAM 1: \"disk requests\"\r\nEvent 0xA = flush # why\r\n\r\n"
	"field\t7:4\top\r\nvalue 010=read\r\nfield 47: last\r\nactivity: 'parse'\r\ntoken 18 boot",
	"stream 1:\nfield 4 .. 7 op\nvalue 10 read\nstream 0\nstream = 1 disk requests\n"
	"event 10 flush\nevent 10 flush\nfield 47-47 last\nactivity = parse\ntoken 18 boot\n",
};

START_TEST(every_spelling_reads_the_same)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(op_legend) legend = op_legend_read(file_of(spellings[_i]), &error);
	struct op_field fields[OP_MAX_FIELDS];
	const struct op_token *tokens;
	unsigned int count;

	assert_ok(legend, error);
	ck_assert_str_eq(op_legend_stream_name(legend, 1), "disk requests");
	ck_assert_str_eq(op_legend_event_name(legend, 1, 10), "flush");
	ck_assert(!op_legend_event_name(legend, 0, 10) && !op_legend_event_name(legend, 1, 11));
	ck_assert_uint_eq(op_legend_fields(legend, 1, 0x800000000fa5, fields), 2);
	ck_assert_str_eq(fields[0].name, "op");
	ck_assert_str_eq(fields[0].label, "read");
	ck_assert(fields[0].value == 10 && fields[1].value == 1 && !fields[1].label);
	tokens = op_legend_tokens(legend, &count);
	ck_assert(count == 2 && tokens[0].token == opmark_token("parse") && tokens[1].token == 18);
	ck_assert_str_eq(tokens[1].name, "boot");
}

static const char *const mistakes[][2] = {
	{ "\nsteam 0 a", "line 2: the first word is unknown" },
	{ "stream 4 a", "line 1: the stream's number is too large; give 0 to 3" },
	{ "stream disk", "number is missing" },
	{ "event 1 a", "belongs to no stream" },
	{ "stream 0\nevent 1", "line 2: the name is missing" },
	{ "stream 0\nevent 1.5 a", "runs into other text" },
	{ "stream 0\nevent -1 a", "number is missing" },
	{ "stream 0\nevent 0x1000000000000 a", "too large" },
	{ "stream 0\nevent 1 a\nevent 0x1 b", "line 3: this number already has another name" },
	{ "stream 0\nfield 40-48 a", "give 0 to 47" },
	{ "stream 0\nfield 0 a\nfield 1 a", "already has a field" },
	{ "stream 0\nfield 0-1 a\nvalue 4 b", "give 0 to 3" },
	{ "stream 0\nfield 0 a\nstream 1\nvalue 1 b", "line 4: this belongs to no field" },
};

START_TEST(a_mistake_is_named)
{
	g_autoptr(GError) error = NULL;

	ck_assert(!op_legend_read(file_of(mistakes[_i][0]), &error));
	assert_contains(error->message, mistakes[_i][1]);
}

START_TEST(no_legend_knows_nothing)
{
	struct op_field fields[OP_MAX_FIELDS];

	ck_assert(!op_legend_stream_name(NULL, 0) && !op_legend_event_name(NULL, 0, 0));
	ck_assert_uint_eq(op_legend_fields(NULL, 0, 0, fields), 0);
}

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_spelling_reads_the_same, 0, G_N_ELEMENTS(spellings));
	tcase_add_loop_test(tests, a_mistake_is_named, 0, G_N_ELEMENTS(mistakes));
	tcase_add_test(tests, no_legend_knows_nothing);
}
