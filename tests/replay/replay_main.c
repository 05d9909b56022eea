// SPDX-License-Identifier: GPL-2.0-or-later
/* replay: records a trace with known truth as a session, through a pretend PMU. */
#include "libop/events/cpu_id.h"
#include "libop/events/slots.h"
#include "libop/store/session.h"
#include "opcontrol/record/run_info.h"
#include "opcontrol/settings/setup.h"
#include "tests/replay/player.h"
#include "tests/replay/trace_binary.h"

#include <popt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define USAGE "replay TRACE.tsv [--counters=N] [--mux-interval=MS] [--seed=S] [--session-dir=DIR]"

struct options {
	char *trace, *dir, *pace, *cpu_id, *cpu_model, *preset, *keep;
	struct player_costs costs;
	int counters, samples, count, shuffle;
	long long seed, max_size;
	double interval_ms;
};

static bool parse_options(struct options *options, int argc, const char **argv, GError **error)
{
	const struct poptOption table[] = {
		{ "counters", 0, POPT_ARG_INT, &options->counters, 0, "counters (4)", "N" },
		{ "mux-interval", 0, POPT_ARG_DOUBLE, &options->interval_ms, 0, "slice length (1)",
		  "MS" },
		{ "seed", 0, POPT_ARG_LONGLONG, &options->seed, 0,
		  "seed of every random choice (0)", "S" },
		{ "session-dir", 0, POPT_ARG_STRING, &options->dir, 0,
		  "where to record (oprofile_data)", "DIR" },
		{ "samples", 0, POPT_ARG_INT, &options->samples, 0, "samples for each event (2000)",
		  "N" },
		{ "count", 0, POPT_ARG_INT, &options->count, 0, "events for each sample, instead",
		  "N" },
		{ "shuffle", 0, POPT_ARG_NONE, &options->shuffle, 0,
		  "list the events in random order", NULL },
		{ "hit-cost", 0, POPT_ARG_DOUBLE, &options->costs.hit_ns, 0,
		  "about what counting an event costs (0)", "NS" },
		{ "sample-cost", 0, POPT_ARG_DOUBLE, &options->costs.sample_ns, 0,
		  "about what a sample costs (0)", "NS" },
		{ "pace", 0, POPT_ARG_STRING, &options->pace, 0,
		  "count this event all the time, as a pace", "EVENT" },
		{ "cpu-id", 0, POPT_ARG_STRING, &options->cpu_id, 0,
		  "plan for the counters of this CPU", "ID" },
		{ "preset", 0, POPT_ARG_STRING, &options->preset, 0,
		  "and take from the trace the events of this preset (topdown)", "NAME" },
		{ "cpu-model", 0, POPT_ARG_STRING, &options->cpu_model, 0, "what to call the CPU",
		  "NAME" },
		{ "keep", 0, POPT_ARG_STRING, &options->keep, 0,
		  "cut it into segments, as for this", "TIME" },
		{ "max-size", 0, POPT_ARG_LONGLONG, &options->max_size, 0,
		  "and drop the oldest beyond this", "BYTES" },
		POPT_AUTOHELP POPT_TABLEEND
	};
	poptContext context = poptGetContext(NULL, argc, argv, table, 0);
	int status = poptGetNextOpt(context);

	options->trace = g_strdup(poptGetArg(context));
	if (status < -1)
		op_fail(error, OP_ERROR_INPUT, "%s: %s; usage: " USAGE, poptBadOption(context, 0),
			poptStrerror(status));
	else if (!options->trace || poptGetArg(context))
		op_fail(error, OP_ERROR_INPUT, "name one trace; usage: " USAGE);
	else if (options->counters < 1 || options->counters > OP_MAX_COUNTERS)
		op_fail(error, OP_ERROR_INPUT, "bad --counters; give 1 to %d", OP_MAX_COUNTERS);
	else if (options->interval_ms &&
		 !(options->interval_ms >= 0.01 && options->interval_ms <= 60000))
		op_fail(error, OP_ERROR_INPUT,
			"bad --mux-interval; give 0.01 to 60000, or 0 for automatic");
	else if (options->samples < 1)
		op_fail(error, OP_ERROR_INPUT, "bad --samples; give 1 or more");
	else if (!(options->costs.hit_ns >= 0 && options->costs.sample_ns >= 0 &&
		   options->costs.hit_ns + options->costs.sample_ns <= 1e6))
		op_fail(error, OP_ERROR_INPUT, "bad cost; give 0 to 1000000");
	poptFreeContext(context);
	return !*error;
}

/* Software events under a cap take counters as any others do, and need no probing. */
static bool make_plan(struct op_plan *plan, const trace *source, const struct options *options,
		      GError **error)
{
	const struct op_machine machine = { .may_count_kernel = true };
	const struct op_plan_options cap = { .counters = options->counters };
	struct op_event_list events = { .length = source->events->len };

	for (unsigned int i = 0; i < events.length; i++)
		events.at[i] = (struct op_event){
			.name = g_intern_string(source->events->pdata[i]),
			.description = "Replayed from a trace",
			.unit_mask_description = "No unit mask",
			.kind = OP_EVENT_SOFTWARE,
			.automatic_count = true,
			.kernel = true,
			.user = true,
		};
	if (!op_plan_init_for(plan, &machine, &events, &cap, error))
		return false;
	for (unsigned int i = 0; i < events.length; i++) {
		uint64_t seen = source->totals[i] / plan->nr_turns *
				__builtin_popcount(op_plan_turns_of(plan, i));

		plan->events.at[i].count = options->count > 0 ? (uint64_t)options->count
							      : MAX(seen / options->samples, 1);
	}
	return true;
}

