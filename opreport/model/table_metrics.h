/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of a table's metrics. */
#pragma once

#include "libop/metrics/metric.h"
#include "opreport/model/table.h"

/* For @row, or for the totals if that is NULL. */
struct op_metric_value table_metric(const table *t, const struct table_row *row,
				    const op_metric *metric);
struct op_metric_value bin_metric(const table *t, const struct op_bin *bin,
				  const op_metric *metric);

/* Those of its events, each once. The strings stay the table's. */
GPtrArray *warnings_of_metric(const table *t, const op_metric *metric);
