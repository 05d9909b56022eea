// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/spec.h"

#include "libop/base/cgroup_name.h"
#include "libop/base/nearest.h"
#include "libop/base/time_text.h"
#include "libop/model/event_match.h"
#include "libop/store/session.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool matches_glob(const char *pattern, const char *text)
{
	return g_str_equal(pattern, text) || !fnmatch(pattern, text, 0);
}

static bool matches_event(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD);
}

/* As it is, or as reports show it. */
static bool matches_comm(const char *pattern, const char *comm)
{
	g_autofree char *shown = op_printable(comm);

	return matches_glob(pattern, comm) || g_str_equal(pattern, shown) ||
	       !fnmatch(pattern, shown, FNM_NOESCAPE);
}

/* Users name the kernel and its modules by their files, but sessions hold no paths for them. */
static bool matches_kernel_file(const char *file, const char *name)
{
	g_autofree char *stem = g_path_get_basename(file);
	char *suffix = strstr(stem, ".ko");

	if (!suffix)
		return g_str_has_prefix(stem, "vmlinux") && g_str_equal(name, "vmlinux");
	*suffix = '\0';
	return g_str_equal(g_strdelimit(stem, "-", '_'), name);
}

/*
 * By its whole path, its base name, or any way of naming the same file. Sessions hold paths with
 * their links resolved, and the files need not exist any more.
 */
static bool matches_path(const char *pattern, const char *path)
{
	const char *slash = strrchr(path, '/');
	g_autofree char *absolute = g_canonicalize_filename(pattern, NULL);
	g_autofree char *resolved = realpath(pattern, NULL);

	return matches_glob(pattern, path) ||
	       (slash ? matches_glob(pattern, slash + 1) : matches_kernel_file(pattern, path)) ||
	       matches_glob(absolute, path) || (resolved && g_str_equal(resolved, path));
}

#define MAX_VALUES_IN_ERROR 12
#define TIME_PREFIX "time:"

enum tag_id {
	TAG_SESSION,
	TAG_SESSION_EXCLUDE,
	TAG_EVENT,
	TAG_COUNT,
	TAG_UNIT_MASK,
	TAG_CPU,
	/* From here on, tags tell apart the samples of one slice. */
	TAG_PHASE,
	TAG_CGROUP,
	TAG_COMM,
	TAG_TGID,
	TAG_TID,
	TAG_IMAGE,
	TAG_LIB_IMAGE,
	TAG_NONE,
	TAG_IMAGE_EXCLUDE,
	NR_TAGS
};

static const struct tag {
	const char *prefix;
	const char *subjects;
	bool (*matches)(const char *value, const char *subject); /* NULL if values are numbers */
	bool excludes;
} tags[NR_TAGS] = {
	[TAG_SESSION] = { "session:", "sessions", matches_glob },
	[TAG_SESSION_EXCLUDE] = { "session-exclude:", "sessions", matches_glob, true },
	[TAG_EVENT] = { "event:", "events", matches_event },
	[TAG_COUNT] = { "count:", "counts" },
	[TAG_UNIT_MASK] = { "unit-mask:", "unit masks" },
	[TAG_CPU] = { "cpu:", "CPUs" },
	[TAG_PHASE] = { "phase:", "marked phases", matches_glob },
	[TAG_CGROUP] = { "cgroup:", "sampled cgroups", op_cgroup_matches },
	[TAG_COMM] = { "comm:", "names of sampled processes and threads", matches_comm },
	[TAG_TGID] = { "tgid:", "sampled processes" },
	[TAG_TID] = { "tid:", "sampled threads" },
	[TAG_IMAGE] = { "image:", "sampled applications", matches_path },
	[TAG_LIB_IMAGE] = { "lib-image:", "sampled images", matches_path },
	[TAG_NONE] = { "", "sampled images", matches_path },
	[TAG_IMAGE_EXCLUDE] = { "image-exclude:", "sampled images", matches_path, true },
};

static const struct {
	const char *prefix, *reason;
} refusals[] = {
	{ "archive:", "archives are not supported; a session holds its own names, "
		      "so copy its directory and use --session-dir" },
	{ "lib-image-exclude:", "there is no such tag; use image-exclude:" },
};

struct op_condition {
	GPtrArray *values;    /* as typed; empty if the tag was not given */
	GHashTable *verdicts; /* whether any value matches, by interned name or by number */
	bool matched;
};

