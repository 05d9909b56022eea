// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * make_session DIR NAME: adds a run with known contents to a session. Standard input has a
 * statement on each line, in words separated by tabs, which may hold C escapes:
 *
 *   event NAME COUNT SET [UNIT_MASK [KERNEL]]   set -1 is always on; the sets take turns
 *   image PATH [PROBLEM]
 *   symbol NAME EVENTS...   a function of the last image, and its true events in every slice, for
 *                           each event; the name "-" is no symbol, and "?" leaves no samples
 *   stack NAMES EVENTS...   the same for a comma list of earlier symbols, the innermost first; any
 *                           other name is an address in no mapping
 *   cut NAME REASON         for stacks: the frame that ends one cut short for this reason
 *   task PID TID CPU        runs the functions that follow; the next image is its application
 *   comms PROCESS THREAD | cgroup PATH   of that task, for the functions that follow
 *   mark KIND NS PID TID [NAME | VALUE [STREAM]]   an event, begin, end, sync, loss, name or reset,
 *                           NS after the start; a slice takes 1 ms, with its samples in the middle
 *   during FIRST LAST       the functions that follow run only in these slices
 *   pending N               counters begin so far into their first period
 *   adapter ADAPTER         as given to --marks
 *   build ID                the build id of the images that follow
 *   kind software | clock   of the last event, which is otherwise a hardware one
 *   later NS                delays the start by the wall clock
 *   separate FLAGS | depth N | slices N | system | lost N | note EVENT_MASK TEXT | unfinished
 */
#include "libop/store/run_writer.h"
#include "libop/store/session.h"

#include <stdio.h>
#include <stdlib.h>

#define FUNCTION_SIZE 16
#define UNDESCRIBED_IMAGE 9999

struct span {
	uint64_t first, last; /* slices */
};

struct function {
	struct op_location location;
	GArray *stack; /* of locations, or NULL */
	struct op_task task;
	struct span span;
	uint32_t cpu;
	bool sampled;
	uint64_t rate[OP_MAX_EVENTS];
	uint64_t pending[OP_MAX_EVENTS]; /* events since the last sample */
};

static uint64_t head_start;
static struct op_run_info info = {
	.engine = "perf",
	.command = "app",
	.host = "host",
	.cpu_model = "Test CPU",
	.cpu_mhz = 2400,
	.start = OP_NS_PER_S,
	.wall_start = 1700000000 * OP_NS_PER_S,
	.interval_ns = OP_NS_PER_MS,
	.nr_sets = 1,
};
static const char *build_id = "";
static uint32_t always_on, last_image, last_name;
static unsigned int nr_slices = 100;
static struct op_task task = { .pid = 1, .tid = 1, .application = 1 };
static struct span span = { 0, UINT64_MAX };
static uint32_t cpu, last_cpu;
static bool unfinished;
static GArray *functions;
static GHashTable *indexes; /* of functions, by name */

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 0);
}

static GPtrArray *read_statements(void)
{
	GPtrArray *statements = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autofree char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0) {
		char **words = g_strsplit(g_strchomp(line), "\t", -1);

		for (char **word = words; *word; word++) {
			g_autofree char *escaped = *word;

			*word = g_strcompress(escaped);
		}
		g_ptr_array_add(statements, words);
	}
	return statements;
}

static void add_event(char **words)
{
	unsigned int index = info.events.length++;

	info.events.at[index] = (struct op_event){
		.name = g_intern_string(words[1]),
		.description = "A test event",
		.count = number(words[2]),
		.unit_mask = words[4] ? number(words[4]) : 0,
		.kernel = !words[4] || !words[5] || number(words[5]),
		.user = true,
	};
	if (words[3][0] == '-')
		always_on |= OP_BIT(index);
	else
		info.sets[index] = number(words[3]);
	info.nr_sets = MAX(info.nr_sets, info.sets[index] + 1);
}

static void set_kind(struct op_event *event, const char *kind)
{
	event->kind = OP_EVENT_SOFTWARE;
	event->clock = g_str_equal(kind, "clock");
}

static void describe_run(char **words)
{
	if (g_str_equal(words[0], "event"))
		add_event(words);
	else if (g_str_equal(words[0], "kind"))
		set_kind(&info.events.at[info.events.length - 1], words[1]);
	else if (g_str_equal(words[0], "slices"))
		nr_slices = number(words[1]);
	else if (g_str_equal(words[0], "depth"))
		info.stack_depth = number(words[1]);
	else if (g_str_equal(words[0], "separate"))
		info.separate = number(words[1]);
	else if (g_str_equal(words[0], "adapter"))
		info.marks = g_intern_string(words[1]);
	else if (g_str_equal(words[0], "later"))
		info.wall_start += number(words[1]);
	else if (g_str_equal(words[0], "system"))
		info.scope = OP_SCOPE_SYSTEM;
	else if (g_str_equal(words[0], "unfinished"))
		unfinished = true;
}

