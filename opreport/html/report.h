/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report that a page carries, which page/report.d.ts describes. Each of these adds its part. */
#pragma once

#include "opreport/data/json_values.h"
#include "opreport/format/format.h"

void html_add_summary(json_t *report, const table *t, const struct report_style *style);
void html_add_functions(json_t *report, const table *t, const struct report_style *style);
void html_add_time(json_t *report, const table *t);
