// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/compare/sides.h"

#include "libop/base/util.h"
#include "libop/profile/run_walk.h"

#include <sys/stat.h>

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

struct side *sides_find_open(struct side sides[NR_SIDES], const char *const *words)
{
	bool inside = false;
	int group = -1;

	for (; words && *words; words++) {
		group += opens(*words);
		inside = (inside || opens(*words)) && !closes(*words);
	}
	/* sides_parse() refuses a third group. */
	return inside ? &sides[MIN(group, AFTER)] : NULL;
}

static gboolean same_dir(const void *left, const void *right)
{
	struct stat a, b;

	return g_str_equal(left, right) || (!stat(left, &a) && !stat(right, &b) &&
					    a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

void dirs_add(GPtrArray **dirs, const char *path)
{
	if (!*dirs)
		*dirs = g_ptr_array_new_null_terminated(1, g_free, true);
	if (!g_ptr_array_find_with_equal_func(*dirs, path, same_dir, NULL))
		g_ptr_array_add(*dirs, g_strdup(path));
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The same text for the same set, in whatever order and however often its members were given. */
static char *spell_set(GPtrArray *texts)
{
	GString *set = g_string_new(NULL);

	g_ptr_array_sort(texts, compare_texts);
	for (guint i = 0; i < texts->len; i++)
		if (!i || !g_str_equal(texts->pdata[i - 1], texts->pdata[i]))
			g_string_append_printf(set, "%s\n", (char *)texts->pdata[i]);
	return g_string_free(set, false);
}

/* "event:a,b" chooses what "event:a event:b" does. */
static void add_terms(GPtrArray *terms, const char *word)
{
	const char *colon = strchr(word, ':');
	int tag_length = colon ? (int)(colon + 1 - word) : 0;
	g_auto(GStrv) values = op_split_values(word + tag_length);

	for (char **value = values; *value; value++)
		g_ptr_array_add(terms, g_strdup_printf("%.*s%s", tag_length, word, *value));
}

static bool select_words(struct side *side, const char *const *words, GError **error)
{
	g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(g_free);

	for (const char *const *word = words; *word; word++)
		if (!g_str_has_prefix(*word, "session:") &&
		    !g_str_has_prefix(*word, "session-exclude:"))
			add_terms(terms, *word);
	side->filter = spell_set(terms);
	side->selection = op_profile_spec_parse(words, error);
	return side->selection;
}

static bool is_session_dir(const char *word)
{
	g_autofree char *samples = g_build_filename(word, "samples", NULL);

	return *word && g_file_test(samples, G_FILE_TEST_IS_DIR);
}

/* Takes the words of the @wanted group, and those outside both. */
static bool parse_group(struct side *side, const char *const *words, int wanted, GError **error)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_new_null_terminated(1, NULL, true);
	g_autoptr(GString) label = g_string_new("{ ");
	bool inside = false;

	for (guint i = 0; side->dirs && i < side->dirs->len; i++)
		g_string_append_printf(label, "%s ", (char *)side->dirs->pdata[i]);
	for (int group = -1; *words; words++) {
		if (opens(*words) || closes(*words)) {
			group += opens(*words);
			inside = !closes(*words);
		} else if (!inside) {
			g_ptr_array_add(kept, (char *)*words);
		} else if (group == wanted) {
			g_string_append_printf(label, "%s ", *words);
			if (is_session_dir(*words))
				dirs_add(&side->dirs, *words);
			else
				g_ptr_array_add(kept, (char *)*words);
		}
	}
	side->label = op_printable(g_string_append_c(label, '}')->str);
	return select_words(side, (const char *const *)kept->pdata, error);
}

/* A session directory, or else a session's name. */
static bool parse_operand(struct side *side, const char *operand, const char *const *words,
			  GError **error)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_new_null_terminated(1, NULL, true);
	g_autofree char *session =
		g_strconcat(g_str_has_prefix(operand, "session:") ? "" : "session:", operand, NULL);

	side->label = op_printable(operand);
	if (is_session_dir(operand) || strchr(operand, '/'))
		dirs_add(&side->dirs, operand);
	else
		g_ptr_array_add(kept, session);
	for (; words && *words; words++) {
		if (!side->dirs && g_str_has_prefix(*words, "session:"))
			return op_fail(
				error, OP_ERROR_INPUT,
				"%s is no session directory, so session: cannot choose within it; leave that out",
				side->label);
		g_ptr_array_add(kept, (char *)*words);
	}
	return select_words(side, (const char *const *)kept->pdata, error);
}

static bool is_operand(const char *word)
{
	return is_session_dir(word) || !g_regex_match_simple("^(?!session:)[a-z-]+:", word, 0, 0);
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
	if (!words || !words[BEFORE] || !is_operand(words[BEFORE]))
		return parse_operand(&sides[BEFORE], "session:previous", words, error) &&
		       parse_operand(&sides[AFTER], "session:current", words, error);
	if (!words[AFTER] || !*words[BEFORE] || !*words[AFTER] || !is_operand(words[AFTER]))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--diff needs two sides; give two sessions or session directories, none for previous and current, or { BEFORE } { AFTER }");
	return parse_operand(&sides[BEFORE], words[BEFORE], words + NR_SIDES, error) &&
	       parse_operand(&sides[AFTER], words[AFTER], words + NR_SIDES, error);
}

void sides_clear(struct side sides[NR_SIDES])
{
	for (int i = 0; i < NR_SIDES; i++) {
		g_clear_pointer(&sides[i].label, g_free);
		g_clear_pointer(&sides[i].dirs, g_ptr_array_unref);
		g_clear_pointer(&sides[i].filter, g_free);
		g_clear_pointer(&sides[i].selection, op_profile_spec_free);
	}
}

/* The files of its runs, by inode. NULL if they cannot be listed, which loading them explains. */
static char *identify_runs(const struct side *side, char *const *dirs)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) sessions = op_list_sessions(
		side->dirs ? (const char *const *)side->dirs->pdata : (const char *const *)dirs,
		side->selection, NULL);

	for (guint i = 0; sessions && i < sessions->len; i++) {
		const struct op_listed_session *session = sessions->pdata[i];

		for (char **run = session->runs; *run; run++) {
			g_autofree char *path = g_build_filename(session->dir, "samples",
								 session->name, *run, NULL);
			struct stat file;

			if (!stat(path, &file))
				g_ptr_array_add(files,
						g_strdup_printf("%ju:%ju", (uintmax_t)file.st_dev,
								(uintmax_t)file.st_ino));
		}
	}
	return files->len ? spell_set(files) : NULL;
}

bool sides_check_distinct(const struct side sides[NR_SIDES], char *const *dirs, GError **error)
{
	if (!g_str_equal(sides[BEFORE].filter, sides[AFTER].filter))
		return true;

	g_autofree char *before = identify_runs(&sides[BEFORE], dirs);
	g_autofree char *after = identify_runs(&sides[AFTER], dirs);

	return !before || g_strcmp0(before, after) != 0 ||
	       op_fail(error, OP_ERROR_INPUT,
		       "%s and %s are the same recording; name another, or choose two parts of it with time: or phase:",
		       sides[BEFORE].label, sides[AFTER].label);
}
