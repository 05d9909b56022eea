// SPDX-License-Identifier: GPL-2.0-or-later
/* Evaluates a metric with each operand in turn at either end of its interval. */
#include "libop/metrics/metric.h"

#include <math.h>

enum end {
	LOW,
	HIGH
};

struct operands {
	unsigned int length;
	const struct op_figure *figures;
	const struct op_error_shape *shapes[OP_MAX_EVENTS];
	double seconds;
};

/* A part of the expression. */
struct term {
	double centre;
	double moved[OP_MAX_EVENTS][2]; /* with one operand at its low end, and at its high end */
	bool open;			/* those do not bound it */
	bool may_be_negative;
};

/* Each operand's way there has the sign of the end that leads there. */
static double margin(const struct term *term, const struct operands *operands, enum end end)
{
	double margins[OP_MAX_EVENTS], way = end == HIGH ? 1 : -1;

	for (unsigned int i = 0; i < operands->length; i++) {
		double by_low = way * (term->moved[i][LOW] - term->centre);
		double by_high = way * (term->moved[i][HIGH] - term->centre);

		margins[i] = by_high > by_low ? fmax(by_high, 0) : -fmax(by_low, 0);
	}
	return term->open ? INFINITY
			  : op_combine_margins(margins, operands->shapes, operands->length);
}

static struct op_metric_value spread(const struct term *term, const struct operands *operands)
{
	return (struct op_metric_value){
		.known = true,
		.estimate = term->centre + 0.0, /* never -0 */
		.low = fmax(term->centre - margin(term, operands, LOW),
			    term->may_be_negative ? -INFINITY : 0),
		.high = term->centre + margin(term, operands, HIGH),
	};
}

static bool may_be_zero(struct op_metric_value value)
{
	/* Subtracting a distance from where it was measured need not give exactly 0. */
	return fmin(value.high, -value.low) >= -1e-12 * fabs(value.estimate);
}

static bool is_unsure_zero(struct op_metric_value value)
{
	return value.estimate == 0 && value.low < value.high;
}

double op_step_apply(enum op_step_kind kind, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (kind) {
	case OP_STEP_ADD:
		return a + b;
	case OP_STEP_SUBTRACT:
		return a - b;
	case OP_STEP_MULTIPLY:
		return a * b;
	case OP_STEP_DIVIDE:
		return b ? a / b : NAN;
	case OP_STEP_RATIO:
		return b ? a / b : 0;
	case OP_STEP_MIN:
		return fmin(a, b);
	case OP_STEP_MAX:
		return fmax(a, b);
	case OP_STEP_LESS:
		return a < b;
	case OP_STEP_MORE:
		return a > b;
	case OP_STEP_AND:
		return a && b;
	case OP_STEP_OR:
		return a || b;
	default:
		return !a != !b;
	}
}

/*
 * No operand alone may move the lesser value past the greater, although all together could. So the
 * result moves as far as the less sure of those that can win.
 */
static void take_extreme(struct term *a, const struct term *b, enum op_step_kind kind,
			 const struct operands *operands)
{
	struct op_metric_value x = spread(a, operands), y = spread(b, operands);
	double centre = op_step_apply(kind, a->centre, b->centre);
	bool overlap = x.low <= y.high && y.low <= x.high;
	bool may_be_negative = kind == OP_STEP_MAX ? a->may_be_negative && b->may_be_negative
						   : a->may_be_negative || b->may_be_negative;

	if (overlap ? y.high - y.low > x.high - x.low : centre == b->centre)
		*a = *b;
	for (unsigned int i = 0; i < operands->length; i++)
		for (enum end end = LOW; end <= HIGH; end++)
			a->moved[i][end] += centre - a->centre;
	a->centre = centre;
	a->may_be_negative = may_be_negative;
}

