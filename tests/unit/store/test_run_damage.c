// SPDX-License-Identifier: GPL-2.0-or-later
/* Whatever happens to a run, the reader gives only what was written and says what it lacks. */
#include "libop/store/block.h"
#include "libop/store/chunk.h"
#include "tests/support/run_fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define NR_CHUNKS 3
#define UNREADABLE (-1)

static const struct op_location stack[] = { { 1, 16 }, { 1, 300 }, { 2, 5 } };
static uint64_t head_size, chunk_ends[NR_CHUNKS];

static void add_second(op_run_writer *writer, uint64_t i)
{
	struct op_slice slice = { .active = 1,
				  .start = i * OP_NS_PER_S,
				  .readings = { { i + 50 } } };
	struct op_resolved_sample sample = {
		slice.start, i + 9, 0, 1, { 5, 6, 1, 0, 0 }, 3, stack
	};

	slice.end = slice.start + OP_NS_PER_S;
	op_run_writer_add_slice(writer, &slice, &sample, 1);
}

static op_run_writer *write_small_run(void)
{
	op_run_writer *writer = start_run();

	head_size = op_run_writer_size(writer);
	op_run_writer_add_symbol(writer, &(struct op_symbol){ 1, 16, 4, 16, "main" });
	for (int i = 0; i < NR_CHUNKS; i++) {
		add_second(writer, i);
		assert_ok(op_run_writer_flush(writer, &error), error);
		chunk_ends[i] = op_run_writer_size(writer);
	}
	return writer;
}

static GByteArray *contents(void)
{
	g_autofree char *path = g_build_filename(top, "samples", "current", FIRST_RUN, NULL);
	char *data;
	size_t size;

	assert_ok(g_file_get_contents(path, &data, &size, &error), error);
	return g_byte_array_new_take((uint8_t *)data, size);
}

static GByteArray *finished_run(void)
{
	g_autoptr(op_run_writer) writer = write_small_run();

	assert_ok(op_run_writer_finish(writer, &error), error);
	return contents();
}

static void replace_contents(const uint8_t *data, size_t size)
{
	op_autoclose int fd = openat(session, FIRST_RUN, O_WRONLY);

	ck_assert(op_write_all(fd, data, size) && !ftruncate(fd, (off_t)size));
}

/* Checks that all it finds is true, and returns the number of chunks. */
static int read_back(bool complete)
{
	g_autoptr(op_run_reader) reader = op_run_reader_new(session, FIRST_RUN, NULL);
	uint64_t end = 0;
	int found = 0;

	if (!reader)
		return UNREADABLE;
	for (const struct op_chunk *chunk; (chunk = op_run_reader_next(reader, true)); found++) {
		uint64_t i = chunk->slices->start / OP_NS_PER_S;
		const struct op_symbol *symbol = op_run_reader_symbol(reader, stack);

		ck_assert(chunk->nr_slices == 1 && chunk->slices->start >= end &&
			  chunk->slices->readings->count == i + 50 && chunk->nr_samples == 1 &&
			  chunk->samples->period == i + 9 && chunk->samples->depth == 3 &&
			  chunk->locations[chunk->samples->frames[1]].offset == 300 &&
			  (!symbol || g_str_equal(symbol->name, "main")));
		end = chunk->slices->end;
	}
	ck_assert_int_eq(op_run_reader_status(reader)->complete, complete);
	ck_assert_int_eq(op_run_reader_status(reader)->notes->len == 0, complete);
	return found;
}

START_TEST(a_cut_costs_only_what_follows)
{
	g_autoptr(GByteArray) run = finished_run();

	ck_assert_int_eq(read_back(true), NR_CHUNKS);
	for (size_t size = 0; size < run->len; size++) {
		int expected = size < head_size / 2 ? UNREADABLE : 0;

		for (int i = 0; i < NR_CHUNKS; i++)
			expected += chunk_ends[i] <= size;
		replace_contents(run->data, size);
		ck_assert_int_eq(read_back(false), expected);
	}
}
END_TEST

START_TEST(a_changed_byte_costs_at_most_one_block)
{
	static const uint8_t flips[] = { 0x01, 0x80, 0xff };
	g_autoptr(GByteArray) run = finished_run();

	for (size_t i = 0; i < run->len; i++) {
		run->data[i] ^= flips[_i];
		replace_contents(run->data, run->len);
		ck_assert_int_ge(read_back(false), NR_CHUNKS - 1);
		run->data[i] ^= flips[_i];
	}
}
END_TEST

START_TEST(missing_and_repeated_blocks_are_noticed)
{
	g_autoptr(GByteArray) run = finished_run();
	g_autoptr(GByteArray) doubled = g_byte_array_new();

	g_byte_array_append(doubled, run->data, chunk_ends[1]);
	g_byte_array_append(doubled, run->data + chunk_ends[0], run->len - chunk_ends[0]);
	replace_contents(doubled->data, doubled->len);
	ck_assert_int_eq(read_back(false), NR_CHUNKS);

	g_byte_array_remove_range(run, chunk_ends[0], chunk_ends[1] - chunk_ends[0]);
	replace_contents(run->data, run->len);
	ck_assert_int_eq(read_back(false), NR_CHUNKS - 1);
}
END_TEST

/* Sets a header byte of the second chunk, which is block 4, and mends its checksum. */
static void rewrite_header(size_t offset, uint8_t value)
{
	g_autoptr(GByteArray) run = finished_run();
	g_autoptr(GByteArray) block = g_byte_array_new();

	g_byte_array_append(block, run->data + chunk_ends[0], chunk_ends[1] - chunk_ends[0]);
	block->data[offset] = value;
	op_block_seal(block, 4);
	memcpy(run->data + chunk_ends[0], block->data, block->len);
	replace_contents(run->data, run->len);
}

