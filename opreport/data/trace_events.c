// SPDX-License-Identifier: GPL-2.0-or-later
/* Chrome's Trace Event Format, which Perfetto opens. Its times are in microseconds. */
#include "opreport/data/data.h"
#include "opreport/data/json_values.h"
#include "opreport/format/figures.h"
#include "opreport/model/warnings.h"

#include <inttypes.h>

/* Viewers take pid 0 for the idle task, so marks without one get numbers that Linux never gives. */
#define OUTSIDE_PID 5000000
#define SCRIPTS_PID 5000001

struct event_stream {
	FILE *out;
	const table *table;
	const op_legend *legend;
	const char *separator;
	GHashTable *processes;	 /* those seen so far */
	GHashTable *script_tids; /* by phase */
};

struct track {
	uint32_t pid, tid;
};

static void start_event(struct event_stream *events, char type, const char *name,
			struct track track)
{
	fprintf(events->out,
		"%s{\"ph\": \"%c\", \"pid\": %" PRIu32 ", \"tid\": %" PRIu32 ", \"name\": ",
		events->separator, type, track.pid, track.tid);
	put_value(events->out, from_text(name));
	events->separator = ",\n  ";
}

static void put_time(struct event_stream *events, const char *key, int64_t ns)
{
	g_autofree char *microseconds = format_decimal(ns, 3);

	fprintf(events->out, ", \"%s\": %s", key, microseconds);
}

/* Takes over @arguments. */
static void end_event(struct event_stream *events, json_t *arguments)
{
	fputs(", \"args\": ", events->out);
	put_value(events->out, arguments);
	fputc('}', events->out);
}

static void put_track_name(struct event_stream *events, const char *what, struct track track,
			   const char *name)
{
	start_event(events, 'M', what, track);
	end_event(events, json_pack("{so}", "name", from_text(name)));
}

/* A process that called exec has had several programs. Without samples it has no name. */
static char *name_of_process(const table *t, uint32_t pid)
{
	if (pid == OUTSIDE_PID || pid == SCRIPTS_PID)
		return g_strdup(pid == OUTSIDE_PID ? "(no process)" : "(scripts)");

	const GPtrArray *programs = g_hash_table_lookup(t->log.programs, GUINT_TO_POINTER(pid));
	GString *name = g_string_new(NULL);

	for (guint i = 0; programs && i < programs->len; i++) {
		g_autofree char *base =
			g_path_get_basename(((struct op_binary *)programs->pdata[i])->path);

		g_string_append_printf(name, "%s%s", i ? ", " : "", base);
	}
	return g_string_free(name, false);
}

static struct track thread_track(struct event_stream *events, uint32_t pid, uint32_t tid)
{
	struct track track = { pid ?: OUTSIDE_PID, tid ?: pid ?: OUTSIDE_PID };

	if (g_hash_table_add(events->processes, GUINT_TO_POINTER(track.pid))) {
		g_autofree char *name = name_of_process(events->table, track.pid);

		if (*name)
			put_track_name(events, "process_name", track, name);
	}
	return track;
}

/* The events of a track must nest. Those of scripts do only within one name. */
static struct track script_track(struct event_stream *events, const struct op_phase *phase)
{
	uint32_t tid = GPOINTER_TO_UINT(g_hash_table_lookup(events->script_tids, phase));

	if (tid)
		return (struct track){ SCRIPTS_PID, tid };

	struct track track = thread_track(events, SCRIPTS_PID,
					  SCRIPTS_PID + g_hash_table_size(events->script_tids));

	g_hash_table_insert(events->script_tids, (void *)phase, GUINT_TO_POINTER(track.tid));
	put_track_name(events, "thread_name", track, phase->name);
	return track;
}

static void put_activity(struct event_stream *events, const struct op_activity *activity)
{
	struct track track = activity->pid || activity->tid
				     ? thread_track(events, activity->pid, activity->tid)
				     : script_track(events, activity->phase);

	start_event(events, 'X', activity->phase->name, track);
	put_time(events, "ts", time_in_report(events->table->profile, activity->start));
	put_time(events, "dur", (int64_t)(activity->end - activity->start));
	fputs(", \"cat\": \"phase\"}", events->out);
}

/* Fields have an object of their own, as one may be called "stream" or "value". */
static json_t *from_event(const struct op_mark *mark, const struct mark_words *words)
{
	json_t *arguments =
		json_pack("{si so}", "stream", (int)mark->stream, "value", from_count(mark->value));

	if (!words->nr_fields)
		return arguments;

	json_t *fields = json_object();

	for (unsigned int i = 0; i < words->nr_fields; i++) {
		const struct op_field *field = &words->fields[i];
		g_autofree char *key = op_printable(field->name);

		json_object_set_new(fields, key,
				    field->label ? from_text(field->label)
						 : from_count(field->value));
	}
	json_object_set_new(arguments, "fields", fields);
	return arguments;
}

/* A loss without a thread is everyone's, so it is drawn across the whole trace. */
static void start_instant(struct event_stream *events, const struct op_mark *mark,
			  const char *category, const char *name)
{
	bool global = mark->kind == OP_MARK_LOSS && !mark->pid && !mark->tid;

	start_event(events, 'i', name, thread_track(events, mark->pid, mark->tid));
	put_time(events, "ts", time_in_report(events->table->profile, mark->time));
	fprintf(events->out, ", \"cat\": \"%s\", \"s\": \"%c\"", category, global ? 'g' : 't');
}

static void put_mark(struct event_stream *events, const struct op_mark *mark)
{
	struct mark_words words;

	mark_describe(&words, mark, events->legend);
	if (mark->kind == OP_MARK_EVENT) {
		g_autofree char *stream = g_strdup_printf("stream %u", mark->stream);

		start_instant(events, mark, words.kind, words.name ?: words.stream_name ?: stream);
		end_event(events, from_event(mark, &words));
	} else if (mark->kind == OP_MARK_LOSS) {
		start_instant(events, mark, words.kind, "marks lost");
		end_event(events, json_pack("{so}", "count",
					    words.has_value ? from_count(mark->value)
							    : from_text("unknown")));
	}
}

static void write_events(FILE *out, const struct report *report)
{
	const table *t = report->table;
	g_autoptr(GPtrArray) warnings = warnings_of_profile(t);
	g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) script_tids = g_hash_table_new(NULL, NULL);
	struct event_stream events = {
		out, t, report->style->legend, "\n  ", processes, script_tids
	};

	fputs("{\"traceEvents\": [", out);
	for (guint i = 0; i < t->log.activities->len; i++)
		put_activity(&events, &g_array_index(t->log.activities, struct op_activity, i));
	for (guint i = 0; i < t->log.marks->len; i++)
		put_mark(&events, &g_array_index(t->log.marks, struct op_mark, i));
	fputc(']', out);
	put_member(out, "displayTimeUnit", json_string("ns"));
	put_member(out, "otherData",
		   json_pack("{so so}", "lost_marks", from_count(t->profile->lost_marks),
			     "warnings", from_texts(warnings)));
	fputs("}\n", out);
}

const struct format trace_events_format = {
	.name = "trace",
	.accepts = TAKES_TABLE_OPTIONS,
	.writers = { { REPORT_IMAGES, write_events, NEEDS_ACTIVITIES | NEEDS_MARKS, 0 },
		     { REPORT_PHASES, write_events, NEEDS_ACTIVITIES, 0 },
		     { REPORT_MARKS, write_events, NEEDS_ACTIVITIES | NEEDS_MARKS, 0 } },
};
