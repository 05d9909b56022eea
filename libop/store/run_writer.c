// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/run_writer.h"

#include "libop/store/block.h"
#include "libop/store/chunk.h"
#include "libop/store/mark_codec.h"
#include "libop/store/run_description.h"
#include "libop/store/run_file.h"
#include "libop/store/run_names.h"

#include <errno.h>
#include <unistd.h>

/* Names and notes are cut into blocks of about this size. */
#define TEXT_BLOCK_SIZE (1 << 20)

struct op_run_writer {
	int session_fd, fd;
	int failure; /* the errno of a failed write, after which nothing more is written */
	uint32_t events;
	uint32_t sequence;
	uint64_t size;
	ZSTD_CCtx *zstd;

	GString *names[OP_NR_NAMES_COLUMNS], *cgroups, *comms, *notes;
	unsigned int nr_notes;
	uint64_t lost[OP_NR_LOSS_CAUSES];
	struct op_chunk_encoder chunk;
	struct op_mark_encoder marks;
	GPtrArray *text_blocks, *chunk_blocks; /* packed, and waiting for a flush */

	op_retention *retention; /* NULL unless it is rolling */
	struct op_names known;	 /* if it is, all that this segment has been given */
};

/* Twice, because without it the rest of the file means nothing. */
static GByteArray *pack_descriptions(op_run_writer *writer, const struct op_run_info *info)
{
	g_autoptr(GString) json = g_string_new(NULL);
	GByteArray *head = g_byte_array_new();

	op_description_encode(info, json);

	g_autoptr(GByteArray) block = op_block_pack(writer->zstd, OP_BLOCK_DESCRIPTION, &json, 1);

	while (writer->sequence < 2) {
		op_block_seal(block, writer->sequence++);
		g_byte_array_append(head, block->data, block->len);
	}
	return head;
}

/* After a failed write. Another program may have taken the room that was made for it. */
static bool drop_to_retry(op_run_writer *writer, int failure)
{
	return writer->retention && (failure == ENOSPC || failure == EDQUOT) &&
	       op_retention_drop_oldest(writer->retention);
}

static bool create_file(op_run_writer *writer, const struct op_run_info *info, GError **error)
{
	writer->sequence = writer->nr_notes = 0;

	g_autoptr(GByteArray) head = pack_descriptions(writer, info);

	writer->size = head->len;
	if (writer->retention)
		op_retention_make_room(writer->retention, head->len);
	do {
		g_clear_error(error);
		writer->fd = op_run_file_create(writer->session_fd, head, error);
		writer->failure = writer->fd < 0 ? errno : 0;
	} while (drop_to_retry(writer, writer->failure));
	if (writer->fd >= 0 && writer->retention)
		op_retention_begin_segment(writer->retention);
	return writer->fd >= 0;
}

op_run_writer *op_run_writer_new_rolling(int session_fd, const struct op_run_info *info,
					 op_retention *retention, GError **error)
{
	g_autoptr(op_run_writer) writer = g_new0(op_run_writer, 1);

	writer->session_fd = session_fd;
	writer->retention = retention;
	writer->events = OP_LOW_BITS(info->events.length);
	writer->zstd = ZSTD_createCCtx();
	writer->cgroups = g_string_new(NULL);
	writer->comms = g_string_new(NULL);
	writer->notes = g_string_new(NULL);
	writer->text_blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
	writer->chunk_blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
	op_columns_init(writer->names, OP_NR_NAMES_COLUMNS);
	op_chunk_encoder_init(&writer->chunk);
	op_mark_encoder_init(&writer->marks);
	op_names_init(&writer->known);
	return create_file(writer, info, error) ? g_steal_pointer(&writer) : NULL;
}

op_run_writer *op_run_writer_new(int session_fd, const struct op_run_info *info, GError **error)
{
	return op_run_writer_new_rolling(session_fd, info, NULL, error);
}

void op_run_writer_free(op_run_writer *writer)
{
	if (!writer)
		return;
	op_close(&writer->fd);
	op_names_clear(&writer->known);
	ZSTD_freeCCtx(writer->zstd);
	g_string_free(writer->cgroups, true);
	g_string_free(writer->comms, true);
	g_string_free(writer->notes, true);
	g_ptr_array_unref(writer->text_blocks);
	g_ptr_array_unref(writer->chunk_blocks);
	op_columns_clear(writer->names, OP_NR_NAMES_COLUMNS);
	op_chunk_encoder_clear(&writer->chunk);
	op_mark_encoder_clear(&writer->marks);
	g_free(writer);
}

