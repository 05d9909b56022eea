/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When each phase ran, by thread and nesting, in a size that does not grow with the activities. */
#pragma once

#include "libop/base/stretch.h"
#include "opreport/data/json_values.h"
#include "opreport/model/table.h"

/* Adds the lanes along @axis, which is not empty. See ReportTimeline in page/report.d.ts. */
void html_add_lanes(json_t *timeline, const table *t, struct op_stretch axis);
