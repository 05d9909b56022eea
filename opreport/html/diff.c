// SPDX-License-Identifier: GPL-2.0-or-later
/* The page of a comparison. page/diff/comparison.d.ts describes its data. */
#include "opreport/data/diff.h"

#include "opreport/compare/stack_pairs.h"
#include "opreport/compare/words.h"
#include "opreport/html/document.h"
#include "opreport/html/html.h"
#include "opreport/model/warnings.h"

#include <math.h>

/* Of all events together. Every finding and total has its row besides. */
#define MAX_OTHER_ROWS 4000
#define MAX_FRAMES 64000

extern const char diff_page[], diff_styles[], diff_scripts[];

EMBED(diff_page, PAGE("diff/page.html"));
EMBED(diff_styles, PAGE("page.css") PAGE("charts/charts.css") PAGE("diff/page.css"));
// clang-format off
EMBED(diff_scripts, PAGE("dom.js") PAGE("labels.js") PAGE("theme.js")
		    PAGE("charts/flame_view.js") PAGE("diff/view.js") PAGE("diff/tables.js")
		    PAGE("diff/flame.js") PAGE("diff/main.js"));
// clang-format on

static json_t *from_new_text(char *text)
{
	g_autofree char *owned = text;

	return from_text(owned);
}

/* What JSON says of it, and how text words that. */
static json_t *from_row(const struct difference *d)
{
	json_t *row = from_difference(d);

	json_object_set_new(row, "words",
			    json_pack("[ooooo]", from_new_text(format_side(d, BEFORE, true)),
				      from_new_text(format_side(d, AFTER, true)),
				      from_new_text(format_change_events(d, true)),
				      from_new_text(format_change_percent(d)),
				      from_new_text(format_change_interval(d, true))));
	return row;
}

/* Fills @places with the place of each row, by its difference. */
static void add_rows(json_t *event, const comparison *c, unsigned int pair, GHashTable *places)
{
	unsigned int others = 0, limit = MAX_OTHER_ROWS / c->pairing->columns->len;
	json_t *rows = json_array();

	for (guint i = 0; i < c->differences->len; i++) {
		struct difference *d = comparison_at(c, i);

		if (d->pair != pair)
			continue;
		if (d->function && !op_change_is_finding(&d->change) && ++others > limit)
			continue;
		g_hash_table_insert(places, d, GSIZE_TO_POINTER(json_array_size(rows)));
		json_array_append_new(rows, from_row(d));
	}
	json_object_set_new(event, "rows", rows);
	json_object_set_new(event, "omittedRows", from_count(others - MIN(others, limit)));
}

static double width_of(const struct frame_pair *frame)
{
	return fmax(frame->events[BEFORE], frame->events[AFTER]);
}

static int widest_first(const void *a, const void *b)
{
	return OP_COMPARE(*(const double *)b, *(const double *)a);
}

/* At most @limit frames are wider. No caller is narrower than its callee, so they are a tree. */
static double find_cut(const GPtrArray *frames, unsigned int limit)
{
	g_autoptr(GArray) widths = g_array_new(false, false, sizeof(double));

	for (guint i = 0; i < frames->len; i++)
		g_array_append_vals(widths, &(double){ width_of(frames->pdata[i]) }, 1);
	g_array_sort(widths, widest_first);
	return widths->len > limit ? g_array_index(widths, double, limit) : 0;
}

static json_t *from_frame(const struct frame_pair *frame, GHashTable *places)
{
	return json_pack("[ii ff ff i]", frame->depth, frame->name ? frame->name->number : 0,
			 frame->events[BEFORE], frame->events[AFTER], frame->own[BEFORE],
			 frame->own[AFTER],
			 GPOINTER_TO_INT(g_hash_table_lookup(places, frame->finding)));
}

static void add_frames(json_t *event, const stack_pairs *stacks, GHashTable *places)
{
	unsigned int omitted = 0, nr_events = stacks->comparison->pairing->columns->len;
	double cut = find_cut(stacks->frames, MAX_FRAMES / nr_events);
	json_t *frames = json_array();

	for (guint i = 0; i < stacks->frames->len; i++) {
		const struct frame_pair *frame = stacks->frames->pdata[i];

		if (!frame->parent || width_of(frame) > cut)
			json_array_append_new(frames, from_frame(frame, places));
		else
			omitted += width_of(frame) > 0;
	}
	json_object_set_new(event, "frames", frames);
	json_object_set_new(event, "omittedFrames", from_count(omitted));
}

static json_t *from_compared_events(stack_pairs *stacks)
{
	const comparison *c = stacks->comparison;
	json_t *events = json_array();

	for (guint pair = 0; pair < c->pairing->columns->len; pair++) {
		g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
		json_t *event = json_object();

		add_rows(event, c, pair, places);
		stack_pairs_weigh(stacks, pair);
		add_frames(event, stacks, places);
		json_array_append_new(events, event);
	}
	return events;
}

static json_t *from_names(const GPtrArray *names)
{
	json_t *array = json_array();

	for (guint i = 0; i < names->len; i++) {
		const struct frame_name *name = names->pdata[i];

		json_array_append_new(
			array, json_pack("[oo]", from_text(name->symbol), from_text(name->image)));
	}
	return array;
}

static json_t *from_described_side(const pairing *p, int side)
{
	const op_profile *profile = p->tables[side]->profile;
	g_autofree char *window = note_on_window(profile);
	json_t *object = from_side(p, side);

	json_object_set_new(object, "command", from_text(profile->info.command ?: ""));
	json_object_set_new(object, "window", from_text(window ?: ""));
	return object;
}

void html_write_diff(FILE *out, const struct report *report)
{
	static const struct document page = { diff_page, diff_styles, diff_scripts };
	const comparison *c = report->comparison;
	g_autoptr(stack_pairs) stacks = stack_pairs_new(c, report->style->demangling);
	json_auto_t *data = json_pack(
		"{s[oo] sf ss so so so}", "sides", from_described_side(c->pairing, BEFORE),
		from_described_side(c->pairing, AFTER), "chance", FALSE_FINDING_CHANCE, "note",
		comparison_caveat(c), "warnings", from_texts(c->warnings), "names",
		from_names(stacks->names), "events", from_compared_events(stacks));

	document_write(out, &page, data);
}
