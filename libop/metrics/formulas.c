// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/metrics/formulas.h"

#include "libop/base/nearest.h"
#include "libop/events/preset.h"
#include "libop/events/spec.h"
#include "libop/metrics/metric.h"

#include <math.h>
#include <string.h>

#define HINT_LEVEL 3
#define MAX_NESTING 32
#define MAX_NAMES_IN_NOTE 6
#define WITHOUT_TOPDOWN "--preset=overview gives IPC and miss rates"

/* What one more metric would make of the choice. */
struct draft {
	op_catalogue *catalogue;
	const op_table *table;
	struct op_event_list events;
	struct op_formula_list formulas;
	GError *unknown_constant;
};

static struct op_formula *find_formula(struct op_formula_list *list, const char *name)
{
	for (unsigned int i = 0; i < list->length; i++)
		if (g_str_equal(list->at[i].name, name))
			return &list->at[i];
	return NULL;
}

static gboolean put_constant(const GMatchInfo *match, GString *out, void *context)
{
	struct draft *draft = context;
	g_autofree char *name = g_match_info_fetch(match, 1);
	double value = op_catalogue_constant(draft->catalogue, name);

	if (isnan(value))
		return !op_fail(
			&draft->unknown_constant, OP_ERROR_UNSUPPORTED,
			"it needs #%s, which this machine does not tell; choose another metric",
			name);
	g_string_append_printf(out, "%.0f", value);
	return false;
}

static bool append(struct draft *draft, const struct op_formula *formula, GError **error)
{
	g_autoptr(GRegex) constant = g_regex_new("#(\\w+)", 0, 0, NULL);
	g_autofree char *expression = g_regex_replace_eval(constant, formula->expression, -1, 0, 0,
							   put_constant, draft, NULL);

	if (draft->unknown_constant) {
		g_propagate_error(error, g_steal_pointer(&draft->unknown_constant));
		return false;
	}
	if (draft->formulas.length == OP_MAX_FORMULAS)
		return op_fail(error, OP_ERROR_FULL,
			       "a run holds at most %d formulas; ask for fewer", OP_MAX_FORMULAS);
	draft->formulas.at[draft->formulas.length++] = (struct op_formula){
		g_intern_string(formula->name),
		g_intern_string(expression),
		g_intern_string(formula->unit),
		g_intern_string(formula->topic),
		formula->is_hint,
		false,
	};
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static bool add_with_uses(struct draft *draft, const struct op_table_metric *metric,
			  unsigned int depth, GError **error)
{
	if (find_formula(&draft->formulas, metric->formula.name))
		return true;
	if (depth == MAX_NESTING)
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "its formula refers to itself; choose another metric");
	for (const char **name = metric->uses; *name; name++) {
		const struct op_table_metric *used = op_table_find_metric(draft->table, *name);

		if (used && !add_with_uses(draft, used, depth + 1, error))
			return false;
	}
	return append(draft, &metric->formula, error);
}

/* A formula writes modes as perf does. */
static char *spec_of(const char *operand)
{
	int length = (int)strcspn(operand, ":");

	if (!operand[length])
		return g_strdup(operand);
	return g_strdup_printf("%.*s:::%s", length, operand,
			       operand[length + 1] == 'k' ? "1:0" : "0:1");
}

static bool add_event(struct draft *draft, const char *operand, GError **error)
{
	const struct op_machine machine = op_catalogue_machine(draft->catalogue);
	g_autofree char *spec = spec_of(operand);

	if (g_str_has_prefix(operand, "uncore."))
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"it needs events from outside the cores, which opmux does not take from the tables; use perf stat -M");
	if (draft->events.length == OP_MAX_EVENTS)
		return op_fail(error, OP_ERROR_FULL,
			       "a run holds at most %d events; record its parts in separate runs",
			       OP_MAX_EVENTS);
	return op_event_list_add(&draft->events, draft->catalogue, spec, error) &&
	       op_event_try(&machine, draft->events.at[draft->events.length - 1], error);
}

/* Only parsing tells which events are needed, as a constant may rule a branch out. */
static bool add_events(struct draft *draft, const char *name, GError **error)
{
	for (;;) {
		g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
		struct op_metric_events events = { .at = draft->events.at,
						   .length = draft->events.length };
		g_autoptr(GPtrArray) metrics =
			op_metrics_of_formulas(&draft->formulas, events, problems);

		if (problems->len)
			return op_fail(error, OP_ERROR_UNSUPPORTED, "%s",
				       (char *)problems->pdata[0]);

		const char *missing = op_metric_missing_event(op_metrics_find(metrics, name));

		if (!missing)
			return true;
		if (!add_event(draft, missing, error))
			return false;
	}
}

