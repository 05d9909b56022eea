/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/capture turns what an outside recorder saw of a hardware adapter into marks on a run's
 * clock. file.h reads the writes, decode.h makes signals of them, sync.h finds the run's syncs
 * among those, and clock.h fits one clock to the other. legend.h and names.h give the marks their
 * names.
 *
 * Start at op_capture_marks().
 */
#pragma once

#include "libop/capture/legend.h"
#include "libop/model/mark.h"

typedef struct op_capture op_capture;

/* CSV of time, address and value, or QEMU's trace log. @legend may be NULL, and must outlive it. */
op_capture *op_capture_read(const char *path, const op_legend *legend, GError **error);
void op_capture_free(op_capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_capture, op_capture_free)

/*
 * The marks of the run that was recorded with --marks=@adapter and has these @known syncs and
 * names, as a new array of struct op_mark in order of time. Their names live as long as @capture.
 * Appends new sentences to @warnings. Fails if the capture holds none of that run's syncs.
 */
GArray *op_capture_marks(op_capture *capture, const char *adapter, const GArray *known,
			 GPtrArray *warnings, GError **error);
