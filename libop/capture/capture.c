// SPDX-License-Identifier: GPL-2.0-or-later
/* writes -> signals -> the run's syncs among them -> a clock -> marks -> names */
#include "libop/capture/capture.h"

#include "libop/base/util.h"
#include "libop/capture/clock.h"
#include "libop/capture/file.h"
#include "libop/capture/names.h"
#include "libop/capture/sync.h"
#include "opmark/adapter.h"

#include <math.h>

#define MAX_ERROR_SHARE 0.1 /* of the shortest activity */
#define MAX_ERROR (1.0 * OP_NS_PER_MS)
#define MAX_DRIFT 0.01

struct op_capture {
	char *path;
	const op_legend *legend;
	struct op_writes writes;
	GStringChunk *names;
};

/* One run's part of a capture. */
struct run {
	const op_capture *capture;
	struct opmark_adapter adapter;
	uint64_t start; /* the time of the first sync */
	struct op_syncs syncs;
	GArray *signals, *marks;
	struct op_clock clock;
	unsigned int nr_found, nr_damaged, nr_foreign, nr_events;
	GPtrArray *warnings;
};

op_capture *op_capture_read(const char *path, const op_legend *legend, GError **error)
{
	g_autoptr(op_capture) capture = g_new0(op_capture, 1);

	capture->path = g_strdup(path);
	capture->legend = legend;
	capture->names = g_string_chunk_new(1024);
	return op_writes_read(&capture->writes, path, error) ? g_steal_pointer(&capture) : NULL;
}

void op_capture_free(op_capture *capture)
{
	if (!capture)
		return;
	g_array_unref(capture->writes.list);
	g_string_chunk_free(capture->names);
	g_free(capture->path);
	g_free(capture);
}

static bool is_direct(const struct run *run)
{
	return run->adapter.kind == OPMARK_ADAPTER_DIRECT;
}

static bool list_syncs(struct run *run, const GArray *known, GError **error)
{
	run->syncs.list = g_new(struct op_sync, known->len);
	for (unsigned int i = 0; i < known->len; i++) {
		const struct op_mark *mark = &g_array_index(known, struct op_mark, i);

		if (mark->kind != OP_MARK_SYNC)
			continue;
		if (!run->syncs.count)
			run->start = mark->time;
		run->syncs.list[run->syncs.count++] =
			(struct op_sync){ (double)(int64_t)(mark->time - run->start), mark->value,
					  OP_NOT_FOUND };
	}
	return run->syncs.count ||
	       op_fail(error, OP_ERROR_INPUT,
		       "the run has no syncs to line a capture up with; record it again");
}

static bool parse_adapter(struct run *run, const char *text, GError **error)
{
	if (text && !opmark_adapter_parse(&run->adapter, text) &&
	    run->adapter.kind != OPMARK_ADAPTER_MEMORY)
		return true;
	return op_fail(error, OP_ERROR_INPUT,
		       "the run sent no marks to a hardware recorder; leave out the capture, or "
		       "record with --marks=bus:FILE, output:PORT or direct:PORT");
}

static bool lacks_syncs(const struct run *run, GError **error)
{
	return op_fail(error, OP_ERROR_INPUT,
		       "%s holds %s of the run's %u syncs; give the capture that was made during "
		       "this run",
		       run->capture->path, is_direct(run) ? "too few" : "none", run->syncs.count);
}

static bool decode(struct run *run, GError **error)
{
	const GArray *writes = run->capture->writes.list;
	uint16_t port = run->adapter.port;
	uint64_t window;

	if (run->adapter.kind == OPMARK_ADAPTER_BUS) {
		if (!op_syncs_find_window(&run->syncs, writes, &window))
			return lacks_syncs(run, error);
		run->signals = op_decode_bus(writes, window);
		return true;
	}
	run->signals =
		is_direct(run) ? op_decode_direct(writes, port) : op_decode_output(writes, port);
	return run->signals->len ||
	       op_fail(error, OP_ERROR_INPUT,
		       "%s holds no write to port %#x; record that port, and write hexadecimal "
		       "addresses with 0x",
		       run->capture->path, port);
}

