// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/compare/sides.h"

#include "libop/base/util.h"

static bool opens(const char *word)
{
	return g_str_equal(word, "{") || g_str_equal(word, "{}");
}

static bool closes(const char *word)
{
	return g_str_equal(word, "}") || g_str_equal(word, "{}");
}

bool words_have_braces(const char *const *words)
{
	for (; words && *words; words++)
		if (opens(*words) || closes(*words))
			return true;
	return false;
}

static bool braces_are_two_groups(const char *const *words)
{
	int depth = 0, nr_groups = 0;

	for (; *words; words++) {
		nr_groups += opens(*words);
		depth += opens(*words);
		if (depth > 1)
			return false;
		depth -= closes(*words);
		if (depth < 0)
			return false;
	}
	return !depth && nr_groups == NR_SIDES;
}

/* Takes the words of the @wanted group, and those outside both. */
static bool parse_group(struct side *side, const char *const *words, int wanted, GError **error)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_new_null_terminated(1, NULL, true);
	g_autoptr(GString) label = g_string_new("{ ");
	bool inside = false;

	for (int group = -1; *words; words++) {
		if (opens(*words) || closes(*words)) {
			group += opens(*words);
			inside = !closes(*words);
		} else if (!inside || group == wanted) {
			g_ptr_array_add(kept, (char *)*words);
			if (inside)
				g_string_append_printf(label, "%s ", *words);
		}
	}
	side->label = op_printable(g_string_append_c(label, '}')->str);
	side->selection = op_profile_spec_parse((const char *const *)kept->pdata, error);
	return side->selection;
}

static bool parse_dir(struct side *side, const char *dir, const char *const *words, GError **error)
{
	side->label = op_printable(dir);
	side->dir = g_strdup(dir);
	side->selection = op_profile_spec_parse(words, error);
	return side->selection;
}

bool sides_parse(struct side sides[NR_SIDES], const char *const *words, GError **error)
{
	if (words_have_braces(words)) {
		if (!braces_are_two_groups(words))
			return op_fail(
				error, OP_ERROR_INPUT,
				"a differential profile takes two groups; write { BEFORE } { AFTER }, with spaces around each brace");
		return parse_group(&sides[BEFORE], words, BEFORE, error) &&
		       parse_group(&sides[AFTER], words, AFTER, error);
	}
	if (!words || !words[BEFORE] || !words[AFTER] || !*words[BEFORE] || !*words[AFTER])
		return op_fail(
			error, OP_ERROR_INPUT,
			"--diff needs two sides; give two session directories, or { BEFORE } { AFTER }");
	return parse_dir(&sides[BEFORE], words[BEFORE], words + NR_SIDES, error) &&
	       parse_dir(&sides[AFTER], words[AFTER], words + NR_SIDES, error);
}

void sides_clear(struct side sides[NR_SIDES])
{
	for (int i = 0; i < NR_SIDES; i++) {
		g_clear_pointer(&sides[i].label, g_free);
		g_clear_pointer(&sides[i].dir, g_free);
		g_clear_pointer(&sides[i].selection, op_profile_spec_free);
	}
}