static void combine(struct term *a, const struct term *b, enum op_step_kind kind,
		    const struct operands *operands)
{
	if (kind == OP_STEP_DIVIDE || kind == OP_STEP_RATIO) {
		struct op_metric_value divisor = spread(b, operands);

		a->open |= may_be_zero(divisor) && divisor.low < divisor.high;
	}
	/* Moving one factor at a time would never move this product. */
	if (kind == OP_STEP_MULTIPLY && !a->centre && !b->centre)
		a->open |=
			is_unsure_zero(spread(a, operands)) && is_unsure_zero(spread(b, operands));
	a->open |= b->open;
	a->may_be_negative |= b->may_be_negative || kind == OP_STEP_SUBTRACT;
	a->centre = op_step_apply(kind, a->centre, b->centre);
	for (unsigned int i = 0; i < operands->length; i++)
		for (enum end end = LOW; end <= HIGH; end++)
			a->moved[i][end] = op_step_apply(kind, a->moved[i][end], b->moved[i][end]);
}

/* Of three terms: one value, the condition, and the other value. */
static void choose(struct term *terms, const struct operands *operands)
{
	const struct term *condition = &terms[1], *other = &terms[2];
	struct term chosen = condition->centre ? terms[0] : *other;

	for (unsigned int i = 0; i < operands->length; i++)
		for (enum end end = LOW; end <= HIGH; end++)
			chosen.moved[i][end] =
				(condition->moved[i][end] ? terms : other)->moved[i][end];
	if (isnan(condition->centre))
		chosen.centre = NAN;
	chosen.open |= condition->open;
	chosen.may_be_negative = terms[0].may_be_negative || other->may_be_negative;
	terms[0] = chosen;
}

static void load(struct term *term, const struct op_step *step, const struct operands *operands)
{
	const struct op_figure *figure =
		step->kind == OP_STEP_OPERAND ? &operands->figures[step->operand] : NULL;

	if (step->kind == OP_STEP_NUMBER)
		term->centre = step->number;
	else if (step->kind == OP_STEP_SECONDS)
		term->centre = operands->seconds;
	else
		term->centre = figure && figure->measured ? figure->estimate : NAN;
	term->open = figure && figure->open_ended && !figure->estimate;
	term->may_be_negative = term->centre < 0;
	for (unsigned int i = 0; i < operands->length; i++)
		term->moved[i][LOW] = term->moved[i][HIGH] = term->centre;
	if (figure) {
		term->moved[step->operand][LOW] = figure->low;
		term->moved[step->operand][HIGH] = figure->high;
	}
}

/* Returns the new top of the stack. */
static struct term *run_step(struct term *top, const struct op_step *step,
			     const struct operands *operands)
{
	if (step->kind < OP_STEP_MIN) {
		load(top + 1, step, operands);
		return top + 1;
	}
	if (step->kind == OP_STEP_IF) {
		choose(top - 2, operands);
		return top - 2;
	}
	if (step->kind == OP_STEP_MIN || step->kind == OP_STEP_MAX)
		take_extreme(top - 1, top, step->kind, operands);
	else
		combine(top - 1, top, step->kind, operands);
	return top - 1;
}

struct op_metric_value op_metric_evaluate(const op_metric *metric, const struct op_figure *figures,
					  double seconds)
{
	g_autofree struct term *stack = g_new0(struct term, metric->height + 1);
	struct operands operands = { metric->nr_operands, figures, .seconds = seconds };
	struct term *top = stack;
	bool exact = true;

	for (unsigned int i = 0; i < metric->nr_operands; i++) {
		operands.shapes[i] = &figures[i].shape;
		exact &= figures[i].exact;
	}
	for (unsigned int i = 0; i < metric->steps->len; i++)
		top = run_step(top, &g_array_index(metric->steps, struct op_step, i), &operands);
	if (!isfinite(top->centre))
		return (struct op_metric_value){ .known = false };

	struct op_metric_value value = spread(top, &operands);

	value.exact = exact;
	return value;
}