/* Changes nothing if it fails. */
static bool take(const struct op_formula_choice *choice, const struct op_table_metric *metric,
		 bool is_listed, GError **error)
{
	g_autofree struct draft *draft = g_new(struct draft, 1);

	*draft = (struct draft){ choice->catalogue, op_catalogue_table(choice->catalogue, NULL),
				 *choice->events, *choice->formulas, NULL };
	if (!add_with_uses(draft, metric, 0, error) ||
	    !add_events(draft, metric->formula.name, error))
		return false;
	find_formula(&draft->formulas, metric->formula.name)->is_listed |= is_listed;
	*choice->events = draft->events;
	*choice->formulas = draft->formulas;
	return true;
}

static bool is_member(const struct op_table_metric *metric, const char *name)
{
	for (const char **group = metric->groups; *group; group++)
		if (!g_ascii_strcasecmp(*group, name))
			return true;
	return !g_ascii_strcasecmp(metric->formula.name, name);
}

static GPtrArray *members_of(const op_table *table, const char *name)
{
	GPtrArray *members = g_ptr_array_new();
	bool is_topdown = !g_ascii_strcasecmp(name, OP_TOPDOWN_PRESET);

	for (unsigned int level = 1; level <= (is_topdown ? HINT_LEVEL : 1); level++)
		for (unsigned int i = 0; i < table->nr_metrics; i++)
			if (is_topdown ? table->metrics[i].level == level
				       : is_member(&table->metrics[i], name))
				g_ptr_array_add(members, &table->metrics[i]);
	return members;
}

bool op_formulas_know(op_catalogue *catalogue, const char *name)
{
	const op_table *table =
		op_catalogue_has_pmu(catalogue) ? op_catalogue_table(catalogue, NULL) : NULL;
	g_autoptr(GPtrArray) members = table ? members_of(table, name) : NULL;

	return members && members->len;
}

static bool fail_unknown(const op_table *table, const char *name, GError **error)
{
	struct op_nearest nearest = op_nearest_to(name);

	if (!g_ascii_strcasecmp(name, OP_TOPDOWN_PRESET))
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"the table of this CPU (%s) has no top-down formulas; " WITHOUT_TOPDOWN
			"%s",
			table->model,
			table->nr_metrics ? ", and 'ophelp --metrics' lists the vendor's metrics"
					  : "");
	for (unsigned int i = 0; i < table->nr_metrics; i++) {
		op_nearest_offer(&nearest, table->metrics[i].formula.name);
		for (const char **group = table->metrics[i].groups; *group; group++)
			op_nearest_offer(&nearest, *group);
	}
	return op_fail(
		error, OP_ERROR_INPUT,
		"this CPU (%s) has no metric or group '%s'; %s'ophelp --metrics' lists them, and NAME=EXPRESSION makes your own",
		table->model, name, op_nearest_question(&nearest));
}

static bool take_members(const struct op_formula_choice *choice, const char *name,
			 const GPtrArray *members, GError **error)
{
	bool is_topdown = !g_ascii_strcasecmp(name, OP_TOPDOWN_PRESET);
	g_autoptr(GString) names = g_string_new(NULL);
	g_autoptr(GError) cause = NULL;
	unsigned int left_out = 0;

	for (unsigned int i = 0; i < members->len; i++) {
		const struct op_table_metric *metric = members->pdata[i];

		if (g_str_equal(metric->formula.topic, "smt") && is_topdown &&
		    !op_catalogue_constant(choice->catalogue, "SMT_on"))
			continue;
		if (take(choice, metric, !is_topdown, cause ? NULL : &cause))
			continue;
		if (is_topdown && metric->level == 1)
			return op_fail(
				error, cause->code,
				"top-down analysis cannot be had here, as %s; " WITHOUT_TOPDOWN,
				cause->message);
		if (left_out++ < MAX_NAMES_IN_NOTE)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       metric->formula.name);
	}
	if (left_out == members->len)
		return op_fail(error, OP_ERROR_UNSUPPORTED, "cannot record %s: %s", name,
			       cause->message);
	if (left_out > MAX_NAMES_IN_NOTE)
		g_string_append_printf(names, " and %u more", left_out - MAX_NAMES_IN_NOTE);
	if (left_out)
		op_warn(choice->notes, "%s leaves out %s (%.*s)", name, names->str,
			(int)strcspn(cause->message, ";"), cause->message);
	return true;
}

bool op_formulas_choose(const struct op_formula_choice *choice, const char *name, GError **error)
{
	if (!op_catalogue_has_pmu(choice->catalogue))
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"the CPU vendor's metrics, such as '%s', need hardware counters, and this machine has no PMU; --preset=os and --metric=NAME=EXPRESSION work here",
			name);

	const op_table *table = op_catalogue_table(choice->catalogue, error);
	g_autoptr(GPtrArray) members = table ? members_of(table, name) : NULL;

	if (!members)
		return false;
	return members->len ? take_members(choice, name, members, error)
			    : fail_unknown(table, name, error);
}
