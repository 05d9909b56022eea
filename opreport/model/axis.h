/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A text table has one row of columns: of events, or of one event's CPUs, processes or threads. */
#pragma once

#include "opreport/model/table.h"

/* Gives @t a column for each part, if its samples are in several. Fails if more than one varies. */
bool table_choose_axis(table *t, GError **error);

/* Such as "cpu:0". */
char *axis_label(enum op_axis axis, const struct op_part *part);
