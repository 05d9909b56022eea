// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/run_reader.h"

#include "libop/store/block.h"
#include "libop/store/chunk.h"
#include "libop/store/mark_codec.h"
#include "libop/store/run_description.h"
#include "libop/store/run_file.h"
#include "libop/store/run_names.h"

#include <math.h>
#include <sys/stat.h>

/* Among the offsets of blocks of marks: blocks are missing here. */
#define GAP UINT64_MAX

/* Slices are stored in the order of their ends, but for stragglers. */
#define MAX_STRAGGLE_NS OP_NS_PER_S

enum damage {
	DAMAGE_BYTES,
	DAMAGE_SEQUENCE,
	DAMAGE_CONTENT,
	DAMAGE_SIZE,
	DAMAGE_LANE,
	DAMAGE_TIME,
	DAMAGE_NO_END
};

static const char *const damage_texts[] = {
	[DAMAGE_BYTES] = "is damaged; only its intact blocks are reported",
	[DAMAGE_SEQUENCE] = "has blocks that are missing or out of order",
	[DAMAGE_CONTENT] = "has malformed or oversized data, which was left out",
	[DAMAGE_SIZE] = "has blocks beyond the limit of 64 MiB decompressed, which were left out",
	[DAMAGE_LANE] = "has slices beyond the limit of 8,192 lanes, whose blocks were left out",
	[DAMAGE_TIME] = "has times beyond the limit of 146 years, whose blocks were left out",
	[DAMAGE_NO_END] = "was cut short; the end of the recording is missing",
};

struct op_run_reader {
	int fd;
	char *shown_name;
	struct op_block_reader block;
	enum op_run_depth depth;
	bool described, ended;
	uint64_t next_sequence;
	uint32_t damage; /* the kinds already noted */

	struct op_run_info info;
	struct op_run_status status;
	struct op_names names;

	GArray *chunk_offsets;
	size_t first_chunk, next_chunk;
	struct op_chunk_decoder decoder;

	GArray *mark_offsets, *marks;
	size_t next_marks;
};

static void note_damage(op_run_reader *reader, enum damage kind)
{
	if (reader->damage & OP_BIT(kind))
		return;

	struct op_note note = {
		.text = g_strdup_printf("%s %s", reader->shown_name, damage_texts[kind]),
	};

	g_array_append_val(reader->status.notes, note);
	reader->damage |= OP_BIT(kind);
	reader->status.complete = false;
}

/* Notes the damage, and returns false. */
static bool reject(op_run_reader *reader, enum damage kind)
{
	note_damage(reader, kind);
	return false;
}

static bool reject_content(op_run_reader *reader)
{
	return reject(reader,
		      reader->block.raw_size > OP_MAX_BLOCK_SIZE ? DAMAGE_SIZE : DAMAGE_CONTENT);
}

static bool read_description(op_run_reader *reader)
{
	struct op_cursor json;

	if (reader->described || !op_block_unpack(&reader->block, &json, 1))
		return reader->described;
	if (reader->depth == OP_RUN_DATED)
		reader->described = op_description_decode_head(&json, &reader->info);
	if (!reader->described)
		reader->described = op_description_decode(&json, &reader->info);
	return reader->described;
}

static bool read_names(op_run_reader *reader)
{
	struct op_cursor columns[OP_NR_NAMES_COLUMNS];

	return op_block_unpack(&reader->block, columns, OP_NR_NAMES_COLUMNS) &&
	       op_names_decode(&reader->names, columns);
}

static bool read_cgroups(op_run_reader *reader)
{
	struct op_cursor column;

	return op_block_unpack(&reader->block, &column, 1) &&
	       op_names_decode_cgroups(&reader->names, &column);
}

static bool read_comms(op_run_reader *reader)
{
	struct op_cursor column;

	return op_block_unpack(&reader->block, &column, 1) &&
	       op_names_decode_comms(&reader->names, &column);
}

