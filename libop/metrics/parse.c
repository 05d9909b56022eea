// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns NAME=EXPRESSION into steps, by recursive descent. */
#include "libop/metrics/metric.h"
#include "libop/metrics/operands.h"

#include <math.h>
#include <string.h>

#define MAX_LENGTH 1000
#define MAX_STEPS 20000 /* with those of the metrics that it names */
#define MAX_DEPTH 32
#define WORD_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.:"

struct parser {
	const char *text, *next;
	struct op_metric_events events;
	op_metric *metric;
	unsigned int depth;
	bool is_formula;
	GError **error;
};

static bool fail_with(const struct parser *self, enum op_error_code code, const char *problem)
{
	return op_fail(self->error, code, "bad metric '%s' at position %ld: %s", self->text,
		       g_utf8_pointer_to_offset(self->text, self->next) + 1, problem);
}

static bool fail(const struct parser *self, const char *problem)
{
	return fail_with(self, OP_ERROR_INPUT, problem);
}

static char peek(struct parser *self)
{
	self->next += strspn(self->next, " ");
	return *self->next;
}

static struct op_step *step_at(const struct parser *self, unsigned int index)
{
	return &g_array_index(self->metric->steps, struct op_step, index);
}

/* Until the end, an operand is a place among the events. */
static bool emit(struct parser *self, struct op_step step)
{
	g_array_append_val(self->metric->steps, step);
	return self->metric->steps->len <= MAX_STEPS || fail(self, "it is too long; shorten it");
}

/* Numbers are worked out at once, so that a constant condition is a single step. */
static bool emit_operator(struct parser *self, enum op_step_kind kind)
{
	GArray *steps = self->metric->steps;
	struct op_step *a = step_at(self, steps->len - 2), *b = step_at(self, steps->len - 1);

	if (a->kind != OP_STEP_NUMBER || b->kind != OP_STEP_NUMBER)
		return emit(self, (struct op_step){ .kind = kind });
	a->number = op_step_apply(kind, a->number, b->number);
	g_array_set_size(steps, steps->len - 1);
	return true;
}

static bool fail_unknown(const struct parser *self, const char *name)
{
	g_autoptr(GString) problem = g_string_new(NULL);

	g_string_printf(problem, "'%s' is not among the events; record it too, or use one of",
			name);
	for (unsigned int i = 0; i < self->events.length; i++)
		if (self->events.at[i].name)
			g_string_append_printf(problem, " %s", self->events.at[i].name);
	return fail_with(self, OP_ERROR_UNSUPPORTED, problem->str);
}

static int find_operand(const struct parser *self, const char *name)
{
	return (self->is_formula ? op_operand_find_strictly : op_operand_find)(self->events, name);
}

static const op_metric *find_formula(const struct parser *self, const char *name)
{
	return self->events.formulas ? op_metrics_find(self->events.formulas, name) : NULL;
}

static bool emit_formula(struct parser *self, const op_metric *formula)
{
	for (unsigned int i = 0; i < formula->steps->len; i++) {
		struct op_step step = g_array_index(formula->steps, struct op_step, i);

		step.operand = formula->operands[step.operand];
		if (!emit(self, step))
			return false;
	}
	return true;
}

/* The event or formula called @name, which took @length characters to write. */
static bool take_operand(struct parser *self, const char *name, size_t length)
{
	int event = find_operand(self, name);
	const op_metric *formula = find_formula(self, name);

	if (event == OP_OPERAND_UNKNOWN && !formula && !self->is_formula)
		return fail_unknown(self, name);
	if (event == OP_OPERAND_AMBIGUOUS)
		return fail(self, "several events have this name; add :u, :k, :uk or :UNITMASK");
	self->next += length;
	if (event >= 0)
		return emit(self, (struct op_step){ .kind = OP_STEP_OPERAND, .operand = event });
	if (formula)
		return emit_formula(self, formula);
	return emit(self,
		    (struct op_step){ .kind = OP_STEP_MISSING, .missing = g_intern_string(name) });
}

/* Takes @word if it comes next, as a whole word. */
static bool take_word(struct parser *self, const char *word)
{
	size_t length = strlen(word);

	if (!peek(self) || strspn(self->next, WORD_CHARACTERS) != length ||
	    g_ascii_strncasecmp(self->next, word, length))
		return false;
	self->next += length;
	return true;
}

