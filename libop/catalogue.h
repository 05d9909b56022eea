/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that a machine has. Each source is read when it is first needed. */
#pragma once

#include "libop/event.h"

typedef struct op_catalogue op_catalogue;

/* @root is "" for this machine; tests name a directory that holds a fake sys/ and proc/. */
struct op_catalogue *op_catalogue_new(const char *root);
void op_catalogue_free(struct op_catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_catalogue, op_catalogue_free)

bool op_catalogue_has_pmu(struct op_catalogue *catalogue);
