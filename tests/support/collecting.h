/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A scratch session, a collector that writes to it, and the run read back as text. */
#pragma once

#include "libop/store/run_reader.h"
#include "libop/store/session.h"
#include "opcontrol/collect/collector.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static char *scratch;
static int session_fd;
static collector *collecting;
static uint64_t now, slice_start;
static struct op_run_info info = { .engine = "test",
				   .command = "",
				   .host = "",
				   .cpu_model = "",
				   .nr_sets = 2,
				   .stack_depth = 8,
				   .events.length = 2 };

static inline void shell(const char *command)
{
	char *argv[] = { "sh", "-ec", (char *)command, NULL };
	int status;

	ck_assert(g_spawn_sync(scratch, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
			       &status, NULL));
	ck_assert_msg(!status, "failed: %s", command);
}

static inline void begin_run(void)
{
	g_autoptr(GError) error = NULL;

	info.start = slice_start = now = MAX(now, op_now());
	assert_ok(collector_begin_run(collecting, session_fd, &info, &error), error);
}

static inline void set_up(void)
{
	for (unsigned int i = 0; i < info.events.length; i++)
		info.events.at[i] = (struct op_event){ .name = i ? "second" : "first",
						       .description = "",
						       .pmu = "software",
						       .count = 1 };
	scratch = g_dir_make_tmp("opmux-XXXXXX", NULL);
	ck_assert(!chdir(scratch));
	shell("mkdir session");
	session_fd = open("session", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	collecting = collector_new(NULL);
	begin_run();
}

static inline void tear_down(void)
{
	collector_free(collecting);
	close(session_fd);
	shell("rm -r \"$PWD\"");
	g_free(scratch);
}

static inline void add(struct op_record *record)
{
	g_autoptr(GError) error = NULL;

	assert_ok(collector_add(collecting, record, &error), error);
	g_free(record);
}

static inline void add_sample(uint32_t pid, uint64_t address)
{
	add(op_record_sample(
		now += OP_NS_PER_US,
		&(struct op_raw_sample){
			.pid = pid, .tid = pid, .period = 1, .depth = 1, .frames = &address }));
}

static inline void add_slice(uint32_t lane, uint32_t active)
{
	now += OP_NS_PER_US;
	add(op_record_slice(&(struct op_slice){ .lane = lane,
						.active = active,
						.start = slice_start,
						.end = now,
						.ns = now - slice_start }));
	slice_start = now;
}

static inline op_run_reader *open_last_run(void)
{
	g_auto(GStrv) runs = op_session_runs(session_fd);
	g_autoptr(GError) error = NULL;
	op_run_reader *reader =
		op_run_reader_new(session_fd, runs[g_strv_length(runs) - 1], &error);

	assert_ok(reader, error);
	return reader;
}

static inline op_run_reader *end_run(void)
{
	g_autoptr(GError) error = NULL;

	assert_ok(collector_end_run(collecting, &error), error);
	return open_last_run();
}

static inline void describe_location(GString *text, const op_run_reader *reader,
				     const struct op_location *location)
{
	const struct op_image *image = op_run_reader_image(reader, location->image);
	const struct op_symbol *symbol = op_run_reader_symbol(reader, location);
	g_autofree char *file = g_path_get_basename(image->path);

	if (symbol && !op_symbol_is_nameless(symbol))
		g_string_append_printf(text, "%s:%s", file, symbol->name);
	else
		g_string_append_printf(text, "%s+%" G_GINT64_MODIFIER "x", file, location->offset);
	if (image->problem)
		g_string_append_c(text, '!');
	g_string_append_c(text, ' ');
}

/* Every frame as "file:symbol" or "file+offset", with "!" where the image has a problem. */
static inline char *describe_run(op_run_reader *reader)
{
	GString *text = g_string_new(NULL);
	const struct op_chunk *chunk;

	op_run_reader_rewind(reader);
	while ((chunk = op_run_reader_next(reader, true))) {
		for (uint32_t i = 0; i < chunk->nr_samples; i++) {
			const struct op_sample *sample = &chunk->samples[i];

			for (uint32_t frame = 0; frame < sample->depth; frame++)
				describe_location(text, reader,
						  &chunk->locations[sample->frames[frame]]);
		}
	}
	return g_strchomp(g_string_free(text, false));
}

/* Ends the run, and matches its frames against a pattern with * and ?. */
static inline void expect(const char *pattern)
{
	add_slice(0, 1);

	g_autoptr(op_run_reader) reader = end_run();
	g_autofree char *text = describe_run(reader);

	ck_assert_msg(g_pattern_match_simple(pattern, text), "\"%s\" is not \"%s\"", text, pattern);
}
