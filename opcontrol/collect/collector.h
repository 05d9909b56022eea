/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns an engine's records into a run: puts samples in slices, and names addresses. processes.c
 * follows each process's mappings, so that an address becomes an offset in an image (images.c).
 * image_names.c writes the names of the sampled offsets into the run, which therefore outlives the
 * binaries. Start at collector_add().
 */
#pragma once

#include "libop/model/mark.h"
#include "libop/model/run.h"
#include "libop/store/retention.h"

struct collector_progress {
	uint64_t samples, lost, bytes; /* of the current run, with all its segments */
};

typedef struct collector collector;

/* Call before any thread starts: it forks the helper that reads binaries. */
collector *collector_new(GError **error);
void collector_free(collector *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(collector, collector_free)

/* Before the first run: the file that names the kernel, or "none". Without it, kallsyms does. */
void collector_use_vmlinux(collector *self, const char *vmlinux);

/* Before the first run: store the cgroups of tasks, which must be those of this machine. */
void collector_follow_cgroups(collector *self);

/* Before any thread starts: unwind the samples that come with a copy of their stack. */
bool collector_unwind_stacks(collector *self, GError **error);

/* Before a run: make it a rolling one. @retention must last until it ends. */
void collector_roll(collector *self, op_retention *retention);

/* What is known of processes and binaries carries over from one run to the next. */
bool collector_begin_run(collector *self, int session_fd, const struct op_run_info *info,
			 GError **error);
bool collector_end_run(collector *self, GError **error);

/*
 * Records come in time order, but for the odd sample that is a few microseconds late. A sample
 * waits for the next slice of its lane. Writes by itself once a second of record time.
 */
bool collector_add(collector *self, const struct op_record *record, GError **error);
bool collector_add_all(collector *self, const GPtrArray *records, GError **error);

/* Marks need only be in order within each thread. */
bool collector_add_mark(collector *self, const struct op_mark *mark, GError **error);

/* Makes every finished slice readable, with its names. */
bool collector_flush(collector *self, GError **error);

/* A rolling run wants a cut whenever this says so. No record is lost by it. */
bool collector_segment_is_full(const collector *self);
bool collector_next_segment(collector *self, GError **error);

/* Notes @why in the run, which will end without the mark of a complete one. */
void collector_cut_short(collector *self, const char *why);

struct collector_progress collector_progress(const collector *self);
