// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/cli/session_list.h"

#include "libop/base/time_text.h"
#include "libop/base/util.h"
#include "libop/store/run_reader.h"
#include "libop/store/session.h"
#include "libop/store/session_name.h"
#include "opreport/data/csv_fields.h"
#include "opreport/data/json_values.h"
#include "opreport/format/layout.h"

#include <inttypes.h>

#define MAX_COMMAND_WIDTH 48
#define MAX_EVENTS_SHOWN 3

/* A session is in the worst state of any of its runs. */
enum state {
	STATE_EMPTY,
	STATE_COMPLETE,
	STATE_RECORDING,
	STATE_DAMAGED,
	STATE_UNREADABLE,
};

static const char *const state_names[] = {
	[STATE_EMPTY] = "empty",	   [STATE_COMPLETE] = "complete",
	[STATE_RECORDING] = "recording",   [STATE_DAMAGED] = "damaged",
	[STATE_UNREADABLE] = "unreadable",
};

/* Its strings are printable. */
struct session {
	char *dir, *name;
	char *command;	/* of the first run that can be read; NULL if none can */
	uint64_t start; /* likewise */
	GPtrArray *events;
	unsigned int nr_runs;
	uint64_t bytes;
	enum state state;
};

static void session_free(void *data)
{
	struct session *session = data;

	g_free(session->dir);
	g_free(session->name);
	g_free(session->command);
	g_ptr_array_unref(session->events);
	g_free(session);
}

static char *describe_target(const struct op_run_info *info)
{
	if (info->cgroup)
		return g_strdup_printf("(cgroup %s)", info->cgroup);
	if (info->command && *info->command)
		return g_strdup(info->command);
	return g_strdup(info->scope == OP_SCOPE_SYSTEM ? "(whole system)" : "");
}

static void add_description(struct session *session, const struct op_run_info *info)
{
	if (!session->command) {
		g_autofree char *target = describe_target(info);

		session->command = op_printable(target);
		session->start = info->wall_start;
	}
	for (unsigned int i = 0; i < info->events.length; i++) {
		g_autofree char *name = op_printable(info->events.at[i].name);

		if (!g_ptr_array_find_with_equal_func(session->events, name, g_str_equal, NULL))
			g_ptr_array_add(session->events, g_steal_pointer(&name));
	}
}

static enum state read_run(struct session *session, int session_fd, const char *name)
{
	struct op_run_extent extent = { 0 };
	g_autoptr(GError) failure = NULL;
	g_autoptr(op_run_reader) reader = op_run_reader_within(session_fd, name, &extent, &failure);

	if (!reader)
		return failure->code == OP_ERROR_INPUT ? STATE_DAMAGED : STATE_UNREADABLE;
	add_description(session, op_run_reader_info(reader));
	if (!op_run_reader_status(reader)->complete)
		return STATE_DAMAGED;
	return extent.live ? STATE_RECORDING : STATE_COMPLETE;
}

static struct session *read_session(const struct op_session_dir *dir, const char *name)
{
	struct session *session = g_new(struct session, 1);
	op_autoclose int fd = op_session_open(dir, name, NULL);

	*session = (struct session){
		.dir = op_printable(dir->path),
		.name = op_printable(name),
		.events = g_ptr_array_new_null_terminated(1, g_free, true),
		.state = fd < 0 ? STATE_UNREADABLE : STATE_EMPTY,
	};
	if (fd < 0)
		return session;

	g_auto(GStrv) runs = op_session_runs(fd);

	session->bytes = op_session_size(fd);
	for (; runs[session->nr_runs]; session->nr_runs++) {
		enum state state = read_run(session, fd, runs[session->nr_runs]);

		session->state = MAX(session->state, state);
	}
	return session;
}

static int compare_ages(const void *left, const void *right)
{
	const struct session *a = *(void *const *)left, *b = *(void *const *)right;

	return OP_COMPARE(a->start, b->start) ?: strcmp(a->name, b->name);
}

GPtrArray *session_list_read(char *const *dirs, GError **error)
{
	g_autoptr(GPtrArray) sessions = g_ptr_array_new_with_free_func(session_free);

	for (; *dirs; dirs++) {
		struct op_session_dir dir;

		if (!op_session_dir_open(&dir, *dirs, error))
			return NULL;

		g_auto(GStrv) names = op_session_names(&dir);

		for (char **name = names; *name; name++)
			g_ptr_array_add(sessions, read_session(&dir, *name));
		op_session_dir_close(&dir);
	}
	g_ptr_array_sort(sessions, compare_ages);
	return g_steal_pointer(&sessions);
}