static bool read_losses(op_run_reader *reader, struct op_cursor *in)
{
	while (op_cursor_left(in)) {
		uint64_t cause = op_get_at_most(in, OP_NR_LOSS_CAUSES - 1);

		reader->status.lost[cause] += op_get_varint(in);
	}
	return !in->failed;
}

static bool read_notes(op_run_reader *reader, struct op_cursor *in)
{
	while (op_cursor_left(in)) {
		uint64_t head = op_get_varint(in);
		uint64_t events = head & ~(OP_NOTE_LACKS | OP_NOTE_HAS_EXCESS);
		struct op_flaw flaw = {
			.lacks = head & OP_NOTE_LACKS,
			.excess = head & OP_NOTE_HAS_EXCESS ? op_get_varint(in) : 0,
		};
		const char *text = op_get_name(in);

		if (in->failed || events > OP_LOW_BITS(reader->info.events.length) ||
		    reader->status.notes->len >= OP_MAX_NOTES)
			return false;

		struct op_note note = { events, g_strdup(text), flaw };

		g_array_append_val(reader->status.notes, note);
	}
	return true;
}

static bool read_remarks(op_run_reader *reader)
{
	struct op_cursor columns[2];

	return op_block_unpack(&reader->block, columns, G_N_ELEMENTS(columns)) &&
	       read_losses(reader, &columns[0]) && read_notes(reader, &columns[1]);
}

static bool read_content(op_run_reader *reader, uint64_t offset)
{
	switch (reader->block.type) {
	case OP_BLOCK_DESCRIPTION:
		return read_description(reader);
	case OP_BLOCK_NAMES:
		return read_names(reader);
	case OP_BLOCK_CGROUPS:
		return read_cgroups(reader);
	case OP_BLOCK_COMMS:
		return read_comms(reader);
	case OP_BLOCK_CHUNK:
		g_array_append_val(reader->chunk_offsets, offset);
		return true;
	case OP_BLOCK_REMARKS:
		return read_remarks(reader);
	case OP_BLOCK_MARKS:
		g_array_append_val(reader->mark_offsets, offset);
		return true;
	case OP_BLOCK_END:
		reader->ended = true;
		return true;
	default:
		return true;
	}
}

static void take_block(op_run_reader *reader, uint64_t offset)
{
	uint64_t sequence = reader->block.sequence;

	if (reader->ended || sequence != reader->next_sequence)
		note_damage(reader, DAMAGE_SEQUENCE);
	/* A repeated block must not count twice. */
	if (reader->ended || sequence < reader->next_sequence)
		return;
	if (sequence > reader->next_sequence && reader->mark_offsets->len)
		g_array_append_vals(reader->mark_offsets, &(uint64_t){ GAP }, 1);
	reader->next_sequence = sequence + 1;
	if (!read_content(reader, offset))
		reject_content(reader);
}

static bool skim_chunk(op_run_reader *reader, uint64_t offset)
{
	struct op_block_reader *block = &reader->block;

	return reader->depth == OP_RUN_SKIMMED && op_block_peek(block, offset) &&
	       block->type == OP_BLOCK_CHUNK && block->sequence == reader->next_sequence &&
	       block->version <= OP_FORMAT_VERSION;
}

/* Reads the first intact block at or after *@offset. */
static bool find_block(op_run_reader *reader, uint64_t *offset)
{
	if (*offset == reader->block.file_size)
		return false;
	if (skim_chunk(reader, *offset))
		return true;

	enum op_block_state state = op_block_read(&reader->block, *offset);

	if (state == OP_BLOCK_INTACT)
		return true;

	bool found = op_block_search(&reader->block, offset);

	if (found || state == OP_BLOCK_DAMAGED || reader->ended)
		note_damage(reader, DAMAGE_BYTES);
	return found;
}

