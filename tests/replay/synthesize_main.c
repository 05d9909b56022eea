// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * synthesize: plays a made-up machine of any size to the collector. Two sets of events take turns
 * on each CPU, each slice goes to a process taken at random, and each sample has a stack of 12
 * frames, through functions that have three callees each.
 */
#include "libop/model/rotation.h"
#include "libop/store/session.h"
#include "opcontrol/collect/collector.h"
#include "tests/replay/trace_binary.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define USAGE "synthesize DIR SAMPLES FUNCTIONS PROCESSES CPUS SEPARATE"

#define NR_EVENTS 4
#define NR_SETS 2
#define PERIOD 100003
#define SAMPLES_PER_SLICE 10
#define DEPTH 12
#define NR_CALLEES 3

/* Above any real one, whose files in /proc would be read. */
#define FIRST_PID (1 << 23)

struct machine {
	uint32_t samples, functions, processes, cpus;
	uint32_t separate; /* of enum op_separation */
	uint32_t random;
	uint64_t start;
	collector *sink;
};

static bool parse_sizes(struct machine *self, int argc, char **argv, GError **error)
{
	uint32_t *const fields[] = { &self->samples, &self->functions, &self->processes,
				     &self->cpus, &self->separate };

	if (argc != 2 + G_N_ELEMENTS(fields))
		return op_fail(error, OP_ERROR_INPUT, "usage: " USAGE);
	for (unsigned int i = 0; i < G_N_ELEMENTS(fields); i++) {
		guint64 value;

		if (!g_ascii_string_to_unsigned(argv[2 + i], 10, fields[i] != &self->separate,
						INT32_MAX, &value, error))
			return false;
		*fields[i] = value;
	}
	return true;
}

static bool begin_run(struct machine *self, int session_fd, GError **error)
{
	static const char *const names[NR_EVENTS] = { "a", "b", "c", "d" };
	struct op_run_info info = {
		.engine = "replay",
		.scope = OP_SCOPE_SYSTEM,
		.start = self->start,
		.wall_start = g_get_real_time() * OP_NS_PER_US,
		.interval_ns = OP_NS_PER_MS,
		.nr_sets = NR_SETS,
		.stack_depth = DEPTH,
		.separate = self->separate,
		.events.length = NR_EVENTS,
	};

	for (unsigned int i = 0; i < NR_EVENTS; i++) {
		info.events.at[i] = (struct op_event){
			.name = names[i], .description = "Made up", .count = PERIOD, .user = true
		};
		info.sets[i] = i % NR_SETS;
	}
	return collector_begin_run(self->sink, session_fd, &info, error);
}

static bool start_processes(struct machine *self, const char *binary, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	struct op_record mapped = { .type = OP_RECORD_MAPPING, .time = self->start };
	struct op_record started = { .type = OP_RECORD_TASK, .time = self->start };

	while (names->len < self->functions)
		g_ptr_array_add(names, g_strdup_printf("function_%u", names->len));

	bool ok =
		trace_binary_write(&(trace){ .functions = names }, binary, &mapped.mapping, error);

	for (uint32_t pid = FIRST_PID; ok && pid < FIRST_PID + self->processes; pid++) {
		started.task =
			(struct op_task_event){ .change = OP_TASK_EXEC, .pid = pid, .tid = pid };
		mapped.mapping.pid = mapped.mapping.tid = pid;
		ok = collector_add(self->sink, &started, error) &&
		     collector_add(self->sink, &mapped, error);
	}
	return ok;
}

static void draw_stack(struct machine *self, uint64_t frames[DEPTH])
{
	uint32_t function = 0;

	for (int i = DEPTH; i--;) {
		uint32_t call = op_random_below(&self->random, NR_CALLEES);

		frames[i] = trace_binary_address(function) + 1 + call;
		function = ((uint64_t)function * NR_CALLEES + 1 + call) % self->functions;
	}
}

static bool play_slice(struct machine *self, uint32_t cpu, uint64_t turn, GError **error)
{
	uint64_t start = self->start + turn * OP_NS_PER_MS, frames[DEPTH];
	uint32_t pid = FIRST_PID + op_random_below(&self->random, self->processes);
	struct op_slice slice = {
		.lane = cpu, .start = start, .end = start + OP_NS_PER_MS, .ns = OP_NS_PER_MS
	};
	struct op_record record = { .type = OP_RECORD_SAMPLE };

	for (unsigned int i = 0; i < SAMPLES_PER_SLICE; i++) {
		uint32_t event = (turn % NR_SETS + i * NR_SETS) % NR_EVENTS;

		slice.active |= OP_BIT(event);
		slice.readings[event].count += PERIOD;
		slice.readings[event].running_ns = slice.ns;
		draw_stack(self, frames);
		record.time = start + i * slice.ns / SAMPLES_PER_SLICE;
		record.sample = (struct op_raw_sample){
			.lane = cpu,
			.event = event,
			.cpu = cpu,
			.pid = pid,
			.tid = pid,
			.period = PERIOD,
			.depth = DEPTH,
			.frames = frames,
		};
		if (!collector_add(self->sink, &record, error))
			return false;
	}
	record = (struct op_record){ .type = OP_RECORD_SLICE, .time = slice.end, .slice = &slice };
	return collector_add(self->sink, &record, error);
}

static bool play(struct machine *self, GError **error)
{
	for (uint32_t i = 0; i < self->samples / SAMPLES_PER_SLICE; i++)
		if (!play_slice(self, i % self->cpus, i / self->cpus, error))
			return false;
	return collector_end_run(self->sink, error);
}

static bool record_in(struct machine *self, const struct op_session_dir *dir, GError **error)
{
	g_autofree char *top = g_canonicalize_filename(dir->path, NULL);
	g_autofree char *binary = g_build_filename(top, "synthetic", NULL);
	op_autoclose int session_fd = op_session_retire(dir, error)
					      ? op_session_create(dir, OP_CURRENT_SESSION, error)
					      : -1;
	g_autoptr(collector) sink = session_fd >= 0 ? collector_new(error) : NULL;

	self->sink = sink;

	bool ok = sink && begin_run(self, session_fd, error) &&
		  start_processes(self, binary, error) && play(self, error);

	unlink(binary);
	return ok;
}

int main(int argc, char **argv)
{
	struct machine machine = { .start = op_now() };
	struct op_session_dir dir = { 0 };
	g_autoptr(GError) error = NULL;
	bool ok = parse_sizes(&machine, argc, argv, &error) &&
		  op_session_dir_create(&dir, argv[1], false, &error) &&
		  record_in(&machine, &dir, &error);

	op_session_dir_close(&dir);
	if (!ok)
		fprintf(stderr, "synthesize: %s\n", error->message);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
