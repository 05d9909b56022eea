/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the session directories of a merged profile have in common, found before any is added. */
#pragma once

#include "libop/base/error.h"
#include "libop/profile/spec.h"

typedef struct op_merger op_merger;

/* Adds to @warnings what is left out or doubtful. Fails if the directories share no event. */
op_merger *op_merger_new(const GPtrArray *sessions, op_profile_spec *selection, GPtrArray *warnings,
			 GError **error);
void op_merger_free(op_merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_merger, op_merger_free)

bool op_merger_shares(const op_merger *merger, const struct op_event *event);