static bool match_syncs(struct run *run, GError **error)
{
	if (!is_direct(run))
		op_syncs_match(&run->syncs, run->signals);
	else if (!op_syncs_match_narrow(&run->syncs, run->signals, run->capture->writes.unit))
		return op_fail(error, OP_ERROR_INPUT,
			       "the run's syncs fit several parts of %s; cut it down to this run",
			       run->capture->path);
	return true;
}

static bool fit_clock(struct run *run, GError **error)
{
	g_autofree struct op_shared_moment *moments =
		g_new(struct op_shared_moment, run->syncs.count);

	for (unsigned int i = 0; i < run->syncs.count; i++) {
		const struct op_sync *sync = &run->syncs.list[i];

		if (sync->signal != OP_NOT_FOUND)
			moments[run->nr_found++] = (struct op_shared_moment){
				op_signal_at(run->signals, sync->signal)->time, sync->sent
			};
	}
	if (!run->nr_found)
		return lacks_syncs(run, error);
	return op_clock_fit(&run->clock, moments, run->nr_found, run->capture->writes.unit) ||
	       op_fail(error, OP_ERROR_INPUT,
		       "%s holds too few syncs to give its unit of time; name that in a header "
		       "such as time_ns,address,value",
		       run->capture->path);
}

static void add_mark(struct run *run, double time, struct op_mark mark)
{
	const struct op_mark *last = NULL;

	if (run->marks->len)
		last = &g_array_index(run->marks, struct op_mark, run->marks->len - 1);
	if (last && last->kind == OP_MARK_LOSS && mark.kind == OP_MARK_LOSS && !mark.value &&
	    !last->value)
		return;
	mark.time = run->start + (uint64_t)llround(fmax(time, 0));
	if (last)
		mark.time = MAX(mark.time, last->time);
	g_array_append_val(run->marks, mark);
}

static void add_signal(struct run *run, double time, const struct op_signal *signal)
{
	struct op_mark mark = { .value = signal->value, .kind = OP_MARK_LOSS };

	if (signal->flaw == OP_FLAW_FOREIGN || signal->kind == OPMARK_KIND_SYNC) {
		run->nr_foreign++;
		return;
	}
	if (signal->kind == OPMARK_KIND_EVENT) {
		mark.kind = OP_MARK_EVENT;
		mark.stream = signal->stream;
		run->nr_events++;
	} else if (signal->kind != OPMARK_KIND_LOSS) {
		mark.kind = signal->kind == OPMARK_KIND_BEGIN ? OP_MARK_BEGIN : OP_MARK_END;
		mark.tid = signal->value >> OPMARK_TOKEN_BITS;
		mark.value &= OPMARK_TOKEN_MASK;
	}
	run->nr_damaged += signal->flaw == OP_FLAW_DAMAGED;
	add_mark(run, time, mark);
}

static double time_of(const struct run *run, unsigned int signal)
{
	return op_clock_at(&run->clock, op_signal_at(run->signals, signal)->time);
}

/* The signal of a sync, or the first one after the place where it should have been. */
static unsigned int place_of(const struct run *run, const struct op_sync *sync, unsigned int from)
{
	if (sync->signal != OP_NOT_FOUND)
		return sync->signal;
	while (from < run->signals->len && time_of(run, from) < sync->sent)
		from++;
	return from;
}

/* The run keeps no sync whose sending was interrupted, which leaves a gap in their numbers. */
static bool is_skipped_before(const struct run *run, const struct op_sync *sync,
			      const struct op_signal *signal)
{
	uint64_t mask = is_direct(run) ? OPMARK_DIRECT_SYNC_MASK : OPMARK_EVENT_MASK;
	uint64_t first;

	if (signal->kind != OPMARK_KIND_SYNC || sync == run->syncs.list)
		return false;
	first = sync[-1].value + 1;
	return ((signal->value - first) & mask) < ((sync->value - first) & OPMARK_EVENT_MASK);
}

/* The run lasts from its first sync to its last. Where one is missing, so may marks be. */
static void collect_marks(struct run *run)
{
	unsigned int next = place_of(run, run->syncs.list, 0);

	for (unsigned int i = 0; i < run->syncs.count; i++) {
		const struct op_sync *sync = &run->syncs.list[i];

		for (unsigned int end = place_of(run, sync, next); next < end; next++) {
			const struct op_signal *signal = op_signal_at(run->signals, next);

			if (!is_skipped_before(run, sync, signal))
				add_signal(run, time_of(run, next), signal);
		}
		if (sync->signal == OP_NOT_FOUND)
			add_mark(run, sync->sent, (struct op_mark){ .kind = OP_MARK_LOSS });
		else if (sync->signal == next)
			next++;
	}
}

