// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a list of metric definitions. */
#include "libop/metrics/metric.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static const struct op_event events[] = {
	{ .name = "cycles", .kernel = true, .user = true },
	{ .name = "cycles", .user = true },
	{ .name = "instructions", .kernel = true, .user = true },
	{ .name = "page-faults", .kernel = true, .user = true },
	{ .name = "msr/tsc/", .kernel = true, .user = true },
	{ .name = "L2_RQSTS", .unit_mask = 0x3f, .unit_mask_name = "miss", .user = true },
	{ .name = NULL },
};

static const struct op_figure figures[G_N_ELEMENTS(events)] = {
	{ .measured = true, .samples = 400, .estimate = 1e9, .low = 9e8, .high = 1.1e9 },
	{ .measured = true, .samples = 1, .estimate = 100, .low = 2.5, .high = 557 },
	{ .measured = true, .exact = true, .estimate = 1e19, .low = 1e19, .high = 1e19 },
	{ .measured = true, .estimate = 0, .low = 0, .high = 300 },
	{ .measured = true, .exact = true },
	{ .measured = false },
};

static void evaluate(const op_metric *metric)
{
	struct op_figure operands[OP_MAX_EVENTS];

	for (unsigned int i = 0; i < metric->nr_operands; i++)
		operands[i] = figures[metric->operands[i]];

	struct op_metric_value value = op_metric_evaluate(metric, operands, 1);

	g_assert(!value.known || isfinite(value.estimate));
	g_assert(!value.known || (value.low <= value.estimate && value.estimate <= value.high));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *definitions = g_strndup((const char *)data, size);
	g_autoptr(GPtrArray) metrics = op_metrics_new();
	struct op_metric_events list = { .at = events, .length = G_N_ELEMENTS(events) };
	GError *error = NULL;

	fuzz_outcome(op_metrics_add(metrics, definitions, list, &error), &error);
	for (guint i = 0; i < metrics->len; i++)
		evaluate(metrics->pdata[i]);
	return 0;
}