START_TEST(a_newer_version_is_refused_by_name)
{
	rewrite_header(4, 99);
	assert_refused(op_run_reader_new(session, FIRST_RUN, &error), OP_ERROR_UNSUPPORTED,
		       "version 99");
}
END_TEST

START_TEST(an_unknown_block_type_is_skipped)
{
	rewrite_header(6, 99);
	ck_assert_int_eq(read_back(true), NR_CHUNKS - 1);
}
END_TEST

START_TEST(an_oversized_block_is_left_out)
{
	rewrite_header(15, 0xff);
	ck_assert_int_eq(read_back(false), NR_CHUNKS - 1);
}
END_TEST

START_TEST(an_unfinished_run_is_complete_only_while_it_is_written)
{
	op_run_writer *writer = write_small_run();
	g_autoptr(GByteArray) run = contents();

	ck_assert_int_eq(read_back(true), NR_CHUNKS);
	for (size_t size = chunk_ends[1]; size < run->len; size++) {
		replace_contents(run->data, size);
		ck_assert_int_eq(read_back(true), NR_CHUNKS - 1);
	}
	op_run_writer_free(writer);
	ck_assert_int_eq(read_back(false), NR_CHUNKS - 1);
}
END_TEST

START_TEST(a_failed_write_is_reported_and_leaves_the_rest_readable)
{
	g_autoptr(op_run_writer) writer = write_small_run();
	struct rlimit usual;

	getrlimit(RLIMIT_FSIZE, &usual);
	signal(SIGXFSZ, SIG_IGN);
	add_second(writer, NR_CHUNKS);
	setrlimit(RLIMIT_FSIZE,
		  &(struct rlimit){ op_run_writer_size(writer) + 30, usual.rlim_max });

	bool flushed = op_run_writer_flush(writer, &error);

	setrlimit(RLIMIT_FSIZE, &usual);
	assert_refused(flushed, OP_ERROR_SYSTEM, "cannot write");
	assert_refused(op_run_writer_finish(writer, &error), OP_ERROR_SYSTEM, "cannot write");
	ck_assert_int_eq(read_back(false), NR_CHUNKS);
}
END_TEST

static bool indexes_are_valid(const struct op_chunk *chunk, const struct op_stored_slice *slice)
{
	for (uint32_t i = 0; i < slice->nr_samples; i++) {
		const struct op_sample *sample = &chunk->samples[slice->first_sample + i];

		if (sample->event >= 2 || !(slice->active & OP_BIT(sample->event)) ||
		    sample->task >= chunk->nr_tasks || sample->time < slice->start ||
		    sample->time > slice->end)
			return false;
		for (uint32_t j = 0; j < sample->depth; j++)
			if (sample->frames[j] >= chunk->nr_locations)
				return false;
	}
	return true;
}

static bool decode(GString **columns, struct op_chunk_decoder *decoder)
{
	struct op_cursor in[OP_NR_CHUNK_COLUMNS];

	for (int i = 0; i < OP_NR_CHUNK_COLUMNS; i++) {
		const uint8_t *data = (const uint8_t *)columns[i]->str;

		in[i] = (struct op_cursor){ .next = data, .end = data + columns[i]->len };
	}
	return op_chunk_decode_slices(decoder, in, 2) && op_chunk_decode_samples(decoder, in);
}

/* A checksum is no defence against a file that was made wrong. */
START_TEST(no_value_in_a_column_yields_a_bad_index)
{
	const struct op_slice slice = { .active = 1, .end = 9000 };
	const struct op_resolved_sample samples[] = {
		{ 1000, 9, 0, 1, { 5, 6, 1, 0, 0 }, 3, stack },
		{ 2000, 9, 0, 1, { 5, 6, 1, 0, 0 }, 2, stack + 1 }
	};
	GString *columns[OP_NR_CHUNK_COLUMNS];
	struct op_chunk_encoder encoder;
	struct op_chunk_decoder decoder;

	op_columns_init(columns, OP_NR_CHUNK_COLUMNS);
	op_chunk_encoder_init(&encoder);
	op_chunk_decoder_init(&decoder);
	op_chunk_encoder_add(&encoder, &slice, samples, G_N_ELEMENTS(samples));
	op_chunk_encode(&encoder, columns);
	for (int column = 0; column < OP_NR_CHUNK_COLUMNS; column++) {
		for (size_t step = 0; step < columns[column]->len * 256; step++) {
			((uint8_t *)columns[column]->str)[step / 256]++;
			if (decode(columns, &decoder) && decoder.chunk.nr_slices)
				ck_assert(indexes_are_valid(&decoder.chunk, decoder.chunk.slices));
		}
	}
	ck_assert(decode(columns, &decoder));
	op_chunk_decoder_clear(&decoder);
	op_chunk_encoder_clear(&encoder);
	op_columns_clear(columns, OP_NR_CHUNK_COLUMNS);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up_session, tear_down_session);
	tcase_add_test(tests, a_cut_costs_only_what_follows);
	tcase_add_loop_test(tests, a_changed_byte_costs_at_most_one_block, 0, 3);
	tcase_add_test(tests, missing_and_repeated_blocks_are_noticed);
	tcase_add_test(tests, a_newer_version_is_refused_by_name);
	tcase_add_test(tests, an_unknown_block_type_is_skipped);
	tcase_add_test(tests, an_oversized_block_is_left_out);
	tcase_add_test(tests, an_unfinished_run_is_complete_only_while_it_is_written);
	tcase_add_test(tests, a_failed_write_is_reported_and_leaves_the_rest_readable);
	tcase_add_test(tests, no_value_in_a_column_yields_a_bad_index);
}