/* From a begin to the same thread's next mark of an activity, if that is its end. */
static double shortest_activity(const GArray *marks)
{
	g_autoptr(GHashTable) previous = g_hash_table_new(g_int_hash, g_int_equal);
	double shortest = INFINITY;

	for (unsigned int i = 0; i < marks->len; i++) {
		struct op_mark *mark = &g_array_index(marks, struct op_mark, i);
		const struct op_mark *begin;

		if (!mark->name)
			continue;
		begin = g_hash_table_lookup(previous, &mark->tid);
		if (begin && begin->kind == OP_MARK_BEGIN && mark->kind == OP_MARK_END)
			shortest = fmin(shortest, (double)(mark->time - begin->time));
		g_hash_table_insert(previous, &mark->tid, mark);
	}
	return shortest;
}

static void warn_of_clock(const struct run *run)
{
	double unit = run->capture->writes.unit, error = run->clock.error;
	double shortest = shortest_activity(run->marks);

	if (run->nr_found == 1)
		op_warn(run->warnings,
			"the capture holds only one sync, so its clock's drift is not corrected");
	else if (run->nr_found == 2)
		op_warn(run->warnings,
			"the capture holds only two syncs, so its alignment cannot be checked");
	if (unit && fabs(run->clock.line.rate / unit - 1) > MAX_DRIFT)
		op_warn(run->warnings,
			"a second of the capture lasts %.4g s in the run, whose clock is used; "
			"check the capture's unit of time",
			run->clock.line.rate / unit);
	if (error >= 1 && error > shortest * MAX_ERROR_SHARE)
		op_warn(run->warnings,
			"the capture lines up with the run only to %.3f us, and the shortest "
			"activity lasts %.3f us, so samples may go to the wrong phase",
			error / OP_NS_PER_US, shortest / OP_NS_PER_US);
	else if (error > MAX_ERROR)
		op_warn(run->warnings,
			"the capture lines up with the run only to %.3f us; check the recorder's "
			"clock",
			error / OP_NS_PER_US);
}

static void warn_of_marks(const struct run *run)
{
	if (run->nr_found < run->syncs.count)
		op_warn(run->warnings,
			"the capture lacks %u of the run's %u syncs, so marks may be missing "
			"there too; record the whole run",
			run->syncs.count - run->nr_found, run->syncs.count);
	if (run->nr_damaged)
		op_warn(run->warnings,
			"the capture has damaged or unfinished marks (%u), which count as losses",
			run->nr_damaged);
	if (run->nr_foreign)
		op_warn(run->warnings,
			"something else wrote to the adapter during the run: writes were left out "
			"(%u), and others may pass for marks",
			run->nr_foreign);
	if (is_direct(run) && run->adapter.port == OP_DELAY_PORT)
		op_warn(run->warnings,
			"Linux also writes to port 0x80, as a delay, and that can pass for a mark; "
			"boot with io_delay=none to rule it out");
	if (is_direct(run) && run->nr_events)
		op_warn(run->warnings,
			"the direct adapter carries only the low 5 bits of each event");
}

GArray *op_capture_marks(op_capture *capture, const char *adapter, const GArray *known,
			 GPtrArray *warnings, GError **error)
{
	struct run run = { .capture = capture, .warnings = warnings };

	if (parse_adapter(&run, adapter, error) && list_syncs(&run, known, error) &&
	    decode(&run, error) && match_syncs(&run, error) && fit_clock(&run, error)) {
		run.marks = g_array_new(false, false, sizeof(struct op_mark));
		collect_marks(&run);
		op_name_tokens(run.marks, is_direct(&run) ? OPMARK_DIRECT_MASK : OPMARK_TOKEN_MASK,
			       known, capture->legend, capture->names, warnings);
		warn_of_marks(&run);
		warn_of_clock(&run);
	}
	op_clock_clear(&run.clock);
	g_clear_pointer(&run.signals, g_array_unref);
	g_free(run.syncs.list);
	return run.marks;
}