static bool measure(op_run_reader *reader, struct op_run_extent *extent, GError **error)
{
	/*
	 * The lock comes first: once it is gone, the size is final. The other way round, a writer
	 * that finished in between would leave us with an old size and no end block.
	 */
	bool live = op_run_file_is_live(reader->fd);
	struct stat file;

	if (fstat(reader->fd, &file))
		return op_fail_errno(error, "cannot examine %s", reader->shown_name);
	if (!extent->known)
		*extent = (struct op_run_extent){ true, live, file.st_ino, file.st_size };
	if (file.st_ino != extent->inode || (uint64_t)file.st_size < extent->size)
		return op_fail(error, OP_ERROR_BUSY,
			       "%s was replaced while it was being read; try again",
			       reader->shown_name);
	return true;
}

static bool scan(op_run_reader *reader, const struct op_run_extent *extent, GError **error)
{
	op_block_reader_init(&reader->block, reader->fd, extent->size);
	for (uint64_t offset = 0; find_block(reader, &offset); offset = reader->block.end) {
		if (reader->block.version > OP_FORMAT_VERSION)
			return op_fail(error, OP_ERROR_UNSUPPORTED,
				       "%s has format version %u, but this opmux reads up to "
				       "version %d; use a newer opmux",
				       reader->shown_name, reader->block.version,
				       OP_FORMAT_VERSION);
		take_block(reader, offset);
		if (reader->described && reader->depth >= OP_RUN_DESCRIBED)
			return true;
	}
	if (!reader->described)
		return op_fail(error, OP_ERROR_INPUT,
			       "%s is damaged or is no opmux recording; record it again",
			       reader->shown_name);
	if (!reader->ended && !extent->live)
		note_damage(reader, DAMAGE_NO_END);
	op_names_sort(&reader->names);
	return true;
}

static void clear_note(void *note)
{
	g_free(((struct op_note *)note)->text);
}

op_run_reader *op_run_reader_open(int session_fd, const char *name, struct op_run_extent *extent,
				  enum op_run_depth depth, GError **error)
{
	g_autoptr(op_run_reader) reader = g_new0(op_run_reader, 1);

	reader->depth = depth;
	reader->shown_name = op_printable(name);
	reader->status.complete = true;
	reader->status.notes = g_array_new(false, false, sizeof(struct op_note));
	g_array_set_clear_func(reader->status.notes, clear_note);
	reader->chunk_offsets = g_array_new(false, false, sizeof(uint64_t));
	reader->mark_offsets = g_array_new(false, false, sizeof(uint64_t));
	reader->marks = g_array_new(false, false, sizeof(struct op_mark));
	op_names_init(&reader->names);
	op_chunk_decoder_init(&reader->decoder);
	reader->fd = op_run_file_open(session_fd, name, error);
	if (reader->fd < 0 || !measure(reader, extent, error) || !scan(reader, extent, error))
		return NULL;
	return g_steal_pointer(&reader);
}

op_run_reader *op_run_reader_within(int session_fd, const char *name, struct op_run_extent *extent,
				    GError **error)
{
	return op_run_reader_open(session_fd, name, extent, OP_RUN_CHECKED, error);
}

op_run_reader *op_run_reader_new(int session_fd, const char *name, GError **error)
{
	return op_run_reader_within(session_fd, name, &(struct op_run_extent){ 0 }, error);
}

void op_run_reader_free(op_run_reader *reader)
{
	if (!reader)
		return;
	op_close(&reader->fd);
	g_free(reader->shown_name);
	op_block_reader_clear(&reader->block);
	g_array_unref(reader->status.notes);
	g_array_unref(reader->chunk_offsets);
	g_array_unref(reader->mark_offsets);
	g_array_unref(reader->marks);
	op_names_clear(&reader->names);
	op_chunk_decoder_clear(&reader->decoder);
	g_free(reader);
}

const struct op_run_info *op_run_reader_info(const op_run_reader *reader)
{
	return &reader->info;
}

