// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/run_marks.h"

#include "libop/base/stretch.h"
#include "libop/capture/capture.h"

typedef void mark_handler(struct op_run_marks *marks, const struct op_mark *mark);

static void handle_all(struct op_run_marks *marks, const GArray *array, mark_handler *handle)
{
	for (guint i = 0; array && i < array->len; i++)
		handle(marks, &g_array_index(array, struct op_mark, i));
}

static void handle_stored(struct op_run_marks *marks, mark_handler *handle)
{
	const GArray *block;

	op_run_reader_rewind(marks->reader);
	while ((block = op_run_reader_next_marks(marks->reader)))
		handle_all(marks, block, handle);
}

bool op_phases_selected(op_profile_spec *selection, struct op_phase_sums *const *phases,
			unsigned int nr_phases)
{
	if (!op_profile_spec_needs_phases(selection))
		return true;
	for (unsigned int i = 0; i < nr_phases; i++)
		if (op_profile_spec_keeps_phase(selection, phases[i]->interned_name))
			return true;
	return false;
}

static bool keeps_task(const struct op_run_marks *marks, uint32_t pid, uint32_t tid)
{
	return op_profile_spec_keeps_task(marks->selection, pid, tid);
}

static bool in_selected_phase(const struct op_run_marks *marks, uint32_t pid, uint32_t tid,
			      uint64_t time)
{
	struct op_phase_sums *phases[OP_MAX_PHASES_AT_ONCE];

	return !op_profile_spec_needs_phases(marks->selection) ||
	       op_phases_selected(marks->selection, phases,
				  op_activities_at(marks->activities, pid, tid, time, phases));
}

static uint64_t wall_time(const struct op_run_marks *marks, uint64_t time)
{
	return op_wall_time(op_run_reader_info(marks->reader), time);
}

static bool keeps_time(const struct op_run_marks *marks, uint64_t time)
{
	return !marks->window || op_stretches_hold(marks->window, wall_time(marks, time));
}

/* How much of the @ns before @end is in the window. */
static uint64_t kept_ns(const struct op_run_marks *marks, uint64_t end, uint64_t ns)
{
	struct op_stretch wall = { wall_time(marks, end - ns), wall_time(marks, end) };

	return marks->window ? op_stretches_overlap(marks->window, wall) : ns;
}

/* A loss outside the window can still take away an activity that reaches into it. */
static void pair(struct op_run_marks *marks, const struct op_mark *mark)
{
	if (mark->kind == OP_MARK_LOSS && !mark->is_echo &&
	    keeps_task(marks, mark->pid, mark->tid)) {
		marks->lost += keeps_time(marks, mark->time) ? mark->value : 0;
		marks->has_gaps = true;
	}
	if (marks->activities)
		op_activities_add(marks->activities, mark);
}

static void show_mark(struct op_run_marks *marks, const struct op_mark *mark)
{
	struct op_mark shown = *mark;

	if (mark->kind == OP_MARK_SYNC || mark->kind == OP_MARK_NAME ||
	    mark->kind == OP_MARK_RESET || mark->kind == OP_MARK_CUT || mark->is_echo ||
	    !keeps_task(marks, mark->pid, mark->tid))
		return;
	if (!keeps_time(marks, mark->time))
		return;
	if (mark->kind != OP_MARK_LOSS &&
	    !in_selected_phase(marks, mark->pid, mark->tid, mark->time))
		return;
	shown.time = wall_time(marks, mark->time);
	marks->visitor->mark(marks->visitor->context, &shown);
	marks->any_selected = true;
}

static bool meets_window(const struct op_run_marks *marks, const struct op_span *span)
{
	if (span->match != OP_SPAN_MATCHED)
		return keeps_time(marks,
				  span->match == OP_SPAN_ONLY_BEGIN ? span->start : span->end);
	return keeps_time(marks, span->start) || kept_ns(marks, span->end, span->end - span->start);
}

