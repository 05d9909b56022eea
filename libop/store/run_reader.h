/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a run as it was when first opened, one chunk at a time, trusting nothing in it. */
#pragma once

#include "libop/base/stretch.h"
#include "libop/model/sample.h"

/* Valid after a pass over all chunks. */
struct op_run_status {
	bool complete; /* undamaged, and either finished or still being written */
	uint64_t lost[OP_NR_LOSS_CAUSES];
	GArray *notes; /* of struct op_note: the recording's own, and one for each kind of damage */
};

/* How far a run went when it was first read. Starts zeroed. */
struct op_run_extent {
	bool known, live;
	uint64_t inode, size;
};

/* How much is read on opening. */
enum op_run_depth {
	OP_RUN_CHECKED,	  /* every block */
	OP_RUN_SKIMMED,	  /* all but chunks, whose damage is found only if they are asked for */
	OP_RUN_DESCRIBED, /* nothing after the description */
	OP_RUN_DATED,	  /* and of that, perhaps only the times */
};

typedef struct op_run_reader op_run_reader;

/*
 * Reads the description and the names. Fails with OP_ERROR_UNSUPPORTED for a newer format, and
 * with OP_ERROR_INPUT if the file has no intact description. Readers that share an @extent see the
 * same end, however the run grows.
 */
op_run_reader *op_run_reader_open(int session_fd, const char *name, struct op_run_extent *extent,
				  enum op_run_depth depth, GError **error);
op_run_reader *op_run_reader_within(int session_fd, const char *name, struct op_run_extent *extent,
				    GError **error);
op_run_reader *op_run_reader_new(int session_fd, const char *name, GError **error);
void op_run_reader_free(op_run_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_run_reader, op_run_reader_free)

const struct op_run_info *op_run_reader_info(const op_run_reader *reader);
const struct op_run_status *op_run_reader_status(const op_run_reader *reader);

/* Never NULL: an image whose description was lost comes back as unknown, with a problem. */
const struct op_image *op_run_reader_image(const op_run_reader *reader, uint32_t id);
const struct op_symbol *op_run_reader_symbol(const op_run_reader *reader,
					     const struct op_location *location);

/* NULL if the run has no symbol of @image. */
const struct op_symbol *op_run_reader_any_symbol(const op_run_reader *reader, uint32_t image);

/* A new list of the run's images, in order of their ids. */
GList *op_run_reader_images(const op_run_reader *reader);

/* The path of a task's cgroup, or NULL if that is unknown. */
const char *op_run_reader_cgroup(const op_run_reader *reader, uint32_t number);
bool op_run_reader_has_cgroups(const op_run_reader *reader);

struct op_comms op_run_reader_comms(const op_run_reader *reader, uint32_t number);

/*
 * The next intact chunk, valid until the next call, or NULL at the end. Without @with_samples only
 * its slices are decoded. Every pass yields the same slices.
 */
const struct op_chunk *op_run_reader_next(op_run_reader *reader, bool with_samples);

/* Likewise an array of struct op_mark. What is damaged becomes a loss for every thread. */
const GArray *op_run_reader_next_marks(op_run_reader *reader);

void op_run_reader_rewind(op_run_reader *reader);

/* From now on, passes leave out most of the chunks that end before @wall_time. */
void op_run_reader_skip_to(op_run_reader *reader, uint64_t wall_time);

/* From the first slice to the last, by the chunks at either end. Empty if there are none. */
struct op_stretch op_run_reader_span(op_run_reader *reader);
