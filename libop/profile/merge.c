// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/merge.h"

#include "libop/profile/run_walk.h"

#include <inttypes.h>

struct candidate {
	struct op_event event;
	unsigned int nr_dirs; /* that have it */
	const char *last_dir, *lacking_dir;
};

struct op_merger {
	GArray *candidates;
	unsigned int nr_dirs;
};

struct survey {
	op_merger *merger;
	op_profile_spec *selection;
	GPtrArray *warnings;
	const char *dir, *previous_dir, *cpu_model;
	GHashTable *runs; /* their directories, by host and starting time */
};

static struct candidate *find(const op_merger *merger, const struct op_event *event)
{
	for (guint i = 0; i < merger->candidates->len; i++) {
		struct candidate *known = &g_array_index(merger->candidates, struct candidate, i);

		if (op_events_count_alike(&known->event, event))
			return known;
	}
	return NULL;
}

static void note_event(struct survey *survey, const struct op_event *event)
{
	struct candidate fresh = { *event, 1, survey->dir, survey->previous_dir };
	struct candidate *known = find(survey->merger, event);

	if (!known) {
		g_array_append_val(survey->merger->candidates, fresh);
	} else if (known->last_dir != survey->dir) {
		known->last_dir = survey->dir;
		known->nr_dirs++;
	}
}

static void note_origin(struct survey *survey, const struct op_run_info *info)
{
	char *identity = g_strdup_printf("%s %" PRIu64 " %" PRIu64, info->host ?: "", info->start,
					 info->wall_start);
	const char *holder = g_hash_table_lookup(survey->runs, identity);

	if (holder && holder != survey->dir)
		op_warn(survey->warnings, "%s holds a copy of a run in %s, which thus counts twice",
			survey->dir, holder);
	g_hash_table_insert(survey->runs, identity, (void *)(holder ?: survey->dir));

	survey->cpu_model = survey->cpu_model ?: info->cpu_model;
	if (info->cpu_model && info->cpu_model != survey->cpu_model)
		op_warn(survey->warnings,
			"the sessions are from different CPUs (%s and %s), on which an event may not mean the same",
			survey->cpu_model, info->cpu_model);
}

static void note_run(void *context, op_run_reader *reader)
{
	const struct op_run_info *info = op_run_reader_info(reader);
	struct survey *survey = context;

	note_origin(survey, info);
	for (unsigned int i = 0; i < info->events.length; i++)
		if (op_profile_spec_keeps_event(survey->selection, &info->events,
						&info->events.at[i]))
			note_event(survey, &info->events.at[i]);
}

static void leave_dir(struct survey *survey)
{
	const GArray *candidates = survey->merger->candidates;

	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *known = &g_array_index(candidates, struct candidate, i);

		if (known->last_dir != survey->dir && !known->lacking_dir)
			known->lacking_dir = survey->dir;
	}
	survey->previous_dir = survey->dir;
	survey->merger->nr_dirs++;
}

static const char *mode_of(const struct op_event *event)
{
	if (event->kernel == event->user)
		return "";
	return event->user ? " in user mode" : " in the kernel";
}

static bool name_the_rest(const op_merger *merger, GPtrArray *warnings, GError **error)
{
	g_autoptr(GString) rest = g_string_new(NULL);
	unsigned int nr_shared = 0;

	for (guint i = 0; i < merger->candidates->len; i++) {
		const struct candidate *known =
			&g_array_index(merger->candidates, struct candidate, i);

		if (known->nr_dirs == merger->nr_dirs)
			nr_shared++;
		else
			g_string_append_printf(rest, "%s%s%s (not in %s)", rest->len ? ", " : "",
					       known->event.name, mode_of(&known->event),
					       known->lacking_dir);
	}
	if (!rest->len)
		return true;
	if (!nr_shared)
		return op_fail(error, OP_ERROR_INPUT,
			       "the sessions share no event: %s; report each by itself", rest->str);
	op_warn(warnings, "events that not all sessions have are left out: %s", rest->str);
	return true;
}

op_merger *op_merger_new(const GPtrArray *sessions, op_profile_spec *selection, GPtrArray *warnings,
			 GError **error)
{
	g_autoptr(op_merger) merger = g_new0(op_merger, 1);
	g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct survey survey = {
		.merger = merger, .selection = selection, .warnings = warnings, .runs = runs
	};
	struct op_run_walk walk = { .visit = note_run,
				    .context = &survey,
				    .warnings = warnings,
				    .descriptions_only = true };

	merger->candidates = g_array_new(false, false, sizeof(struct candidate));
	for (guint i = 0; i < sessions->len; i++) {
		struct op_listed_session *session = sessions->pdata[i];

		if (survey.dir && survey.dir != session->dir)
			leave_dir(&survey);
		survey.dir = session->dir;
		if (!op_walk_session(&walk, session, error))
			return NULL;
	}
	leave_dir(&survey);
	return name_the_rest(merger, warnings, error) ? g_steal_pointer(&merger) : NULL;
}

void op_merger_free(op_merger *merger)
{
	g_array_unref(merger->candidates);
	g_free(merger);
}

bool op_merger_shares(const op_merger *merger, const struct op_event *event)
{
	const struct candidate *known = find(merger, event);

	return known && known->nr_dirs == merger->nr_dirs;
}