static void pack_names_over(op_run_writer *writer, size_t threshold)
{
	if (op_columns_size(writer->names, OP_NR_NAMES_COLUMNS) > threshold)
		g_ptr_array_add(writer->text_blocks,
				op_block_pack(writer->zstd, OP_BLOCK_NAMES, writer->names,
					      OP_NR_NAMES_COLUMNS));
}

static void pack_text_over(op_run_writer *writer, enum op_block_type type, GString *text,
			   size_t threshold)
{
	if (text->len > threshold)
		g_ptr_array_add(writer->text_blocks, op_block_pack(writer->zstd, type, &text, 1));
}

static void pack_remarks(op_run_writer *writer)
{
	g_autoptr(GString) losses = g_string_new(NULL);
	GString *columns[] = { losses, writer->notes };

	for (unsigned int cause = 0; cause < OP_NR_LOSS_CAUSES; cause++) {
		if (!writer->lost[cause])
			continue;
		op_put_varint(losses, cause);
		op_put_varint(losses, writer->lost[cause]);
		writer->lost[cause] = 0;
	}
	if (losses->len || writer->notes->len)
		g_ptr_array_add(writer->text_blocks, op_block_pack(writer->zstd, OP_BLOCK_REMARKS,
								   columns, G_N_ELEMENTS(columns)));
}

static void pack_chunk(op_run_writer *writer)
{
	GString *columns[OP_NR_CHUNK_COLUMNS];

	if (!writer->chunk.slices->len)
		return;
	op_columns_init(columns, OP_NR_CHUNK_COLUMNS);
	op_chunk_encode(&writer->chunk, columns);
	g_ptr_array_add(writer->chunk_blocks,
			op_block_pack(writer->zstd, OP_BLOCK_CHUNK, columns, OP_NR_CHUNK_COLUMNS));
	op_columns_clear(columns, OP_NR_CHUNK_COLUMNS);
}

static void pack_marks(op_run_writer *writer)
{
	if (!writer->marks.nr_marks)
		return;
	g_ptr_array_add(writer->chunk_blocks,
			op_block_pack(writer->zstd, OP_BLOCK_MARKS, writer->marks.columns,
				      OP_NR_MARKS_COLUMNS));
	op_mark_encoder_restart(&writer->marks);
}

void op_run_writer_add_image(op_run_writer *writer, const struct op_image *image)
{
	op_names_put_image(writer->names, image);
	if (writer->retention)
		op_names_add_image(&writer->known, image);
	pack_names_over(writer, TEXT_BLOCK_SIZE);
}

void op_run_writer_add_symbol(op_run_writer *writer, const struct op_symbol *symbol)
{
	op_names_put_symbol(writer->names, symbol);
	if (writer->retention)
		op_names_add_symbol(&writer->known, symbol);
	pack_names_over(writer, TEXT_BLOCK_SIZE);
}

void op_run_writer_add_cgroup(op_run_writer *writer, uint32_t number, const char *path)
{
	op_names_put_cgroup(writer->cgroups, number, path);
	if (writer->retention)
		op_names_add_cgroup(&writer->known, number, path);
	pack_text_over(writer, OP_BLOCK_CGROUPS, writer->cgroups, TEXT_BLOCK_SIZE);
}

void op_run_writer_add_comms(op_run_writer *writer, uint32_t number, struct op_comms comms)
{
	op_names_put_comms(writer->comms, number, comms);
	if (writer->retention)
		op_names_add_comms(&writer->known, number, comms);
	pack_text_over(writer, OP_BLOCK_COMMS, writer->comms, TEXT_BLOCK_SIZE);
}

void op_run_writer_add_loss(op_run_writer *writer, const struct op_loss *loss)
{
	writer->lost[loss->cause] += loss->count;
}

void op_run_writer_add_note(op_run_writer *writer, const struct op_note *note)
{
	static const struct op_note overflow = { .text = "further notes were left out" };

	if (writer->nr_notes == OP_MAX_NOTES)
		return;
	if (++writer->nr_notes == OP_MAX_NOTES)
		note = &overflow;
	op_put_varint(writer->notes, (note->events & writer->events) |
					     (note->flaw.lacks ? OP_NOTE_LACKS : 0) |
					     (note->flaw.excess ? OP_NOTE_HAS_EXCESS : 0));
	if (note->flaw.excess)
		op_put_varint(writer->notes, note->flaw.excess);
	op_put_name(writer->notes, note->text);
	if (writer->notes->len > TEXT_BLOCK_SIZE)
		pack_remarks(writer);
}

