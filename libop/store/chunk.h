/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The codec of chunks. Each column holds one kind of value, so that each compresses on its own. */
#pragma once

#include "libop/base/pair_index.h"
#include "libop/base/varint.h"
#include "libop/model/sample.h"

/* Together these keep the worst chunk below OP_MAX_BLOCK_SIZE. */
#define OP_CHUNK_MAX_SLICES (1 << 15)
#define OP_CHUNK_MAX_SAMPLES (1 << 17)
#define OP_CHUNK_MAX_FRAMES (1 << 20)

enum op_chunk_column {
	OP_COLUMN_SLICES,
	OP_COLUMN_SLICE_TIMES,
	OP_COLUMN_COUNTS,
	OP_COLUMN_RUNNING,
	OP_NR_SLICE_COLUMNS,

	OP_COLUMN_TABLES = OP_NR_SLICE_COLUMNS,
	OP_COLUMN_TIMES,
	OP_COLUMN_EVENTS,
	OP_COLUMN_PERIODS,
	OP_COLUMN_TASKS,
	OP_COLUMN_CPUS,
	OP_COLUMN_LEAVES_LOW,
	OP_COLUMN_LEAVES_HIGH,
	OP_COLUMN_SHAPES,
	OP_COLUMN_CALLERS,
	OP_NR_CHUNK_COLUMNS,
};

/* Gathers the slices of one chunk. */
struct op_chunk_encoder {
	GArray *slices, *readings, *samples;
	GArray *frames;			/* of indexes into the locations */
	struct op_pair_index tasks;	/* pid and tid, number of the guise */
	struct op_pair_index guises;	/* cgroup and application, comms */
	struct op_pair_index locations; /* image, offset */
};

void op_chunk_encoder_init(struct op_chunk_encoder *encoder);
void op_chunk_encoder_clear(struct op_chunk_encoder *encoder);

/* How many of @samples there is room for. */
size_t op_chunk_encoder_room(const struct op_chunk_encoder *encoder,
			     const struct op_resolved_sample *samples, size_t nr_samples);

/* The samples must fit. Returns how many were left out because their event is not active. */
size_t op_chunk_encoder_add(struct op_chunk_encoder *encoder, const struct op_slice *slice,
			    const struct op_resolved_sample *samples, size_t nr_samples);

/* Moves all that was added into @columns. */
void op_chunk_encode(struct op_chunk_encoder *encoder, GString **columns);

/* Owns the memory of @chunk, and reuses it for the next. */
struct op_chunk_decoder {
	struct op_chunk chunk;
	GArray *slices, *readings, *samples, *frames, *tasks, *locations;
	GPtrArray *latest; /* each task's previous sample */
};

void op_chunk_decoder_init(struct op_chunk_decoder *decoder);
void op_chunk_decoder_clear(struct op_chunk_decoder *decoder);

bool op_chunk_decode_slices(struct op_chunk_decoder *decoder, struct op_cursor *columns,
			    unsigned int nr_events);

/* Follows op_chunk_decode_slices(). If it fails, drop the samples: the slices are still good. */
bool op_chunk_decode_samples(struct op_chunk_decoder *decoder, struct op_cursor *columns);
void op_chunk_drop_samples(struct op_chunk_decoder *decoder);
