// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns NAME=EXPRESSION into steps, by recursive descent. */
#include "libop/metrics/metric.h"
#include "libop/model/event.h"

#include <math.h>
#include <string.h>

#define MAX_LENGTH 1000
#define MAX_DEPTH 32
#define WORD_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.:"
#define OPERAND_UNKNOWN (-1)
#define OPERAND_AMBIGUOUS (-2)

static const char *generic_name(const char *name, uint64_t unit_mask)
{
	const struct op_event_alias *alias = op_event_alias_find(name);

	return alias && (!unit_mask || unit_mask == alias->unit_mask) ? alias->generic : name;
}

static bool has_name(const struct op_event *event, const char *name, bool by_alias)
{
	if (!by_alias)
		return !g_ascii_strcasecmp(event->name, name);
	return !event->unit_mask_name &&
	       !g_ascii_strcasecmp(generic_name(event->name, event->unit_mask),
				   generic_name(name, 0));
}

static bool has_qualifier(const struct op_event *event, const char *word)
{
	uint64_t mask;

	if (!g_ascii_strcasecmp(word, "u"))
		return !event->kernel;
	if (!g_ascii_strcasecmp(word, "k"))
		return !event->user;
	if (!g_ascii_strcasecmp(word, "uk"))
		return event->user && event->kernel;
	if (op_parse_u64(word, &mask))
		return event->unit_mask == mask;
	return event->unit_mask_name && !g_ascii_strcasecmp(word, event->unit_mask_name);
}

static bool matches(const struct op_event *event, char **words, bool by_alias)
{
	if (!event->name || !*words || !has_name(event, *words, by_alias))
		return false;
	while (*++words)
		if (!has_qualifier(event, *words))
			return false;
	return true;
}

static bool count_alike(const struct op_event *a, const struct op_event *b)
{
	return a->kernel == b->kernel && a->user == b->user &&
	       (a->name != b->name ||
		(a->unit_mask == b->unit_mask && a->unit_mask_name == b->unit_mask_name));
}

static int search(struct op_metric_events events, char **words, bool by_alias)
{
	int found = OPERAND_UNKNOWN;

	for (unsigned int i = 0; i < events.length; i++) {
		if (!matches(&events.at[i], words, by_alias))
			continue;
		if (found < 0)
			found = (int)i;
		else if (!count_alike(&events.at[found], &events.at[i]))
			return OPERAND_AMBIGUOUS;
	}
	return found;
}

/* The place among @events of NAME[:u][:k][:UNITMASK], or OPERAND_UNKNOWN or OPERAND_AMBIGUOUS. */
static int find_operand(struct op_metric_events events, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ":", -1);
	int found = search(events, words, false);

	return found == OPERAND_UNKNOWN ? search(events, words, true) : found;
}

struct parser {
	const char *text, *next;
	struct op_metric_events events;
	op_metric *metric;
	unsigned int depth;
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

static bool emit(struct parser *self, struct op_step step)
{
	g_array_append_val(self->metric->steps, step);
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

/* The operand called @name, which took @length characters to write. */
static bool take_operand(struct parser *self, const char *name, size_t length)
{
	int event = find_operand(self->events, name);
	op_metric *metric = self->metric;
	unsigned int operand = 0;

	if (event == OPERAND_UNKNOWN)
		return fail_unknown(self, name);
	if (event == OPERAND_AMBIGUOUS)
		return fail(self, "several events have this name; add :u, :k, :uk or :UNITMASK");
	while (operand < metric->nr_operands && metric->operands[operand] != (unsigned int)event)
		operand++;
	if (operand == OP_MAX_EVENTS)
		return fail(self, "too many events; use at most " G_STRINGIFY(OP_MAX_EVENTS));
	if (operand == metric->nr_operands)
		metric->operands[metric->nr_operands++] = event;
	self->next += length;
	return emit(self, (struct op_step){ .kind = OP_STEP_OPERAND, .operand = operand });
}

/* A sign may be part of a name, so the longest name that is an event's wins. */
static bool parse_name(struct parser *self)
{
	g_autofree char *whole = g_strndup(self->next, strspn(self->next, WORD_CHARACTERS "+-"));

	for (size_t length = strlen(whole); length; length--) {
		if (whole[length] && !strchr("+-", whole[length]))
			continue;

		g_autofree char *name = g_strndup(whole, length);

		if (find_operand(self->events, name) != OPERAND_UNKNOWN)
			return take_operand(self, name, length);
	}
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

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it. */
static bool parse_sum(struct parser *self);
static bool parse_factor(struct parser *self);

static bool parse_nested(struct parser *self)
{
	if (*self->next++ == '-')
		return emit(self, (struct op_step){ .kind = OP_STEP_NUMBER }) &&
		       parse_factor(self) &&
		       emit(self, (struct op_step){ .kind = OP_STEP_SUBTRACT });
	if (!parse_sum(self))
		return false;
	if (peek(self) != ')')
		return fail(self, "a parenthesis is still open; put ) or an operator here");
	self->next++;
	return true;
}

static bool parse_factor(struct parser *self)
{
	char first = peek(self);

	if (first == '(' || first == '-') {
		if (++self->depth > MAX_DEPTH)
			return fail(self, "nested too deeply; use at most " G_STRINGIFY(
						  MAX_DEPTH) " levels");

		bool parsed = parse_nested(self);

		self->depth--;
		return parsed;
	}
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

static bool parse_chain(struct parser *self, const char *operators,
			bool (*parse_part)(struct parser *))
{
	if (!parse_part(self))
		return false;
	while (peek(self) && strchr(operators, *self->next)) {
		struct op_step step = { .kind = (enum op_step_kind)self->next[0] };

		self->next++;
		if (!parse_part(self))
			return false;
		emit(self, step);
	}
	return true;
}

static bool parse_product(struct parser *self)
{
	return parse_chain(self, "*/", parse_factor);
}

static bool parse_sum(struct parser *self)
{
	return parse_chain(self, "+-", parse_product);
}
/* NOLINTEND(misc-no-recursion) */

static bool parse_definition(struct parser *self)
{
	size_t length = strcspn(self->next, " =");

	if (!length)
		return fail(self, "it has no name; write NAME=EXPRESSION");
	self->metric->name = g_strndup(self->next, length);
	self->next += length;
	if (peek(self) != '=')
		return fail(self, "= is missing; write NAME=EXPRESSION, with no space in NAME");
	self->next++;
	self->metric->expression = g_strstrip(g_strdup(self->next));
	return parse_sum(self) &&
	       (!peek(self) || fail(self, "unexpected text; put + - * or / here, or remove it"));
}

op_metric *op_metric_parse(const char *definition, struct op_metric_events events, GError **error)
{
	g_autofree char *spaced = g_strdelimit(g_strdup(definition), "\t\r\n", ' ');
	g_autofree char *text = op_printable(g_strstrip(spaced));
	g_autoptr(op_metric) metric = g_new0(op_metric, 1);
	struct parser parser = { text, text, events, metric, 0, error };

	metric->steps = g_array_new(false, false, sizeof(struct op_step));
	if (strlen(text) > MAX_LENGTH) {
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
			    "bad metric '%.20s...' at position %d: it is too long; shorten it",
			    text, MAX_LENGTH + 1);
		return NULL;
	}
	return parse_definition(&parser) ? g_steal_pointer(&metric) : NULL;
}

void op_metric_free(op_metric *metric)
{
	g_array_unref(metric->steps);
	g_free(metric->expression);
	g_free(metric->name);
	g_free(metric);
}