static bool add_value(op_profile_spec *selection, enum tag_id id, const char *value,
		      const char *word, GError **error)
{
	uint64_t number;

	if (!*value)
		return op_fail(error, OP_ERROR_INPUT,
			       "bad profile specification \"%s\": a value is missing; "
			       "write TAG:VALUE[,VALUE...] or the name of an image",
			       word);
	if (!tags[id].matches && !op_parse_u64(value, &number))
		return op_fail(error, OP_ERROR_INPUT,
			       "bad profile specification \"%s\"; %s takes numbers", word,
			       tags[id].prefix);
	g_ptr_array_add(selection->conditions[id].values, g_strdup(value));
	return true;
}

char **op_split_values(const char *list)
{
	g_autoptr(GStrvBuilder) values = g_strv_builder_new();
	g_autoptr(GString) value = g_string_new(NULL);

	for (const char *at = list; *at; at++) {
		if (*at == ',') {
			g_strv_builder_add(values, value->str);
			g_string_truncate(value, 0);
		} else {
			at += at[0] == '\\' && at[1] == ',';
			g_string_append_c(value, *at);
		}
	}
	g_strv_builder_add(values, value->str);
	return g_strv_builder_end(values);
}

static bool add_list(op_profile_spec *selection, enum tag_id id, const char *word, GError **error)
{
	g_auto(GStrv) values = op_split_values(word + strlen(tags[id].prefix));

	for (char **value = values; *value; value++)
		if (!add_value(selection, id, *value, word, error))
			return false;
	return true;
}

static bool add_times(op_profile_spec *selection, const char *list, GError **error)
{
	g_auto(GStrv) values = op_split_values(list);
	struct op_time_range range = { 0 };

	for (char **value = values; *value; value++) {
		if (!op_parse_time_range(*value, &range, error))
			return false;
		g_array_append_val(selection->times, range);
	}
	return true;
}

static bool add_word(op_profile_spec *selection, const char *word, GError **error)
{
	if (g_str_equal(word, "{") || g_str_equal(word, "}") || g_str_equal(word, "{}"))
		return op_fail(
			error, OP_ERROR_INPUT,
			"only opreport compares profiles, as { ... } { ... }; leave out the braces for one side of a differential profile");
	for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
		if (g_str_has_prefix(word, refusals[i].prefix))
			return op_fail(error, OP_ERROR_INPUT, "%s: %s", word, refusals[i].reason);
	if (g_str_has_prefix(word, TIME_PREFIX))
		return add_times(selection, word + strlen(TIME_PREFIX), error);
	for (enum tag_id id = 0; id < NR_TAGS; id++)
		if (id != TAG_NONE && g_str_has_prefix(word, tags[id].prefix))
			return add_list(selection, id, word, error);
	return add_value(selection, TAG_NONE, word, word, error);
}

static bool is_given(const op_profile_spec *selection, enum tag_id id)
{
	return selection->conditions[id].values->len;
}

op_profile_spec *op_profile_spec_parse(const char *const *words, GError **error)
{
	g_autoptr(op_profile_spec) selection = g_new0(op_profile_spec, 1);

	selection->times = g_array_new(false, false, sizeof(struct op_time_range));
	selection->conditions = g_new0(struct op_condition, NR_TAGS);
	for (enum tag_id id = 0; id < NR_TAGS; id++) {
		selection->conditions[id].values = g_ptr_array_new_with_free_func(g_free);
		selection->conditions[id].verdicts = g_hash_table_new(NULL, NULL);
	}
	for (; words && *words; words++)
		if (!add_word(selection, *words, error))
			return NULL;
	if (!is_given(selection, TAG_SESSION))
		g_ptr_array_add(selection->conditions[TAG_SESSION].values,
				g_strdup(OP_CURRENT_SESSION));
	return g_steal_pointer(&selection);
}

void op_profile_spec_free(op_profile_spec *selection)
{
	for (enum tag_id id = 0; id < NR_TAGS; id++) {
		g_ptr_array_unref(selection->conditions[id].values);
		g_hash_table_unref(selection->conditions[id].verdicts);
	}
	g_array_unref(selection->times);
	g_free(selection->conditions);
	g_free(selection);
}

static bool value_matches(const struct tag *tag, const char *value, const void *subject)
{
	uint64_t number;

	if (tag->matches)
		return tag->matches(value, subject);
	return op_parse_u64(value, &number) && number == GPOINTER_TO_SIZE(subject);
}

