// SPDX-License-Identifier: GPL-2.0-or-later
/* Evaluates a metric with each operand in turn at either end of its interval. */
#include "libop/metrics/metric.h"

#include <math.h>

/* A part of the expression. */
struct term {
	double centre;
	double moved[OP_MAX_EVENTS][2]; /* with one operand at its low end, and at its high end */
	bool open;			/* those do not bound it */
	bool may_be_negative;
};

static struct op_metric_value spread(const struct term *term, unsigned int nr_operands)
{
	double below = 0, above = 0;

	for (unsigned int i = 0; i < nr_operands; i++) {
		const double *ends = term->moved[i];

		below = hypot(below, fmax(term->centre - fmin(ends[0], ends[1]), 0));
		above = hypot(above, fmax(fmax(ends[0], ends[1]) - term->centre, 0));
	}
	if (term->open)
		below = above = INFINITY;
	return (struct op_metric_value){
		.known = true,
		.estimate = term->centre + 0.0, /* never -0 */
		.low = fmax(term->centre - below, term->may_be_negative ? -INFINITY : 0),
		.high = term->centre + above,
	};
}

static bool may_be_zero(const struct term *term, unsigned int nr_operands)
{
	struct op_metric_value value = spread(term, nr_operands);

	/* Subtracting a distance from where it was measured need not give exactly 0. */
	return fmin(value.high, -value.low) >= -1e-12 * fabs(value.estimate);
}

static bool is_unsure_zero(const struct term *term, unsigned int nr_operands)
{
	struct op_metric_value value = spread(term, nr_operands);

	return value.estimate == 0 && value.low < value.high;
}

static double apply(enum op_step_kind kind, double a, double b)
{
	switch (kind) {
	case OP_STEP_ADD:
		return a + b;
	case OP_STEP_SUBTRACT:
		return a - b;
	case OP_STEP_MULTIPLY:
		return a * b;
	default:
		return a / b;
	}
}

static void combine(struct term *a, const struct term *b, enum op_step_kind kind,
		    unsigned int nr_operands)
{
	if (kind == OP_STEP_DIVIDE)
		a->open |= may_be_zero(b, nr_operands);
	/* Moving one factor at a time would never move this product. */
	if (kind == OP_STEP_MULTIPLY)
		a->open |= is_unsure_zero(a, nr_operands) && is_unsure_zero(b, nr_operands);
	a->open |= b->open;
	a->may_be_negative |= b->may_be_negative || kind == OP_STEP_SUBTRACT;
	a->centre = apply(kind, a->centre, b->centre);
	for (unsigned int i = 0; i < nr_operands; i++)
		for (int end = 0; end < 2; end++)
			a->moved[i][end] = apply(kind, a->moved[i][end], b->moved[i][end]);
}

static void load(struct term *term, const struct op_step *step, const struct op_figure *figures,
		 unsigned int nr_operands)
{
	const struct op_figure *figure = &figures[step->operand];

	term->centre = step->kind == OP_STEP_NUMBER ? step->number : figure->estimate;
	term->open = term->may_be_negative = false;
	for (unsigned int i = 0; i < nr_operands; i++)
		term->moved[i][0] = term->moved[i][1] = term->centre;
	if (step->kind == OP_STEP_OPERAND) {
		term->moved[step->operand][0] = figure->low;
		term->moved[step->operand][1] = figure->high;
	}
}

struct op_metric_value op_metric_evaluate(const op_metric *metric, const struct op_figure *figures)
{
	g_autofree struct term *stack = g_new0(struct term, metric->steps->len / 2 + 1);
	struct op_metric_value value = { .known = false };
	unsigned int depth = 0;
	bool exact = true;

	for (unsigned int i = 0; i < metric->nr_operands; i++) {
		if (!figures[i].measured)
			return value;
		exact &= figures[i].exact;
	}
	for (unsigned int i = 0; i < metric->steps->len; i++) {
		const struct op_step *step = &g_array_index(metric->steps, struct op_step, i);

		if (step->kind == OP_STEP_NUMBER || step->kind == OP_STEP_OPERAND) {
			load(&stack[depth++], step, figures, metric->nr_operands);
			continue;
		}
		depth--;
		combine(&stack[depth - 1], &stack[depth], step->kind, metric->nr_operands);
		if (!isfinite(stack[depth - 1].centre))
			return value;
	}
	value = spread(stack, metric->nr_operands);
	value.exact = exact;
	return value;
}