static void add_function(op_run_writer *writer, char **words)
{
	uint64_t offset = (uint64_t)functions->len * FUNCTION_SIZE;
	struct op_symbol symbol = { last_image, offset, FUNCTION_SIZE, offset, words[1] };
	struct function function = { { last_image, offset },
				     .task = task,
				     .span = span,
				     .cpu = cpu,
				     .sampled = !g_str_equal(words[1], "?") };

	for (unsigned int i = 0; words[2 + i]; i++)
		function.rate[i] = number(words[2 + i]);
	if (function.sampled && !g_str_equal(words[1], "-"))
		op_run_writer_add_symbol(writer, &symbol);
	g_hash_table_insert(indexes, words[1], GUINT_TO_POINTER(functions->len));
	g_array_append_val(functions, function);
}

static void add_cut(op_run_writer *writer, char **words)
{
	struct function function = { .location = { ++last_image, number(words[2]) } };

	op_run_writer_add_image(writer, &(struct op_image){ last_image, OP_IMAGE_CUT,
							    OP_CUT_IMAGE_PATH, "", NULL });
	g_hash_table_insert(indexes, words[1], GUINT_TO_POINTER(functions->len));
	g_array_append_val(functions, function);
}

static void add_stack(char **words)
{
	g_auto(GStrv) names = g_strsplit(words[1], ",", 0);
	struct function function = { .stack = g_array_new(false, false, sizeof(struct op_location)),
				     .task = task,
				     .span = span,
				     .cpu = cpu,
				     .sampled = true };

	for (char **name = names; *name; name++) {
		struct op_location frame = { .image = UNDESCRIBED_IMAGE };
		void *index;

		if (g_hash_table_lookup_extended(indexes, *name, NULL, &index))
			frame = g_array_index(functions, struct function, GPOINTER_TO_UINT(index))
					.location;
		g_array_append_val(function.stack, frame);
	}
	for (unsigned int i = 0; words[2 + i]; i++)
		function.rate[i] = number(words[2 + i]);
	g_array_append_val(functions, function);
}

static void set_task(char **words)
{
	task = (struct op_task){ .pid = number(words[1]),
				 .tid = number(words[2]),
				 .application = last_image + 1 };
	cpu = number(words[3]);
	last_cpu = MAX(last_cpu, cpu);
}

static void add_mark(op_run_writer *writer, char **words)
{
	static const char *const kinds[OP_NR_MARK_KINDS] = {
		[OP_MARK_EVENT] = "event", [OP_MARK_BEGIN] = "begin", [OP_MARK_END] = "end",
		[OP_MARK_SYNC] = "sync",   [OP_MARK_LOSS] = "loss",   [OP_MARK_NAME] = "name",
		[OP_MARK_RESET] = "reset",
	};
	struct op_mark mark = { .time = info.start + number(words[2]),
				.pid = number(words[3]),
				.tid = number(words[4]) };

	while (mark.kind < OP_MARK_RESET && !g_str_equal(words[1], kinds[mark.kind]))
		mark.kind++;
	if (mark.kind == OP_MARK_BEGIN || mark.kind == OP_MARK_END || mark.kind == OP_MARK_NAME) {
		mark.name = words[5] ?: "";
	} else if (words[5]) {
		mark.value = number(words[5]);
		mark.stream = words[6] ? number(words[6]) : 0;
	}
	op_run_writer_add_mark(writer, &mark);
}

