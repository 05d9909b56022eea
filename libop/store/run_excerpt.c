// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/run_excerpt.h"

#include "libop/store/block.h"
#include "libop/store/chunk.h"
#include "libop/store/run_file.h"
#include "libop/store/run_reader.h"

#include <sys/stat.h>
#include <unistd.h>

struct excerpt {
	const struct op_run_info *info;
	struct op_stretch window;
	struct op_block_reader block;
	struct op_chunk_decoder decoder;
	GByteArray *copy;
	uint32_t nr_blocks;
	bool has_chunks;
};

static void append(struct excerpt *self, GByteArray *block)
{
	op_block_seal(block, self->nr_blocks++);
	g_byte_array_append(self->copy, block->data, block->len);
}

static bool chunk_meets_window(struct excerpt *self)
{
	const struct op_chunk *chunk = &self->decoder.chunk;
	uint64_t to_wall = self->info->wall_start - self->info->start;
	struct op_cursor columns[OP_NR_SLICE_COLUMNS];

	/* One that cannot be read is kept, so that reports on the copy tell of it. */
	if (!op_block_unpack(&self->block, columns, OP_NR_SLICE_COLUMNS) ||
	    !op_chunk_decode_slices(&self->decoder, columns, self->info->events.length))
		return true;
	for (uint32_t i = 0; i < chunk->nr_slices; i++)
		if (chunk->slices[i].end + to_wall > self->window.start &&
		    chunk->slices[i].start + to_wall < self->window.end)
			return true;
	return false;
}

static bool take_block(struct excerpt *self, uint64_t offset)
{
	unsigned int type = self->block.type;

	if (type == OP_BLOCK_END || type == OP_BLOCK_MARKS ||
	    (type == OP_BLOCK_CHUNK && !chunk_meets_window(self)))
		return true;

	g_autoptr(GByteArray) block =
		g_byte_array_set_size(g_byte_array_new(), self->block.end - offset);

	if (pread(self->block.fd, block->data, block->len, (off_t)offset) != (ssize_t)block->len)
		return false;
	append(self, block);
	self->has_chunks |= type == OP_BLOCK_CHUNK;
	return true;
}

/* Returns false at damage. */
static bool take_blocks(struct excerpt *self, int fd, uint64_t size)
{
	g_autoptr(GByteArray) end = op_block_pack(NULL, OP_BLOCK_END, NULL, 0);
	enum op_block_state state;
	uint64_t offset = 0;

	op_block_reader_init(&self->block, fd, size);
	op_chunk_decoder_init(&self->decoder);
	while ((state = op_block_read(&self->block, offset)) == OP_BLOCK_INTACT &&
	       take_block(self, offset))
		offset = self->block.end;
	op_chunk_decoder_clear(&self->decoder);
	op_block_reader_clear(&self->block);
	append(self, end);
	return state == OP_BLOCK_TORN;
}

bool op_run_excerpt(int from_session, const char *name, struct op_stretch window, int to_session,
		    GError **error)
{
	op_autoclose int from = op_run_file_open(from_session, name, error), to = -1;
	g_autoptr(op_run_reader) reader =
		from < 0 ? NULL : op_run_reader_new(from_session, name, error);
	g_autoptr(GByteArray) copy = g_byte_array_new();
	struct excerpt self = { .window = window, .copy = copy };
	struct stat file;

	if (!reader)
		return false;
	self.info = op_run_reader_info(reader);
	if (fstat(from, &file) < 0 || !take_blocks(&self, from, file.st_size))
		return op_fail(error, OP_ERROR_INPUT,
			       "%s is damaged; copy the whole session instead", name);
	if (!self.has_chunks)
		return true;
	to = op_run_file_create(to_session, copy, error);
	return to >= 0;
}
