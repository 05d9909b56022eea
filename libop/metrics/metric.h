/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/metrics does arithmetic on events, with intervals. parse.c turns a definition into steps,
 * with operands.c to say what a name stands for; value.c runs the steps on figures; and list.c
 * keeps the metrics of a report. formulas.h picks metrics from the vendors' tables, and topdown.h
 * judges by them.
 *
 * Start at op_metric_parse(). docs/metrics.md has the syntax and the method.
 */
#pragma once

#include "libop/estimate/estimate.h"
#include "libop/model/run.h"

/* Between the definitions of a list. */
#define OP_METRIC_SEPARATOR ";"

enum op_step_kind {
	OP_STEP_NUMBER,
	OP_STEP_OPERAND,
	OP_STEP_MISSING, /* an event that was not recorded */
	OP_STEP_SECONDS,
	/* These take two values. */
	OP_STEP_MIN,
	OP_STEP_MAX,
	OP_STEP_RATIO, /* 0 if the divisor is */
	OP_STEP_ADD = '+',
	OP_STEP_SUBTRACT = '-',
	OP_STEP_MULTIPLY = '*',
	OP_STEP_DIVIDE = '/',
	OP_STEP_LESS = '<',
	OP_STEP_MORE = '>',
	OP_STEP_AND = '&',
	OP_STEP_OR = '|',
	OP_STEP_EITHER = '^',
	OP_STEP_IF = 128, /* takes three: the first if the second, else the third */
};

struct op_step {
	enum op_step_kind kind;
	unsigned int operand;
	double number;
	const char *missing; /* interned */
};

typedef struct op_metric {
	char *name, *expression; /* printable */
	bool built_in;
	bool is_of_totals; /* it uses the elapsed time, or an event that cannot be sampled */
	struct op_formula formula; /* zeroed, unless it is a vendor's */
	unsigned int nr_operands;
	unsigned int operands[OP_MAX_EVENTS]; /* distinct places among the events */
	GArray *steps;			      /* of struct op_step, in postfix order */
	unsigned int height;		      /* the most values that they hold at once */
} op_metric;

/* What a metric may name. Events with a NULL name are passed over. */
struct op_metric_events {
	const struct op_event *at;
	unsigned int length;
	const GPtrArray *formulas; /* of op_metric, on the same events; or NULL */
	bool lacks_kernel;	   /* a formula may take an event of user mode for one of both */
};

/* Low and high bound a 95% interval; either is infinite if the interval is open on that side. */
struct op_metric_value {
	bool known; /* if not, show "n/a" or null */
	bool exact;
	double estimate, low, high;
};

/* Parses NAME=EXPRESSION. An event that is not among @events fails with OP_ERROR_UNSUPPORTED. */
op_metric *op_metric_parse(const char *definition, struct op_metric_events events, GError **error);

/* Here such an event is a step, which makes the value unknown. */
op_metric *op_metric_from_formula(const struct op_formula *formula, struct op_metric_events events,
				  GError **error);

/* The name of the first such event, or NULL. */
const char *op_metric_missing_event(const op_metric *metric);

void op_metric_free(op_metric *metric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_metric, op_metric_free)

/* A step that takes two values. Dividing by zero gives NAN. */
double op_step_apply(enum op_step_kind kind, double a, double b);

/* @figures lines up with the metric's operands. They took @seconds, or are no totals: then NAN. */
struct op_metric_value op_metric_evaluate(const op_metric *metric, const struct op_figure *figures,
					  double seconds);

/* An array that owns its metrics. */
GPtrArray *op_metrics_new(void);

/* The one called @name, in any letter case; or NULL. */
const op_metric *op_metrics_find(const GPtrArray *metrics, const char *name);

/* Appends the metrics of @definitions, which may be NULL. A name may be used once. */
bool op_metrics_add(GPtrArray *metrics, const char *definitions, struct op_metric_events events,
		    GError **error);

/* A new array of those formulas that can be read. Adds a sentence on each other to @warnings. */
GPtrArray *op_metrics_of_formulas(const struct op_formula_list *formulas,
				  struct op_metric_events events, GPtrArray *warnings);

/*
 * Appends the built-in metrics whose operands @events has in one mode, and whose names are free.
 * @cpu, a model's name or an id, tells the vendor, and so what the generic events mean.
 */
void op_metrics_add_built_in(GPtrArray *metrics, struct op_metric_events events, const char *cpu);