void op_run_writer_add_mark(op_run_writer *writer, const struct op_mark *mark)
{
	op_mark_encoder_add(&writer->marks, mark);
	if (writer->marks.nr_marks == OP_BLOCK_MAX_MARKS ||
	    writer->marks.columns[OP_MARKS_NAMES]->len > TEXT_BLOCK_SIZE)
		pack_marks(writer);
}

static uint64_t take_share(uint64_t *total, double share)
{
	double wanted = (double)*total * share;
	uint64_t part = wanted < (double)*total ? (uint64_t)wanted : *total;

	*total -= part;
	return part;
}

/*
 * Cuts the stretch that holds the first @nr_head samples off @rest. Times are divided by the clock,
 * and each count as its samples are, so that no part has samples without the events behind them.
 */
static struct op_slice cut_head(struct op_slice *rest, const struct op_resolved_sample *samples,
				size_t nr_head, size_t nr_samples)
{
	double in_head[OP_MAX_EVENTS] = { 0 }, in_all[OP_MAX_EVENTS] = { 0 };
	double share = (double)nr_head / (double)nr_samples;
	struct op_slice head = *rest;

	for (size_t i = 0; i < nr_samples; i++) {
		if (samples[i].event >= OP_MAX_EVENTS)
			continue;
		in_all[samples[i].event] += (double)samples[i].period;
		if (i < nr_head)
			in_head[samples[i].event] += (double)samples[i].period;
	}
	head.end = CLAMP(samples[nr_head].time, rest->start, rest->end);
	if (rest->start < head.end && head.end < rest->end)
		share = (double)(head.end - rest->start) / (double)(rest->end - rest->start);
	rest->start = head.end;
	head.ns = take_share(&rest->ns, share);
	for (int i = 0; i < OP_NR_GAUGES; i++)
		head.gauges.values[i] = take_share(&rest->gauges.values[i], share);
	op_for_each_bit(event, rest->active) {
		struct op_reading *from = &rest->readings[event], *to = &head.readings[event];

		to->running_ns = take_share(&from->running_ns, share);
		to->count = take_share(&from->count,
				       in_all[event] > 0 ? in_head[event] / in_all[event] : share);
	}
	return head;
}

void op_run_writer_add_slice(op_run_writer *writer, const struct op_slice *slice,
			     const struct op_resolved_sample *samples, size_t nr_samples)
{
	struct op_chunk_encoder *chunk = &writer->chunk;
	uint64_t *strays = &writer->lost[OP_LOSS_OUTSIDE_SLICE];
	struct op_slice rest = *slice;
	size_t room;

	rest.active &= writer->events;
	rest.throttled &= writer->events;
	rest.end = MAX(rest.start, rest.end);

	if (chunk->slices->len == OP_CHUNK_MAX_SLICES ||
	    op_chunk_encoder_room(chunk, samples, nr_samples) < nr_samples)
		pack_chunk(writer);
	while ((room = op_chunk_encoder_room(chunk, samples, nr_samples)) < nr_samples) {
		struct op_slice head = cut_head(&rest, samples, room, nr_samples);

		*strays += op_chunk_encoder_add(chunk, &head, samples, room);
		pack_chunk(writer);
		samples += room;
		nr_samples -= room;
	}
	*strays += op_chunk_encoder_add(chunk, &rest, samples, nr_samples);
}

bool op_run_writer_is_full(const op_run_writer *writer)
{
	const struct op_chunk_encoder *chunk = &writer->chunk;

	/* At half, the slices still to come before the flush do not spill into a tiny chunk. */
	return writer->text_blocks->len || writer->chunk_blocks->len ||
	       chunk->slices->len >= OP_CHUNK_MAX_SLICES / 2 ||
	       chunk->samples->len >= OP_CHUNK_MAX_SAMPLES / 2 ||
	       chunk->frames->len >= OP_CHUNK_MAX_FRAMES / 2;
}

