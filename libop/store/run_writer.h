/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Appends to a run's file. Additions wait in memory until a flush. */
#pragma once

#include "libop/model/mark.h"
#include "libop/model/sample.h"
#include "libop/store/retention.h"

typedef struct op_run_writer op_run_writer;

/* Starts the next run of the session open as @session_fd. Readers see it as live until freed. */
op_run_writer *op_run_writer_new(int session_fd, const struct op_run_info *info, GError **error);

/* The same for a rolling recording: @retention, unless it is NULL, makes room for each write. */
op_run_writer *op_run_writer_new_rolling(int session_fd, const struct op_run_info *info,
					 op_retention *retention, GError **error);
void op_run_writer_free(op_run_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_run_writer, op_run_writer_free)

/* Adding an image again replaces its description. */
void op_run_writer_add_image(op_run_writer *writer, const struct op_image *image);
void op_run_writer_add_symbol(op_run_writer *writer, const struct op_symbol *symbol);
void op_run_writer_add_cgroup(op_run_writer *writer, uint32_t number, const char *path);
void op_run_writer_add_comms(op_run_writer *writer, uint32_t number, struct op_comms comms);
void op_run_writer_add_loss(op_run_writer *writer, const struct op_loss *loss);
void op_run_writer_add_note(op_run_writer *writer, const struct op_note *note);
void op_run_writer_add_mark(op_run_writer *writer, const struct op_mark *mark);

/* A lane's slices come in order, each with the samples taken during it, in order. */
void op_run_writer_add_slice(op_run_writer *writer, const struct op_slice *slice,
			     const struct op_resolved_sample *samples, size_t nr_samples);

/* Whether so much is waiting that it should be flushed now. */
bool op_run_writer_is_full(const op_run_writer *writer);

/* Names go to the file before the samples that need them. */
bool op_run_writer_flush(op_run_writer *writer, GError **error);

/* Flushes, and marks the run as complete. */
bool op_run_writer_finish(op_run_writer *writer, GError **error);

/*
 * Finishes a segment of a rolling recording, and begins the next. That gets the names which the
 * first had for the samples in @waiting, an array of struct op_resolved_sample.
 */
bool op_run_writer_continue(op_run_writer *writer, const struct op_run_info *info,
			    const GArray *waiting, GError **error);

uint64_t op_run_writer_size(const op_run_writer *writer);