static char *date_of(const struct session *session, const char *format)
{
	return session->command ? op_format_time(session->start, format) : NULL;
}

static char *list_events(const GPtrArray *events, unsigned int limit)
{
	GString *list = g_string_new(NULL);

	for (unsigned int i = 0; i < MIN(events->len, limit); i++)
		g_string_append_printf(list, "%s%s", i ? "," : "", (char *)events->pdata[i]);
	if (events->len > limit)
		g_string_append_printf(list, " +%u", events->len - limit);
	return g_string_free(list, false);
}

static void add_row(GPtrArray *grid, const struct session *session, bool with_dir)
{
	g_autofree char *date = date_of(session, "%Y-%m-%d " OP_CLOCK_FORMAT);
	g_autofree char *size = op_spell_bytes(session->bytes);
	g_autofree char *events = list_events(session->events, MAX_EVENTS_SHOWN);
	g_autofree char *command = text_shorten(session->command ?: "-", MAX_COMMAND_WIDTH);

	grid_add(grid, (const char *[]){ session->name, date ?: "-", session->bytes ? size : "-",
					 state_names[session->state], *events ? events : "-",
					 command, with_dir ? session->dir : NULL, NULL });
}

static bool spans_directories(const GPtrArray *sessions)
{
	struct session *const *all = (struct session **)sessions->pdata;

	for (unsigned int i = 1; i < sessions->len; i++)
		if (!g_str_equal(all[i]->dir, all[0]->dir))
			return true;
	return false;
}

static void write_text(FILE *out, const GPtrArray *sessions)
{
	g_autoptr(GPtrArray) grid = grid_new();
	bool with_dir = spans_directories(sessions);

	grid_add(grid, (const char *[]){ "session", "date", "size", "state", "events", "command",
					 with_dir ? "directory" : NULL, NULL });
	for (unsigned int i = 0; i < sessions->len; i++)
		add_row(grid, sessions->pdata[i], with_dir);

	/* Dates are all as wide, and to the right they are never shortened. */
	const char *sides = terminal_width(out) ? "lrrllll" : "llrllll";
	g_autoptr(GPtrArray) lines = grid_fit(grid, sides, terminal_width(out));

	put_heading_line(out, g_strchomp(lines->pdata[0]));
	for (unsigned int i = 1; i < lines->len; i++)
		fprintf(out, "%s\n", g_strchomp(lines->pdata[i]));
}

static json_t *from_session(const struct session *session)
{
	g_autofree char *date = date_of(session, OP_ISO_FORMAT);

	return json_pack("{ss ss ss? ss? so si so ss sb}", "name", session->name, "directory",
			 session->dir, "date", date, "command", session->command, "events",
			 from_texts(session->events), "runs", session->nr_runs, "bytes",
			 from_count(session->bytes), "state", state_names[session->state], "old",
			 op_session_name_is_old(session->name));
}

static void write_json(FILE *out, const GPtrArray *sessions)
{
	fputs("{\"sessions\": [", out);
	for (unsigned int i = 0; i < sessions->len; i++)
		put_element(out, i, from_session(sessions->pdata[i]));
	fputs("]}\n", out);
}

static void write_csv(FILE *out, const GPtrArray *sessions)
{
	fputs("name,directory,date,command,events,runs,bytes,state,old" END_OF_RECORD, out);
	for (unsigned int i = 0; i < sessions->len; i++) {
		const struct session *session = sessions->pdata[i];
		g_autofree char *date = date_of(session, OP_ISO_FORMAT);
		g_autofree char *events = list_events(session->events, UINT_MAX);

		csv_put_text(out, session->name);
		csv_put_text(out, session->dir);
		csv_put_text(out, date ?: "");
		csv_put_text(out, session->command ?: "");
		csv_put_text(out, events);
		fprintf(out, "%u,%" PRIu64 ",%s,%s" END_OF_RECORD, session->nr_runs, session->bytes,
			state_names[session->state],
			op_session_name_is_old(session->name) ? "true" : "false");
	}
}

session_list_writer *session_list_find_writer(const char *format, GError **error)
{
	static const struct {
		const char *format;
		session_list_writer *write;
	} writers[] = { { "text", write_text }, { "json", write_json }, { "csv", write_csv } };

	for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
		if (!g_ascii_strcasecmp(format, writers[i].format))
			return writers[i].write;
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
		    "the %s format cannot show --sessions; set --format to one of text, json, csv",
		    format);
	return NULL;
}