static void write_block(op_run_writer *writer, GByteArray *block)
{
	if (writer->failure)
		return;
	op_block_seal(block, writer->sequence++);
	if (writer->retention)
		op_retention_make_room(writer->retention, block->len);
	do {
		writer->failure = op_write_all(writer->fd, block->data, block->len) ? 0 : errno;
	} while (drop_to_retry(writer, writer->failure) &&
		 lseek(writer->fd, (off_t)writer->size, SEEK_SET) >= 0);

	/* Readers must not take a torn block for one that is still being written. */
	if (writer->failure)
		op_run_file_unlock(writer->fd);
	else
		writer->size += block->len;
}

static void write_blocks(op_run_writer *writer, GPtrArray *blocks)
{
	for (size_t i = 0; i < blocks->len; i++)
		write_block(writer, blocks->pdata[i]);
	g_ptr_array_set_size(blocks, 0);
}

static bool check_written(const op_run_writer *writer, GError **error)
{
	if (writer->failure)
		return op_fail(error, OP_ERROR_SYSTEM,
			       "cannot write the recording: %s; what was written can be reported, "
			       "but make room or use another --session-dir to record more",
			       g_strerror(writer->failure));
	return true;
}

bool op_run_writer_flush(op_run_writer *writer, GError **error)
{
	pack_names_over(writer, 0);
	pack_text_over(writer, OP_BLOCK_CGROUPS, writer->cgroups, 0);
	pack_text_over(writer, OP_BLOCK_COMMS, writer->comms, 0);
	pack_remarks(writer);
	pack_chunk(writer);
	pack_marks(writer);
	write_blocks(writer, writer->text_blocks);
	write_blocks(writer, writer->chunk_blocks);
	return check_written(writer, error);
}

bool op_run_writer_finish(op_run_writer *writer, GError **error)
{
	g_autoptr(GByteArray) end = op_block_pack(writer->zstd, OP_BLOCK_END, NULL, 0);

	if (!op_run_writer_flush(writer, error))
		return false;
	write_block(writer, end);
	return check_written(writer, error);
}

static void carry_image(op_run_writer *writer, const struct op_names *earlier, uint32_t id)
{
	if (!g_hash_table_contains(writer->known.images, GUINT_TO_POINTER(id)))
		op_run_writer_add_image(writer, op_names_image(earlier, id));
}

static void carry_task(op_run_writer *writer, const struct op_names *earlier,
		       const struct op_task *task)
{
	void *cgroup = GUINT_TO_POINTER(task->cgroup), *number = GUINT_TO_POINTER(task->comms);
	const char *path = g_hash_table_lookup(earlier->cgroups, cgroup);
	const struct op_comms *comms = g_hash_table_lookup(earlier->comms, number);

	carry_image(writer, earlier, task->application);
	if (path && !g_hash_table_contains(writer->known.cgroups, cgroup))
		op_run_writer_add_cgroup(writer, task->cgroup, path);
	if (comms && !g_hash_table_contains(writer->known.comms, number))
		op_run_writer_add_comms(writer, task->comms, *comms);
}

/* From the last segment, since the process or the binary that gave them may be gone by now. */
static void carry_names(op_run_writer *writer, const GArray *waiting)
{
	g_autoptr(GHashTable) carried = g_hash_table_new(NULL, NULL);
	struct op_names earlier = writer->known;

	op_names_init(&writer->known);
	op_names_sort(&earlier);
	for (guint i = 0; i < waiting->len; i++) {
		const struct op_resolved_sample *sample =
			&g_array_index(waiting, struct op_resolved_sample, i);

		carry_task(writer, &earlier, &sample->task);
		for (uint32_t j = 0; j < sample->depth; j++) {
			const struct op_symbol *symbol =
				op_names_symbol(&earlier, &sample->frames[j]);

			carry_image(writer, &earlier, sample->frames[j].image);
			if (symbol && g_hash_table_add(carried, (void *)symbol))
				op_run_writer_add_symbol(writer, symbol);
		}
	}
	op_names_clear(&earlier);
}

bool op_run_writer_continue(op_run_writer *writer, const struct op_run_info *info,
			    const GArray *waiting, GError **error)
{
	if (!op_run_writer_finish(writer, error))
		return false;
	op_close(&writer->fd);
	if (!create_file(writer, info, error))
		return false;
	carry_names(writer, waiting);
	return true;
}

uint64_t op_run_writer_size(const op_run_writer *writer)
{
	return writer->size;
}
