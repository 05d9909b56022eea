// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * synthesize: plays a made-up machine of any size to the queue and the collector. Sets of
 * events take turns on each CPU, each slice goes to a process taken at random, and each sample has
 * a stack of 12 frames, through functions that have three callees each. Given a rotation, times and
 * counts are uneven, so that they take as much room as real ones.
 */
#include "libop/model/rotation.h"
#include "libop/store/session.h"
#include "opcontrol/collect/collector.h"
#include "opcontrol/engine/queue.h"
#include "tests/replay/trace_binary.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define USAGE                                                                                      \
	"synthesize DIR SAMPLES FUNCTIONS PROCESSES CPUS SEPARATE [DEPTH [EVENTS SETS TURN_MS]]"

#define PERIOD 100003
#define SAMPLES_PER_SLICE 10
#define SLICES_PER_POP 2500 /* as many samples as 256 busy CPUs take in 25 ms */
#define DEPTH 12
#define NR_CALLEES 3

/* Above any real one, whose files in /proc would be read. */
#define FIRST_PID (1 << 23)

struct machine {
	uint32_t samples, functions, processes, cpus;
	uint32_t separate; /* of enum op_separation */
	uint32_t depth;	   /* how many of the frames are kept */
	uint32_t events, sets, turn_ms;
	bool is_uneven;
	uint32_t random;
	uint64_t start;
	struct queue *queue; /* each CPU is a producer */
	collector *sink;
};

static bool parse_sizes(struct machine *self, int argc, char **argv, GError **error)
{
	uint32_t *const fields[] = { &self->samples, &self->functions, &self->processes,
				     &self->cpus,    &self->separate,  &self->depth,
				     &self->events,  &self->sets,      &self->turn_ms };

	unsigned int given = MAX(argc, 2) - 2;

	if (given != 5 && given != 6 && given != G_N_ELEMENTS(fields))
		return op_fail(error, OP_ERROR_INPUT, "usage: " USAGE);
	for (unsigned int i = 0; i < given; i++) {
		guint64 value;

		if (!g_ascii_string_to_unsigned(argv[2 + i], 10, fields[i] != &self->separate,
						fields[i] == &self->depth ? DEPTH : INT32_MAX,
						&value, error))
			return false;
		*fields[i] = value;
	}
	self->is_uneven = given == G_N_ELEMENTS(fields);
	return (self->events <= OP_MAX_EVENTS && self->events % self->sets == 0) ||
	       op_fail(error, OP_ERROR_INPUT, "give up to 32 events, in sets of equal size");
}

static bool begin_run(struct machine *self, int session_fd, GError **error)
{
	struct op_run_info info = {
		.engine = "replay",
		.scope = OP_SCOPE_SYSTEM,
		.start = self->start,
		.wall_start = g_get_real_time() * OP_NS_PER_US,
		.interval_ns = self->turn_ms * OP_NS_PER_MS,
		.nr_sets = self->sets,
		.stack_depth = self->depth > 1 ? self->depth : 0,
		.separate = self->separate,
		.events.length = self->events,
	};

	for (unsigned int i = 0; i < self->events; i++) {
		char name[] = { (char)('a' + i % 26), i < 26 ? '\0' : '2', '\0' };

		info.events.at[i] = (struct op_event){ .name = g_intern_string(name),
						       .description = "Made up",
						       .count = PERIOD,
						       .user = true };
		info.sets[i] = i % self->sets;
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

static uint32_t noise(struct machine *self, uint32_t limit)
{
	return self->is_uneven ? op_random_below(&self->random, limit) : 0;
}

static uint64_t turn_start(const struct machine *self, uint32_t cpu, uint64_t turn)
{
	uint64_t ns = self->turn_ms * OP_NS_PER_MS;
	uint64_t scrambled = (turn * self->cpus + cpu) * UINT64_C(0x9e3779b97f4a7c15);

	return self->start + turn * ns + (self->is_uneven ? scrambled * scrambled % (ns / 2) : 0);
}

static void play_slice(struct machine *self, uint32_t cpu, uint64_t turn)
{
	uint64_t start = turn_start(self, cpu, turn), end = turn_start(self, cpu, turn + 1);
	uint64_t step = (end - start) / SAMPLES_PER_SLICE, frames[DEPTH];
	uint32_t pid = FIRST_PID + op_random_below(&self->random, self->processes);
	struct op_slice slice = { .lane = cpu, .start = start, .end = end, .ns = end - start };
	struct op_raw_sample sample = {
		.lane = cpu,
		.cpu = cpu,
		.pid = pid,
		.tid = pid,
		.period = PERIOD,
		.depth = self->depth,
		.frames = frames,
	};
	g_autoptr(GPtrArray) batch = g_ptr_array_sized_new(SAMPLES_PER_SLICE + 1);

	for (unsigned int i = 0; i < SAMPLES_PER_SLICE; i++) {
		uint32_t event = (turn % self->sets + i * self->sets) % self->events;

		slice.active |= OP_BIT(event);
		slice.readings[event].count += PERIOD + noise(self, PERIOD) - noise(self, PERIOD);
		slice.readings[event].running_ns = slice.ns - noise(self, OP_NS_PER_US);
		draw_stack(self, frames);
		sample.event = event;
		g_ptr_array_add(batch,
				op_record_sample(start + i * step + noise(self, step), &sample));
	}
	g_ptr_array_add(batch, op_record_slice(&slice));
	queue_push(self->queue, cpu, batch, slice.end);
}

static bool collect(struct machine *self, GError **error)
{
	g_autoptr(GPtrArray) records = queue_pop(self->queue);

	return collector_add_all(self->sink, records, error);
}

static bool play(struct machine *self, GError **error)
{
	bool ok = true;

	self->queue = queue_new();
	for (uint32_t cpu = 0; cpu < self->cpus; cpu++)
		queue_add_producer(self->queue);
	for (uint32_t i = 0; ok && self->cpus && i < self->samples / SAMPLES_PER_SLICE; i++) {
		play_slice(self, i % self->cpus, i / self->cpus);
		if (i % SLICES_PER_POP == SLICES_PER_POP - 1)
			ok = collect(self, error);
	}
	queue_remove_producers(self->queue);
	ok = ok && collect(self, error) && collector_end_run(self->sink, error);
	queue_free(self->queue);
	return ok;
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
	struct machine machine = {
		.depth = DEPTH, .events = 4, .sets = 2, .turn_ms = 1, .start = op_now()
	};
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