/* As opcontrol would plan there, with the tables' own periods. */
static bool plan_for_cpu(struct setup *planned, trace *source, const struct options *options,
			 GError **error)
{
	const struct settings settings = { .presets = options->preset ?: "topdown",
					   .cpu_id = op_cpu_id_parse(options->cpu_id, error) };

	return settings.cpu_id && setup_init(planned, &settings, &(struct target){ 0 }, error) &&
	       trace_choose_events(source, &planned->plan.events, error);
}

static bool play_into_run(const trace *source, const struct engine_job *job,
			  struct op_run_info info, const struct options *options,
			  const char *binary, int session_fd, GError **error)
{
	g_autoptr(op_retention) retention = NULL;
	g_autoptr(collector) sink = collector_new(error);
	struct op_record mapped = { .type = OP_RECORD_MAPPING };
	struct op_record started = { .type = OP_RECORD_TASK };
	uint64_t keep_ns;

	if (!sink || !trace_binary_write(source, binary, &mapped.mapping, error))
		return false;
	if (options->keep) {
		if (!settings_parse_keep(options->keep, &keep_ns, error))
			return false;
		retention = op_retention_new(session_fd, keep_ns, options->max_size);
		collector_roll(sink, retention);
	}
	started.task = (struct op_task_event){ .change = OP_TASK_EXEC,
					       .pid = PLAYER_PID,
					       .tid = PLAYER_PID };
	mapped.mapping.pid = mapped.mapping.tid = PLAYER_PID;
	started.time = mapped.time = op_now();
	info.command = options->trace;
	run_info_complete(&info, job, "replay", mapped.time);
	info.cpu_model = options->cpu_model ?: options->cpu_id ?: "Pretend CPU";
	return collector_begin_run(sink, session_fd, &info, error) &&
	       collector_add(sink, &started, error) && collector_add(sink, &mapped, error) &&
	       player_play(source, job, &options->costs, options->seed, info.start, sink, error) &&
	       collector_end_run(sink, error);
}

static bool record_in(const struct op_session_dir *dir, const trace *source,
		      const struct setup *planned, const struct options *options, GError **error)
{
	g_autofree char *top = g_canonicalize_filename(dir->path, NULL);
	g_autofree char *binary = g_build_filename(top, "replayed", NULL);
	const struct engine_job job = {
		.plan = &planned->plan,
		.target = &(struct target){ 0 },
		.interval_ns = (uint64_t)(options->interval_ms * OP_NS_PER_MS),
	};
	op_autoclose int session_fd = op_session_retire(dir, error)
					      ? op_session_create(dir, OP_CURRENT_SESSION, error)
					      : -1;
	bool ok = session_fd >= 0 && play_into_run(source, &job, planned->recording.info, options,
						   binary, session_fd, error);

	unlink(binary);
	return ok;
}

static bool find_pace(const trace *source, struct options *options, GError **error)
{
	guint index = 0;

	if (options->pace &&
	    !g_ptr_array_find_with_equal_func(source->events, options->pace, g_str_equal, &index))
		return op_fail(error, OP_ERROR_INPUT, "the trace has no %s; name one of its events",
			       options->pace);
	options->costs.pace = options->pace ? (int)index : -1;
	return true;
}

static bool replay(struct options *options, GError **error)
{
	g_autoptr(trace) source = trace_read(options->trace, error);
	struct op_session_dir dir = { 0 };
	g_auto(setup) planned = { 0 };

	if (source && options->shuffle)
		trace_shuffle_events(source, options->seed);

	bool ok = source &&
		  (options->cpu_id ? plan_for_cpu(&planned, source, options, error)
				   : make_plan(&planned.plan, source, options, error)) &&
		  find_pace(source, options, error) &&
		  op_session_dir_create(&dir, options->dir ?: OP_COMMAND_DIR, OP_READERS_OWNER,
					error) &&
		  record_in(&dir, source, &planned, options, error);

	op_session_dir_close(&dir);
	op_plan_clear(&planned.plan);
	return ok;
}

int main(int argc, const char **argv)
{
	struct options options = { .counters = 4, .samples = 2000, .interval_ms = 1 };
	g_autoptr(GError) error = NULL;
	bool ok = parse_options(&options, argc, argv, &error) && replay(&options, &error);

	g_free(options.trace);
	free(options.dir);
	free(options.pace);
	free(options.cpu_id);
	free(options.cpu_model);
	free(options.preset);
	free(options.keep);
	if (ok)
		return EXIT_SUCCESS;

	g_autofree char *message = op_printable(error->message);

	fprintf(stderr, "replay: %s\n", message);
	return EXIT_FAILURE;
}