const struct op_run_status *op_run_reader_status(const op_run_reader *reader)
{
	return &reader->status;
}

const struct op_image *op_run_reader_image(const op_run_reader *reader, uint32_t id)
{
	return op_names_image(&reader->names, id);
}

const struct op_symbol *op_run_reader_symbol(const op_run_reader *reader,
					     const struct op_location *location)
{
	return op_names_symbol(&reader->names, location);
}

const struct op_symbol *op_run_reader_any_symbol(const op_run_reader *reader, uint32_t image)
{
	return op_names_any_symbol(&reader->names, image);
}

GList *op_run_reader_images(const op_run_reader *reader)
{
	return op_names_images(&reader->names);
}

const char *op_run_reader_cgroup(const op_run_reader *reader, uint32_t number)
{
	return g_hash_table_lookup(reader->names.cgroups, GUINT_TO_POINTER(number));
}

bool op_run_reader_has_cgroups(const op_run_reader *reader)
{
	return g_hash_table_size(reader->names.cgroups);
}

struct op_comms op_run_reader_comms(const op_run_reader *reader, uint32_t number)
{
	const struct op_comms *comms =
		g_hash_table_lookup(reader->names.comms, GUINT_TO_POINTER(number));

	return comms ? *comms : (struct op_comms){ "", "" };
}

static bool check_slices(op_run_reader *reader, const struct op_chunk *chunk)
{
	for (uint32_t i = 0; i < chunk->nr_slices; i++) {
		const struct op_stored_slice *slice = &chunk->slices[i];

		if (slice->lane >= OP_MAX_LANES)
			return reject(reader, DAMAGE_LANE);
		if (MAX(slice->end, slice->ns) >= OP_END_OF_TIME)
			return reject(reader, DAMAGE_TIME);
	}
	return true;
}

/* Format 1 has no gauges, only each event's cost of a trap. The rest is as was usual in it. */
static void price_format_1(op_run_reader *reader)
{
	GArray *slices = reader->decoder.slices;

	for (guint i = 0; i < slices->len; i++) {
		struct op_stored_slice *slice = &g_array_index(slices, struct op_stored_slice, i);
		const struct op_reading *reading = slice->readings;
		double ns = 0;

		op_for_each_bit(index, slice->active) {
			const struct op_event *event = &reader->info.events.at[index];

			ns += (double)reading++->count * (double)event->trap_ns /
			      (event->kind == OP_EVENT_WATCH ? 1 : (double)event->count);
		}
		slice->gauges.traps_ns = (uint64_t)fmin(ns, (double)MIN(slice->ns, OP_END_OF_TIME));
		slice->gauges.between_sets_ns = slice->ns / 50;
		slice->gauges.trap_doubt_ns = slice->gauges.traps_ns / 10 * 3;
	}
}

static bool read_slices(op_run_reader *reader, size_t index)
{
	uint64_t offset = g_array_index(reader->chunk_offsets, uint64_t, index);
	struct op_cursor columns[OP_NR_SLICE_COLUMNS];

	if (op_block_read(&reader->block, offset) != OP_BLOCK_INTACT)
		return reject(reader, DAMAGE_BYTES);
	if (op_block_unpack(&reader->block, columns, OP_NR_SLICE_COLUMNS) &&
	    op_chunk_decode_slices(&reader->decoder, columns, reader->info.events.length))
		return check_slices(reader, &reader->decoder.chunk);
	return reject_content(reader);
}

static bool read_samples(op_run_reader *reader)
{
	struct op_cursor columns[OP_NR_CHUNK_COLUMNS];

	return op_block_unpack(&reader->block, columns, OP_NR_CHUNK_COLUMNS) &&
	       op_chunk_decode_samples(&reader->decoder, columns);
}

