/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The members of a JSON report that are about time. */
#pragma once

#include "opreport/model/table.h"

#include <stdio.h>

/* Does nothing if the profile has no window. */
void json_put_window(FILE *out, const op_profile *profile);
void json_put_timeline(FILE *out, const table *t);