/* A sign may be part of a name, so the longest name that is an event's wins. */
static bool parse_name(struct parser *self)
{
	g_autofree char *whole = g_strndup(self->next, strspn(self->next, WORD_CHARACTERS "+-"));

	for (size_t length = strlen(whole); length; length--) {
		if (whole[length] && !strchr("+-", whole[length]))
			continue;

		g_autofree char *name = g_strndup(whole, length);

		if (find_operand(self, name) != OP_OPERAND_UNKNOWN || find_formula(self, name))
			return take_operand(self, name, length);
	}
	if (take_word(self, "duration_time"))
		return emit(self, (struct op_step){ .kind = OP_STEP_SECONDS });
	*strchrnul(whole, '+') = '\0';
	return fail_unknown(self, whole);
}

static bool parse_quoted_name(struct parser *self, char closer)
{
	const char *end = strchr(self->next + 1, closer);

	if (!end)
		return fail(self, "this name never ends; close its brace or quote");

	g_autofree char *name = g_strndup(self->next + 1, end - self->next - 1);

	return take_operand(self, g_strstrip(name), end + 1 - self->next);
}

static bool parse_number(struct parser *self)
{
	char *end;
	double number = g_ascii_strtod(self->next, &end);

	if (!isfinite(number) || strspn(end, WORD_CHARACTERS))
		return fail(self, "bad number; write it like 1000, 0.5 or 1e9");
	self->next = end;
	return emit(self, (struct op_step){ .kind = OP_STEP_NUMBER, .number = number });
}

static bool take_sign(struct parser *self, char sign, const char *problem)
{
	if (peek(self) != sign)
		return fail(self, problem);
	self->next++;
	return true;
}

/* Takes a function's name, if one comes next. */
static enum op_step_kind take_function(struct parser *self)
{
	static const char *const names[] = {
		[OP_STEP_MIN] = "min", [OP_STEP_MAX] = "max", [OP_STEP_RATIO] = "d_ratio"
	};
	const char *start = self->next;

	for (enum op_step_kind kind = OP_STEP_MIN; kind <= OP_STEP_RATIO; kind++) {
		if (take_word(self, names[kind]) && peek(self) == '(')
			return kind;
		self->next = start;
	}
	return OP_STEP_NUMBER;
}

