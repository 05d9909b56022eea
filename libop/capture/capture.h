/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an outside recorder saw of a hardware adapter, turned into marks on a run's clock. */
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