static bool is_in_view(const struct op_run_marks *marks, const struct op_span *span)
{
	return meets_window(marks, span) && keeps_task(marks, span->pid, span->tid);
}

/* That is, it is of a selected phase, or lies within one. Only one in view counts as a match. */
static bool is_in_selection(void *context, const struct op_span *span)
{
	const struct op_run_marks *marks = context;

	if (!is_in_view(marks, span))
		return false;
	return op_phases_selected(marks->selection, &span->phase, 1) ||
	       (in_selected_phase(marks, span->pid, span->tid, span->start) &&
		in_selected_phase(marks, span->pid, span->tid, span->end));
}

static void add_span(void *context, const struct op_span *span)
{
	struct op_run_marks *marks = context;
	const struct op_visitor *visitor = marks->visitor;
	struct op_phase *phase = &span->phase->phase;

	if (span->is_echo || !is_in_view(marks, span))
		return;
	marks->any_selected |= visitor->wants_phases || visitor->activity;
	phase->unmatched_begins += span->match == OP_SPAN_ONLY_BEGIN;
	phase->unmatched_ends += span->match == OP_SPAN_ONLY_END;
	if (span->match != OP_SPAN_MATCHED)
		return;
	phase->total_ns += kept_ns(marks, span->end, span->fresh_ns);
	if (span->goes_on)
		return;
	op_phase_add_activity(span->phase, span->end - span->start);
	if (visitor->activity)
		visitor->activity(visitor->context,
				  &(struct op_activity){ phase, wall_time(marks, span->start),
							 wall_time(marks, span->end), span->pid,
							 span->tid });
}

/* The syncs and names that a capture is read with. */
static GArray *known_marks(op_run_reader *reader)
{
	GArray *known = g_array_new(false, false, sizeof(struct op_mark));
	const GArray *block;

	op_run_reader_rewind(reader);
	while ((block = op_run_reader_next_marks(reader))) {
		for (guint i = 0; i < block->len; i++) {
			struct op_mark mark = g_array_index(block, struct op_mark, i);

			if (mark.kind != OP_MARK_SYNC && mark.kind != OP_MARK_NAME)
				continue;
			mark.name = g_intern_string(mark.name);
			g_array_append_val(known, mark);
		}
	}
	return known;
}

static GArray *captured_marks(struct op_run_marks *marks)
{
	const char *adapter = op_run_reader_info(marks->reader)->marks;
	op_capture *capture = marks->selection->capture;

	if (!adapter)
		return NULL;
	if (!capture) {
		op_warn(marks->warnings,
			"programs sent their marks to %s; give the outside recorder's log with --capture=FILE",
			adapter);
		return NULL;
	}

	g_autoptr(GArray) known = known_marks(marks->reader);
	GArray *captured =
		op_capture_marks(capture, adapter, known, marks->warnings, &marks->capture_failure);

	marks->in_capture = captured;
	return captured;
}

static void end_source(const struct op_run_marks *marks)
{
	if (marks->activities)
		op_activities_end_source(marks->activities);
}

void op_run_marks_load(struct op_run_marks *marks, op_phase_set *phases)
{
	const struct op_visitor *visitor = marks->visitor;

	if (op_profile_spec_needs_phases(marks->selection) || visitor->wants_phases ||
	    visitor->activity)
		marks->activities = op_activities_new(phases);
	else if (!visitor->mark)
		return;

	g_autoptr(GArray) captured = captured_marks(marks);

	handle_stored(marks, pair);
	end_source(marks);
	handle_all(marks, captured, pair);
	end_source(marks);
	if (op_profile_spec_needs_phases(marks->selection))
		op_activities_keep(marks->activities, is_in_selection, marks);
	if (marks->activities)
		op_activities_for_each(marks->activities, add_span, marks);
	if (visitor->mark) {
		handle_stored(marks, show_mark);
		handle_all(marks, captured, show_mark);
	}
}