/* The branch that a constant rules out is dropped, and so needs no events. */
static bool emit_choice(struct parser *self, unsigned int start, unsigned int condition,
			unsigned int other)
{
	GArray *steps = self->metric->steps;

	if (other != condition + 1 || step_at(self, condition)->kind != OP_STEP_NUMBER)
		return emit(self, (struct op_step){ .kind = OP_STEP_IF });
	if (step_at(self, condition)->number)
		g_array_set_size(steps, condition);
	else
		g_array_remove_range(steps, start, other - start);
	return true;
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it. */
static bool parse_expression(struct parser *self);
static bool parse_factor(struct parser *self);

static bool parse_deeper(struct parser *self, bool (*parse)(struct parser *))
{
	if (self->depth == MAX_DEPTH)
		return fail(self,
			    "nested too deeply; use at most " G_STRINGIFY(MAX_DEPTH) " levels");
	self->depth++;

	bool parsed = parse(self);

	self->depth--;
	return parsed;
}

static bool parse_nested(struct parser *self)
{
	enum op_step_kind function = take_function(self);

	if (*self->next++ == '-')
		return emit(self, (struct op_step){ .kind = OP_STEP_NUMBER }) &&
		       parse_factor(self) && emit_operator(self, OP_STEP_SUBTRACT);
	if (!parse_expression(self))
		return false;
	if (function && !(take_sign(self, ',', "it takes two values; put a comma here") &&
			  parse_expression(self) && emit_operator(self, function)))
		return false;
	return take_sign(self, ')', "a parenthesis is still open; put ) or an operator here");
}

static bool parse_factor(struct parser *self)
{
	char first = peek(self);
	struct parser ahead = *self;

	if (first == '(' || first == '-' || take_function(&ahead))
		return parse_deeper(self, parse_nested);
	if (first == '{')
		return parse_quoted_name(self, '}');
	if (first == '"' || first == '\'')
		return parse_quoted_name(self, first);
	if (g_ascii_isdigit(first) || first == '.')
		return parse_number(self);
	if (g_ascii_isalpha(first) || first == '_')
		return parse_name(self);
	return fail(self, "an operand is missing; put an event, a number or ( here");
}

/* As in perf, from the loosest to the tightest. */
static const char *const operators[] = { "|", "^", "&", "<>", "+-", "*/" };

static bool parse_chain(struct parser *self, size_t level)
{
	if (level == G_N_ELEMENTS(operators))
		return parse_factor(self);
	if (!parse_chain(self, level + 1))
		return false;
	while (peek(self) && strchr(operators[level], *self->next)) {
		enum op_step_kind kind = (enum op_step_kind) * self->next++;

		if (!parse_chain(self, level + 1) || !emit_operator(self, kind))
			return false;
	}
	return true;
}

static bool parse_expression(struct parser *self)
{
	const GArray *steps = self->metric->steps;
	unsigned int start = steps->len;

	if (!parse_chain(self, 0))
		return false;
	if (!take_word(self, "if"))
		return true;

	unsigned int condition = steps->len;

	if (!parse_chain(self, 0))
		return false;
	if (!take_word(self, "else"))
		return fail(self, "else is missing; write A if CONDITION else B");

	unsigned int other = steps->len;

	return parse_deeper(self, parse_expression) && emit_choice(self, start, condition, other);
}
/* NOLINTEND(misc-no-recursion) */

static bool number_operand(struct parser *self, struct op_step *step)
{
	op_metric *metric = self->metric;
	unsigned int event = step->operand;

	step->operand = 0;
	while (step->operand < metric->nr_operands && metric->operands[step->operand] != event)
		step->operand++;
	if (step->operand == OP_MAX_EVENTS)
		return fail(self, "too many events; use at most " G_STRINGIFY(OP_MAX_EVENTS));
	if (step->operand == metric->nr_operands)
		metric->operands[metric->nr_operands++] = event;
	metric->is_of_totals |= self->events.at[event].kind == OP_EVENT_DEVICE;
	return true;
}

static bool survey_steps(struct parser *self)
{
	op_metric *metric = self->metric;
	unsigned int height = 0;

	for (unsigned int i = 0; i < metric->steps->len; i++) {
		struct op_step *step = step_at(self, i);

		if (step->kind != OP_STEP_OPERAND)
			step->operand = 0;
		else if (!number_operand(self, step))
			return false;
		metric->is_of_totals |= step->kind == OP_STEP_SECONDS;
		height += step->kind < OP_STEP_MIN ? 1 : step->kind < OP_STEP_IF ? -1 : -2;
		metric->height = MAX(metric->height, height);
	}
	return true;
}

static bool parse_definition(struct parser *self)
{
	size_t length = strcspn(self->next, " =");

	if (!length)
		return fail(self, "it has no name; write NAME=EXPRESSION");
	self->metric->name = g_strndup(self->next, length);
	self->next += length;
	if (!take_sign(self, '=', "= is missing; write NAME=EXPRESSION, with no space in NAME"))
		return false;
	self->metric->expression = g_strstrip(g_strdup(self->next));
	return parse_expression(self) &&
	       (!peek(self) || fail(self, "unexpected text; put + - * or / here, or remove it")) &&
	       survey_steps(self);
}

static op_metric *parse(const char *definition, struct op_metric_events events, bool is_formula,
			GError **error)
{
	g_autofree char *spaced = g_strdelimit(g_strdup(definition), "\t\r\n", ' ');
	g_autofree char *text = op_printable(g_strstrip(spaced));
	g_autoptr(op_metric) metric = g_new0(op_metric, 1);
	struct parser parser = { text, text, events, metric, 0, is_formula, error };

	metric->steps = g_array_new(false, false, sizeof(struct op_step));
	if (!is_formula && strlen(text) > MAX_LENGTH) {
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
			    "bad metric '%.20s...' at position %d: it is too long; shorten it",
			    text, MAX_LENGTH + 1);
		return NULL;
	}
	return parse_definition(&parser) ? g_steal_pointer(&metric) : NULL;
}

op_metric *op_metric_parse(const char *definition, struct op_metric_events events, GError **error)
{
	return parse(definition, events, false, error);
}

op_metric *op_metric_from_formula(const struct op_formula *formula, struct op_metric_events events,
				  GError **error)
{
	g_autofree char *definition = g_strconcat(formula->name, "=", formula->expression, NULL);
	op_metric *metric = parse(definition, events, true, error);

	if (metric)
		metric->formula = *formula;
	return metric;
}

const char *op_metric_missing_event(const op_metric *metric)
{
	for (unsigned int i = 0; i < metric->steps->len; i++)
		if (g_array_index(metric->steps, struct op_step, i).missing)
			return g_array_index(metric->steps, struct op_step, i).missing;
	return NULL;
}

void op_metric_free(op_metric *metric)
{
	g_array_unref(metric->steps);
	g_free(metric->expression);
	g_free(metric->name);
	g_free(metric);
}