static bool allows(op_profile_spec *selection, enum tag_id id, const void *subject)
{
	struct op_condition *condition = &selection->conditions[id];
	void *verdict;

	if (!is_given(selection, id))
		return true;
	if (!g_hash_table_lookup_extended(condition->verdicts, subject, NULL, &verdict)) {
		bool found = false;

		for (unsigned int i = 0; i < condition->values->len; i++)
			found |= value_matches(&tags[id], condition->values->pdata[i], subject);
		verdict = GINT_TO_POINTER(found != tags[id].excludes);
		g_hash_table_insert(condition->verdicts, (void *)subject, verdict);
		condition->matched |= verdict != NULL;
	}
	return verdict;
}

static bool allows_number(op_profile_spec *selection, enum tag_id id, uint64_t number)
{
	return allows(selection, id, GSIZE_TO_POINTER(number));
}

static void offer_session(op_profile_spec *selection, GPtrArray *names, const char *text)
{
	const char *name = g_intern_string(text);

	if (allows(selection, TAG_SESSION, name) && allows(selection, TAG_SESSION_EXCLUDE, name) &&
	    !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_ptr_array_add(names, g_strdup(name));
}

static bool is_glob(const char *value)
{
	return strpbrk(value, "*?[");
}

bool op_profile_spec_searches_sessions(const op_profile_spec *selection)
{
	const GPtrArray *values = selection->conditions[TAG_SESSION].values;

	for (unsigned int i = 0; i < values->len; i++)
		if (is_glob(values->pdata[i]))
			return true;
	/* If that leaves nothing, the error lists what there is. */
	return is_given(selection, TAG_SESSION_EXCLUDE);
}

char **op_profile_spec_sessions(op_profile_spec *selection, char **present, GError **error)
{
	const GPtrArray *values = selection->conditions[TAG_SESSION].values;
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (unsigned int i = 0; i < values->len; i++)
		if (!is_glob(values->pdata[i]))
			offer_session(selection, names, values->pdata[i]);
	for (; *present; present++)
		offer_session(selection, names, *present);
	if (!names->len) {
		op_profile_spec_fail_empty(selection, error);
		return NULL;
	}
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(g_steal_pointer(&names), false);
}

static bool is_best_match(const struct op_event_list *events, const struct op_event *event,
			  const char *text)
{
	enum op_match match = op_event_match(event, text);

	for (unsigned int i = 0; i < events->length; i++)
		if (op_event_match(&events->at[i], text) > match)
			return false;
	return match != OP_MATCH_NONE;
}

/* A value of event: is a glob for the name, or a spec. */
static bool allows_event(op_profile_spec *selection, const struct op_event_list *events,
			 const struct op_event *event)
{
	struct op_condition *condition = &selection->conditions[TAG_EVENT];
	bool allowed = allows(selection, TAG_EVENT, event->name);

	for (unsigned int i = 0; i < condition->values->len; i++)
		allowed |= is_best_match(events, event, condition->values->pdata[i]);
	condition->matched |= allowed;
	return allowed;
}

bool op_profile_spec_keeps_event(op_profile_spec *selection, const struct op_event_list *events,
				 const struct op_event *event)
{
	return allows_event(selection, events, event) &&
	       allows_number(selection, TAG_COUNT, event->count) &&
	       allows_number(selection, TAG_UNIT_MASK, event->unit_mask);
}

bool op_profile_spec_keeps_cpu(op_profile_spec *selection, uint32_t cpu)
{
	return allows_number(selection, TAG_CPU, cpu);
}

bool op_profile_spec_keeps_sample(op_profile_spec *selection, const struct op_origin *origin)
{
	return op_profile_spec_keeps_cpu(selection, origin->cpu) &&
	       (origin->cgroup ? allows(selection, TAG_CGROUP, origin->cgroup)
			       : !is_given(selection, TAG_CGROUP)) &&
	       (allows(selection, TAG_COMM, origin->comm) ||
		allows(selection, TAG_COMM, origin->process)) &&
	       allows_number(selection, TAG_TGID, origin->pid) &&
	       allows_number(selection, TAG_TID, origin->tid) &&
	       allows(selection, TAG_IMAGE, origin->application) &&
	       allows(selection, TAG_LIB_IMAGE, origin->image) &&
	       (allows(selection, TAG_NONE, origin->application) ||
		allows(selection, TAG_NONE, origin->image)) &&
	       allows(selection, TAG_IMAGE_EXCLUDE, origin->application) &&
	       allows(selection, TAG_IMAGE_EXCLUDE, origin->image) &&
	       (!selection->exclude_dependent || origin->image == origin->application) &&
	       (!selection->keeps_function ||
		selection->keeps_function(selection->context, origin->function));
}

bool op_profile_spec_keeps_task(op_profile_spec *selection, uint32_t pid, uint32_t tid)
{
	return (!pid || allows_number(selection, TAG_TGID, pid)) &&
	       (!tid || allows_number(selection, TAG_TID, tid));
}

bool op_profile_spec_keeps_phase(op_profile_spec *selection, const char *name)
{
	return allows(selection, TAG_PHASE, name);
}

bool op_profile_spec_needs_phases(const op_profile_spec *selection)
{
	return is_given(selection, TAG_PHASE);
}

bool op_profile_spec_misses_cgroups(op_profile_spec *selection, bool run_has_cgroups)
{
	selection->met_cgroups |= run_has_cgroups;
	return is_given(selection, TAG_CGROUP) && !run_has_cgroups;
}

bool op_profile_spec_splits_slices(const op_profile_spec *selection, bool lanes_are_cpus,
				   bool has_dependent_images)
{
	for (enum tag_id id = lanes_are_cpus ? TAG_PHASE : TAG_CPU; id < NR_TAGS; id++)
		if (is_given(selection, id))
			return true;
	return selection->keeps_function || (selection->exclude_dependent && has_dependent_images);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static int compare_numbers(const void *a, const void *b)
{
	return OP_COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

static char *list_subjects(const struct tag *tag, GHashTable *verdicts)
{
	g_autoptr(GList) subjects = g_list_sort(g_hash_table_get_keys(verdicts),
						tag->matches ? compare_names : compare_numbers);
	GString *text = g_string_new(subjects ? NULL : "none");
	const GList *at = subjects;

	for (unsigned int i = 0; at && i < MAX_VALUES_IN_ERROR; i++, at = at->next) {
		g_string_append(text, i ? ", " : "");
		if (tag->matches)
			g_string_append(text, at->data);
		else
			g_string_append_printf(text, "%zu", GPOINTER_TO_SIZE(at->data));
	}
	if (at)
		g_string_append_printf(text, ", and %u more",
				       g_hash_table_size(verdicts) - MAX_VALUES_IN_ERROR);
	return g_string_free(text, false);
}

static const char *suggestion(const struct tag *tag, const struct op_condition *condition)
{
	struct op_nearest nearest = op_nearest_to(condition->values->pdata[0]);

	if (!tag->matches || tag->excludes)
		return "";

	g_autoptr(GList) names =
		g_list_sort(g_hash_table_get_keys(condition->verdicts), compare_names);

	for (const GList *name = names; name; name = name->next)
		op_nearest_offer(&nearest, name->data);
	return op_nearest_question(&nearest);
}

/* Tags are asked in order, so the first that let nothing through is the one to blame. */
bool op_profile_spec_fail_empty(const op_profile_spec *selection, GError **error)
{
	for (enum tag_id id = 0; id < NR_TAGS; id++) {
		const struct op_condition *condition = &selection->conditions[id];

		if (!is_given(selection, id) || condition->matched)
			continue;
		if (id == TAG_CGROUP && !selection->met_cgroups)
			return op_fail(
				error, OP_ERROR_INPUT,
				"cgroup: cannot select, because this recording holds no cgroups; record with --system-wide, --cgroup or the daemon, on a machine with cgroup v2");

		g_autofree char *subjects = list_subjects(&tags[id], condition->verdicts);
		g_autoptr(GString) word = g_string_new(tags[id].prefix);

		for (unsigned int i = 0; i < condition->values->len; i++)
			g_string_append_printf(word, "%s%s", i ? "," : "",
					       (char *)condition->values->pdata[i]);
		return op_fail(
			error, OP_ERROR_INPUT, "\"%s\" %s; %sthe %s to choose from%s are: %s",
			word->str, tags[id].excludes ? "leaves nothing" : "matches nothing",
			suggestion(&tags[id], condition), tags[id].subjects,
			selection->times->len && id >= TAG_EVENT ? " in that time" : "", subjects);
	}
	return op_fail(error, OP_ERROR_INPUT,
		       "no sample passes all the filters; see what is there with opreport -l");
}