const struct op_chunk *op_run_reader_next(op_run_reader *reader, bool with_samples)
{
	while (reader->next_chunk < reader->chunk_offsets->len) {
		if (!read_slices(reader, reader->next_chunk++))
			continue;
		if (reader->block.version == 1)
			price_format_1(reader);
		/* The slices stay, since a pass without samples has seen them. */
		if (with_samples && !read_samples(reader)) {
			note_damage(reader, DAMAGE_CONTENT);
			op_chunk_drop_samples(&reader->decoder);
		}
		return &reader->decoder.chunk;
	}
	return NULL;
}

/* Widens @span by the slices of a chunk. Returns whether any earlier chunk ends about as soon. */
static bool probe(op_run_reader *reader, size_t index, struct op_stretch *span)
{
	const struct op_chunk *chunk = &reader->decoder.chunk;

	if (!read_slices(reader, index))
		return false;
	for (uint32_t i = 0; i < chunk->nr_slices; i++) {
		span->start = MIN(span->start, op_wall_time(&reader->info, chunk->slices[i].start));
		span->end = MAX(span->end, op_wall_time(&reader->info, chunk->slices[i].end));
	}
	/* A lone slice may be the head of one that was too large for a chunk. */
	return chunk->nr_slices > 1;
}

void op_run_reader_skip_to(op_run_reader *reader, uint64_t wall_time)
{
	size_t high = wall_time > reader->info.wall_start ? reader->chunk_offsets->len : 0;

	while (reader->first_chunk < high) {
		size_t middle = (reader->first_chunk + high) / 2;
		struct op_stretch span = { 0 };

		if (probe(reader, middle, &span) && span.end + MAX_STRAGGLE_NS <= wall_time)
			reader->first_chunk = middle + 1;
		else
			high = middle;
	}
	op_run_reader_rewind(reader);
}

struct op_stretch op_run_reader_span(op_run_reader *reader)
{
	struct op_stretch span = { UINT64_MAX, 0 };
	size_t low = 0, high = reader->chunk_offsets->len;

	while (low < high && !op_stretch_ns(span))
		probe(reader, low++, &span);
	while (low < high) {
		struct op_stretch last = { UINT64_MAX, 0 };
		bool is_in_order = probe(reader, --high, &last);

		span = (struct op_stretch){ MIN(span.start, last.start), MAX(span.end, last.end) };
		if (is_in_order && last.end + MAX_STRAGGLE_NS <= span.end)
			break;
	}
	return span;
}

static bool check_marks(op_run_reader *reader, const GArray *marks)
{
	for (guint i = 0; i < marks->len; i++)
		if (g_array_index(marks, struct op_mark, i).time >= OP_END_OF_TIME)
			return reject(reader, DAMAGE_TIME);
	return true;
}

static bool read_marks(op_run_reader *reader, uint64_t offset)
{
	struct op_cursor columns[OP_NR_MARKS_COLUMNS];

	if (op_block_read(&reader->block, offset) == OP_BLOCK_INTACT &&
	    op_block_unpack(&reader->block, columns, OP_NR_MARKS_COLUMNS) &&
	    op_marks_decode(columns, reader->marks))
		return check_marks(reader, reader->marks);
	return reject_content(reader);
}

const GArray *op_run_reader_next_marks(op_run_reader *reader)
{
	GArray *marks = reader->marks;

	if (reader->next_marks == reader->mark_offsets->len)
		return NULL;

	uint64_t offset = g_array_index(reader->mark_offsets, uint64_t, reader->next_marks++);
	struct op_mark loss = {
		.kind = OP_MARK_LOSS,
		.time = marks->len ? g_array_index(marks, struct op_mark, marks->len - 1).time : 0,
	};

	g_array_set_size(marks, 0);
	if (offset == GAP || !read_marks(reader, offset))
		g_array_append_val(g_array_set_size(marks, 0), loss);
	return marks;
}

void op_run_reader_rewind(op_run_reader *reader)
{
	reader->next_marks = 0;
	reader->next_chunk = reader->first_chunk;
}
