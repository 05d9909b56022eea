/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/metrics does arithmetic on events, with intervals. parse.c turns a definition into steps,
 * value.c runs those on figures, and list.c keeps the metrics of a report.
 *
 * Start at op_metric_parse(). docs/metrics.md has the syntax and the method.
 */
#pragma once

#include "libop/estimate/estimate.h"
#include "libop/model/event.h"

/* Between the definitions of a list. */
#define OP_METRIC_SEPARATOR ";"

enum op_step_kind {
	OP_STEP_NUMBER,
	OP_STEP_OPERAND,
	OP_STEP_ADD = '+',
	OP_STEP_SUBTRACT = '-',
	OP_STEP_MULTIPLY = '*',
	OP_STEP_DIVIDE = '/',
};

struct op_step {
	enum op_step_kind kind;
	double number;
	unsigned int operand;
};

typedef struct op_metric {
	char *name, *expression; /* printable */
	bool built_in;
	unsigned int nr_operands;
	unsigned int operands[OP_MAX_EVENTS]; /* distinct places among the events */
	GArray *steps;			      /* of struct op_step, in postfix order */
} op_metric;

/* The events that a metric may name. Those with a NULL name are passed over. */
struct op_metric_events {
	const struct op_event *at;
	unsigned int length;
};

/* Low and high bound a 95% interval; either is infinite if the interval is open on that side. */
struct op_metric_value {
	bool known; /* if not, show "n/a" or null */
	bool exact;
	double estimate, low, high;
};

/* Parses NAME=EXPRESSION. An event that is not among @events fails with OP_ERROR_UNSUPPORTED. */
op_metric *op_metric_parse(const char *definition, struct op_metric_events events, GError **error);
void op_metric_free(op_metric *metric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_metric, op_metric_free)

/* @figures lines up with the metric's operands. */
struct op_metric_value op_metric_evaluate(const op_metric *metric, const struct op_figure *figures);

/* An array that owns its metrics. */
GPtrArray *op_metrics_new(void);

/* The one called @name, in any letter case; or NULL. */
const op_metric *op_metrics_find(const GPtrArray *metrics, const char *name);

/* Appends the metrics of @definitions, which may be NULL. A name may be used once. */
bool op_metrics_add(GPtrArray *metrics, const char *definitions, struct op_metric_events events,
		    GError **error);

/* Appends the built-in metrics whose operands @events has in one mode, and whose names are free. */
void op_metrics_add_built_in(GPtrArray *metrics, struct op_metric_events events);