static void add_content(op_run_writer *writer, char **words)
{
	if (g_str_equal(words[0], "image"))
		op_run_writer_add_image(writer, &(struct op_image){ ++last_image,
								    g_str_equal(words[1], "vmlinux")
									    ? OP_IMAGE_KERNEL
									    : OP_IMAGE_FILE,
								    words[1], build_id, words[2] });
	else if (g_str_equal(words[0], "build"))
		build_id = g_intern_string(words[1]);
	else if (g_str_equal(words[0], "symbol"))
		add_function(writer, words);
	else if (g_str_equal(words[0], "cut"))
		add_cut(writer, words);
	else if (g_str_equal(words[0], "stack"))
		add_stack(words);
	else if (g_str_equal(words[0], "task"))
		set_task(words);
	else if (g_str_equal(words[0], "comms"))
		op_run_writer_add_comms(writer, task.comms = ++last_name,
					(struct op_comms){ words[1], words[2] });
	else if (g_str_equal(words[0], "cgroup"))
		op_run_writer_add_cgroup(writer, task.cgroup = ++last_name, words[1]);
	else if (g_str_equal(words[0], "during"))
		span = (struct span){ number(words[1]), number(words[2]) };
	else if (g_str_equal(words[0], "mark"))
		add_mark(writer, words);
	else if (g_str_equal(words[0], "lost"))
		op_run_writer_add_loss(writer,
				       &(struct op_loss){ OP_LOSS_BUFFER_FULL, number(words[1]) });
	else if (g_str_equal(words[0], "pending"))
		head_start = number(words[1]);
	else if (g_str_equal(words[0], "note"))
		op_run_writer_add_note(
			writer, &(struct op_note){ .events = number(words[1]), .text = words[2] });
}

static void run_event(struct op_slice *slice, unsigned int event, GArray *samples)
{
	uint64_t period = info.events.at[event].count;
	uint64_t index = (slice->start - info.start) / info.interval_ns;

	slice->active |= OP_BIT(event);
	slice->readings[event].running_ns = slice->ns;
	for (unsigned int i = 0; i < functions->len; i++) {
		struct function *function = &g_array_index(functions, struct function, i);
		struct op_resolved_sample sample = {
			.time = slice->start + slice->ns / 2,
			.period = period,
			.event = event,
			.cpu = function->cpu,
			.task = function->task,
			.depth = function->stack ? function->stack->len : 1,
			.frames = function->stack ? (void *)function->stack->data
						  : &function->location,
		};

		if (info.scope == OP_SCOPE_SYSTEM && function->cpu != slice->lane)
			continue;
		if (index < function->span.first || index > function->span.last)
			continue;
		slice->readings[event].count += function->rate[event];
		if (function->sampled)
			function->pending[event] += function->rate[event];
		for (; function->pending[event] + head_start >= period;
		     function->pending[event] -= period)
			g_array_append_val(samples, sample);
	}
}

static void add_slice(op_run_writer *writer, unsigned int index, uint32_t lane)
{
	g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct op_resolved_sample));
	struct op_slice slice = {
		.lane = lane,
		.start = info.start + index * info.interval_ns,
		.end = info.start + (index + 1) * info.interval_ns,
		.ns = info.interval_ns,
		.gauges.between_sets_ns = info.nr_sets > 1 ? info.interval_ns / 50 : 0,
	};

	for (unsigned int event = 0; event < info.events.length; event++)
		if ((always_on & OP_BIT(event)) || info.sets[event] == index % info.nr_sets)
			run_event(&slice, event, samples);
	op_run_writer_add_slice(writer, &slice, (void *)samples->data, samples->len);
}

static bool write_run(int session, const GPtrArray *statements, GError **error)
{
	g_autoptr(op_run_writer) writer = op_run_writer_new(session, &info, error);

	if (!writer)
		return false;
	for (unsigned int i = 0; i < statements->len; i++)
		add_content(writer, statements->pdata[i]);
	for (unsigned int i = 0; i < nr_slices; i++) {
		for (uint32_t lane = 0; lane <= (info.scope == OP_SCOPE_SYSTEM ? last_cpu : 0);
		     lane++)
			add_slice(writer, i, lane);
		if (op_run_writer_is_full(writer) && !op_run_writer_flush(writer, error))
			return false;
	}
	return unfinished ? op_run_writer_flush(writer, error)
			  : op_run_writer_finish(writer, error);
}

static bool make_session(const char *path, const char *name, GError **error)
{
	g_autoptr(GPtrArray) statements = read_statements();
	struct op_session_dir dir;

	for (unsigned int i = 0; i < statements->len; i++)
		describe_run(statements->pdata[i]);
	if (!op_session_dir_create(&dir, path, false, error))
		return false;

	op_autoclose int session = op_session_create(&dir, name, error);

	op_session_dir_close(&dir);
	return session >= 0 && write_run(session, statements, error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (argc != 3) {
		fputs("usage: make_session DIR NAME < DESCRIPTION\n", stderr);
		return EXIT_FAILURE;
	}
	functions = g_array_new(false, false, sizeof(struct function));
	indexes = g_hash_table_new(g_str_hash, g_str_equal);
	if (make_session(argv[1], argv[2], &error))
		return EXIT_SUCCESS;
	fprintf(stderr, "make_session: %s\n", error->message);
	return EXIT_FAILURE;
}
