/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The framing of a run's file: checksummed blocks, each a row of separately compressed columns. */
#pragma once

#include "libop/base/varint.h"

#include <zstd.h>

#define OP_FORMAT_VERSION 2
#define OP_BLOCK_HEADER_SIZE 24
#define OP_MAX_BLOCK_SIZE (64 << 20) /* of the payload, raw or stored */
#define OP_MAX_NOTES 1024	     /* in a run */

enum op_block_type {
	OP_BLOCK_DESCRIPTION = 1,
	OP_BLOCK_NAMES,
	OP_BLOCK_CHUNK,
	OP_BLOCK_REMARKS, /* losses and notes */
	OP_BLOCK_END,
	OP_BLOCK_MARKS,
	OP_BLOCK_CGROUPS,
	OP_BLOCK_COMMS,
};

void op_columns_init(GString **columns, size_t nr_columns);
void op_columns_clear(GString **columns, size_t nr_columns);
size_t op_columns_size(GString *const *columns, size_t nr_columns);

/* Empties @columns into a new block, which must be sealed once its place in the file is known. */
GByteArray *op_block_pack(ZSTD_CCtx *zstd, enum op_block_type type, GString **columns,
			  size_t nr_columns);
void op_block_seal(GByteArray *block, uint32_t sequence);

/* Holds one block of a file at a time. */
struct op_block_reader {
	int fd;
	uint64_t file_size;
	uint64_t search_budget; /* bytes that may still be read for blocks that prove false */
	ZSTD_DCtx *zstd;
	GByteArray *stored, *raw;

	unsigned int version, type;
	uint32_t sequence, raw_size;
	uint64_t end; /* the offset after the block */
};

enum op_block_state {
	OP_BLOCK_INTACT,
	OP_BLOCK_TORN, /* the file ends within it */
	OP_BLOCK_DAMAGED,
};

/* Borrows @fd, and never looks beyond @file_size. */
void op_block_reader_init(struct op_block_reader *reader, int fd, uint64_t file_size);
void op_block_reader_clear(struct op_block_reader *reader);

enum op_block_state op_block_read(struct op_block_reader *reader, uint64_t offset);

/* Reads only the header, unchecked but for another following it. Then nothing can be unpacked. */
bool op_block_peek(struct op_block_reader *reader, uint64_t offset);

/* Reads the first intact block after *@offset, and moves *@offset to it. */
bool op_block_search(struct op_block_reader *reader, uint64_t *offset);

/* Decompresses the first columns of the block. The cursors last until the next call. */
bool op_block_unpack(struct op_block_reader *reader, struct op_cursor *columns, size_t nr_columns);

/* In a stored note, above its events. */
#define OP_NOTE_LACKS (UINT64_C(1) << 32)
#define OP_NOTE_HAS_EXCESS (UINT64_C(1) << 33)
