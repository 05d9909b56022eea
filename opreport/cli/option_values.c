// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/option_values.h"

#include "libop/base/time_text.h"
#include "libop/metrics/metric.h"
#include "opreport/compare/sides.h"

static bool parse_percent(const char *text, double most, double *percent)
{
	char *end;

	*percent = g_ascii_strtod(text, &end);
	return end != text && (!*end || g_str_equal(end, "%")) && *percent >= 0 && *percent <= most;
}

bool option_set_threshold(double *threshold, const char *text, GError **error)
{
	return parse_percent(text, 100, threshold) ||
	       op_fail(error, OP_ERROR_INPUT,
		       "bad threshold \"%s\"; give a percentage from 0 to 100", text);
}

bool option_set_fail_over(double *percent, const char *text, GError **error)
{
	return parse_percent(text, G_MAXDOUBLE, percent) ||
	       op_fail(error, OP_ERROR_INPUT,
		       "bad --fail-over \"%s\"; give a percentage of 0 or more", text);
}

bool option_set_max_series(unsigned int *max_series, const char *text, GError **error)
{
	uint64_t number;

	if (!op_parse_u64(text, &number) || !number)
		return op_fail(error, OP_ERROR_INPUT,
			       "bad --max-series \"%s\"; give a number above 0", text);
	*max_series = MIN(number, UINT_MAX);
	return true;
}

bool option_set_step(uint64_t *step_ns, const char *text, GError **error)
{
	*step_ns = 0;
	if (!text || g_str_equal(text, "auto"))
		return true;
	if (!op_parse_duration(text, step_ns) || !*step_ns || *step_ns % OP_NS_PER_US)
		return op_fail(
			error, OP_ERROR_INPUT,
			"bad --timeline step \"%s\"; give whole microseconds or more, as in 100ms, 5s or 1h, or auto",
			text);
	return true;
}

bool option_set_demangling(enum demangling *demangling, const char *text, GError **error)
{
	static const char *const styles[] = {
		[DEMANGLE_NORMAL] = "normal",
		[DEMANGLE_NONE] = "none",
		[DEMANGLE_SMART] = "smart",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
		if (!g_ascii_strcasecmp(text, styles[i])) {
			*demangling = i;
			return true;
		}
	}
	return op_fail(error, OP_ERROR_INPUT,
		       "unknown demangling style \"%s\"; use none, normal or smart", text);
}

bool option_add_dir(GPtrArray **dirs, const char *path, GError **error)
{
	if (!*path)
		return op_fail(error, OP_ERROR_INPUT, "--session-dir is empty; give a path");
	dirs_add(dirs, path);
	return true;
}

bool option_set_path(char **path, const char *option, const char *text, GError **error)
{
	if (!*text)
		return op_fail(error, OP_ERROR_INPUT, "%s is empty; give a path", option);
	if (*path && !g_str_equal(*path, text))
		return op_fail(error, OP_ERROR_INPUT, "%s is given twice; choose one", option);
	if (!*path)
		*path = g_strdup(text);
	return true;
}

bool option_add_metric(char **metrics, const char *text, GError **error)
{
	g_autofree char *before = *metrics;

	*metrics = g_strconcat(before ?: "", before ? OP_METRIC_SEPARATOR : "", text, NULL);
	return *text || op_fail(error, OP_ERROR_INPUT, "--metric is empty; write NAME=EXPRESSION");
}

struct keyword {
	const char *name;
	unsigned int value;
};

static const struct keyword merge_words[] = {
	{ "cpu", OP_MERGE_CPU },
	{ "lib", OP_MERGE_LIBRARY },
	{ "tid", OP_MERGE_TID },
	{ "tgid", OP_MERGE_TGID },
	{ "unitmask", OP_MERGE_UNIT_MASK },
	{ "all", UINT_MAX },
	{ NULL },
};

static const struct keyword sort_words[] = {
	{ "sample", SORT_SAMPLE },
	{ "image", SORT_IMAGE },
	{ "app-name", SORT_APPLICATION },
	{ "symbol", SORT_SYMBOL },
	{ "debug", SORT_LOCATION },
	{ "vma", SORT_ADDRESS },
	{ NULL },
};

static const struct keyword group_words[] = {
	{ "process", BY_PROCESS },
	{ "thread", BY_THREAD },
	{ "cpu", BY_CPU },
	{ "cgroup", BY_CGROUP },
	{ NULL },
};

static const struct keyword *find_keyword(const struct keyword *words, const char *option,
					  const char *text, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (; words->name; words++) {
		if (!g_ascii_strcasecmp(text, words->name))
			return words;
		g_string_append_printf(known, "%s%s", known->len ? ", " : "", words->name);
	}
	op_fail(error, OP_ERROR_INPUT, "unknown %s value \"%s\"; use %s", option, text, known->str);
	return NULL;
}

bool option_set_group_by(unsigned int *by, const char *text, GError **error)
{
	const struct keyword *word = find_keyword(group_words, "--by", text, error);

	if (!word)
		return false;
	if (*by && *by != word->value)
		return op_fail(error, OP_ERROR_INPUT, "--by is given twice; choose one");
	*by = word->value;
	return true;
}

bool option_add_merges(unsigned int *merge, const char *list, GError **error)
{
	g_auto(GStrv) values = op_split_values(list);

	for (char **value = values; *value; value++) {
		const struct keyword *word = find_keyword(merge_words, "--merge", *value, error);

		if (!word)
			return false;
		*merge |= word->value;
	}
	return true;
}

static void add_sort_key(struct row_order *order, unsigned int key)
{
	for (unsigned int i = 0; i < order->nr_keys; i++)
		if (order->keys[i] == key)
			return;
	order->keys[order->nr_keys++] = key;
}

bool option_add_sort_keys(struct row_order *order, const char *list, GError **error)
{
	g_auto(GStrv) values = op_split_values(list);

	for (char **value = values; *value; value++) {
		const struct keyword *word = find_keyword(sort_words, "--sort", *value, NULL);

		if (!word && order->event)
			return op_fail(
				error, OP_ERROR_INPUT,
				"--sort takes one event, but \"%s\" and \"%s\" are no other keys; choose one",
				order->event, *value);
		if (!word)
			order->event = g_intern_string(*value);
		add_sort_key(order, word ? word->value : SORT_SAMPLE);
	}
	return true;
}
