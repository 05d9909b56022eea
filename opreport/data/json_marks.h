/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Raw marks in JSON. There may be millions, so they are printed without making objects of them. */
#pragma once

#include "libop/capture/legend.h"
#include "opreport/model/table.h"

#include <stdio.h>

/* The member "marks", which is not its object's first. */
void json_put_marks(FILE *out, const table *t, const op_legend *legend);
