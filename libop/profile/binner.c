// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/binner.h"

#include <math.h>

/* One column in one bin. */
struct cell {
	struct op_scaled scaled;
	struct op_tally sampled, selected;
	double weighted; /* its counts, scaled as its samples were */
	bool patchy;
};

struct bin {
	uint64_t index;
	GArray *recorded; /* a set of stretches */
	double ns;	  /* of all lanes' clocks */
	GArray *cells;
};

struct op_binner {
	uint64_t origin, step_ns;
	const GArray *window;
	GHashTable *bins; /* each is its own key, by index */
};

struct op_lane_bins {
	op_binner *binner;
	const struct op_run_info *info;
	uint32_t events;
	unsigned int columns[OP_MAX_EVENTS];
	double usual_rates[OP_MAX_EVENTS]; /* per nanosecond; NAN if never measured */

	struct bin *bin; /* the open one, or NULL */
	struct op_stretch covered;
	struct op_series series[];
};

static void free_bin(void *data)
{
	struct bin *bin = data;

	g_array_unref(bin->recorded);
	g_array_unref(bin->cells);
	g_free(bin);
}

op_binner *op_binner_new(uint64_t origin, uint64_t step_ns, const GArray *window)
{
	op_binner *binner = g_new(op_binner, 1);

	*binner = (op_binner){ origin, step_ns, window,
			       g_hash_table_new_full(g_int64_hash, g_int64_equal, free_bin, NULL) };
	return binner;
}

void op_binner_free(op_binner *binner)
{
	g_hash_table_unref(binner->bins);
	g_free(binner);
}

static uint64_t index_at(const op_binner *binner, uint64_t time)
{
	return (time - MIN(time, binner->origin)) / binner->step_ns;
}

static struct op_stretch stretch_of(const op_binner *binner, uint64_t index)
{
	uint64_t start = binner->origin + index * binner->step_ns;

	return (struct op_stretch){ start, start + MIN(binner->step_ns, UINT64_MAX - start) };
}

static struct bin *get_bin(op_binner *binner, uint64_t index)
{
	struct bin *bin = g_hash_table_lookup(binner->bins, &index);

	if (!bin) {
		bin = g_new0(struct bin, 1);
		bin->index = index;
		bin->recorded = op_stretches_new();
		bin->cells = g_array_new(false, true, sizeof(struct cell));
		g_hash_table_add(binner->bins, bin);
	}
	return bin;
}

static struct cell *get_cell(struct bin *bin, unsigned int column)
{
	if (column >= bin->cells->len)
		g_array_set_size(bin->cells, column + 1);
	return &g_array_index(bin->cells, struct cell, column);
}

op_lane_bins *op_lane_bins_new(op_binner *binner, const struct op_run_info *info)
{
	op_lane_bins *lane =
		g_malloc0(sizeof(*lane) + info->events.length * sizeof(lane->series[0]));

	lane->binner = binner;
	lane->info = info;
	return lane;
}

void op_lane_bins_want(op_lane_bins *lane, unsigned int event, unsigned int column,
		       const struct op_scaled *whole)
{
	lane->events |= OP_BIT(event);
	lane->columns[event] = column;
	lane->usual_rates[event] = whole->running_ns ? whole->estimate / whole->ns : NAN;
}

/* To a lane that had no turn in the bin, all of the bin is a long gap. */
static void bridge(struct op_scaled *scaled, double rate)
{
	scaled->bridged = rate * scaled->blind_ns;
	scaled->estimate += scaled->bridged;
	scaled->blind_ns = 0;
}

static void close_series(op_lane_bins *lane, unsigned int event)
{
	struct cell *cell = get_cell(lane->bin, lane->columns[event]);
	struct op_scaled scaled = { 0 };

	op_series_finish(&lane->series[event], &scaled);
	cell->patchy |= scaled.blind_ns > 0;
	if (scaled.blind_ns && !isnan(lane->usual_rates[event]))
		bridge(&scaled, lane->usual_rates[event]);
	scaled.top_rate = scaled.estimate / fmax(scaled.ns, 1);
	op_scaled_add(&cell->scaled, &scaled);
}

static void close_bin(op_lane_bins *lane)
{
	if (!lane->bin)
		return;
	op_stretches_add(lane->bin->recorded, lane->covered);
	op_for_each_bit(event, lane->events)
		close_series(lane, event);
	for (unsigned int i = 0; i < lane->info->events.length; i++)
		op_series_clear(&lane->series[i]);
}

static void open_bin(op_lane_bins *lane, uint64_t index, uint64_t start)
{
	lane->bin = get_bin(lane->binner, index);
	lane->covered.start = start;
	for (unsigned int i = 0; i < lane->info->events.length; i++) {
		op_series_init(&lane->series[i], lane->info->interval_ns, lane->info->nr_sets);
		lane->series[i].is_excerpt = true;
	}
}

static void add_to_bin(op_lane_bins *lane, uint64_t index, const struct op_piece *piece,
		       const double *scales)
{
	const struct op_reading *reading = piece->slice.readings;

	if (!lane->bin || lane->bin->index != index) {
		close_bin(lane);
		open_bin(lane, index, piece->wall.start);
	}
	lane->covered.end = piece->wall.end;
	lane->bin->ns += (double)piece->slice.ns;
	op_piece_add_to_series(piece, lane->series, &lane->info->events);
	op_for_each_bit(event, piece->slice.active) {
		double count = (double)reading++->count;

		if (lane->events & OP_BIT(event))
			get_cell(lane->bin, lane->columns[event])->weighted +=
				count * scales[event];
	}
}

uint64_t op_binner_start_at(const op_binner *binner, uint64_t time)
{
	return stretch_of(binner, index_at(binner, time)).start;
}

void op_lane_bins_add_piece(op_lane_bins *lane, const struct op_piece *piece, const double *scales)
{
	uint64_t last = index_at(lane->binner, piece->wall.end - 1);
	uint64_t first = index_at(lane->binner, piece->wall.start);
	struct op_piece part;

	if (first >= last) {
		add_to_bin(lane, last, piece, scales);
		return;
	}
	for (uint64_t index = first; index <= last; index++)
		if (op_piece_cut(&part, lane->info, piece->whole,
				 op_stretch_common(piece->wall, stretch_of(lane->binner, index))))
			add_to_bin(lane, index, &part, scales);
}

void op_lane_bins_add_sample(op_lane_bins *lane, const struct op_sample *sample,
			     const struct op_weight *weight, bool selected)
{
	uint64_t index = index_at(lane->binner, op_wall_time(lane->info, sample->time));
	struct bin *bin = index < lane->bin->index ? get_bin(lane->binner, index) : lane->bin;
	struct cell *cell = get_cell(bin, lane->columns[sample->event]);

	op_tally_add(&cell->sampled, weight);
	if (selected)
		op_tally_add(&cell->selected, weight);
}

void op_lane_bins_finish(op_lane_bins *lane)
{
	close_bin(lane);
	g_free(lane);
}

static void scale_tally(struct op_tally *tally, double factor)
{
	tally->sum *= factor;
	tally->early *= factor;
	tally->this_turn *= factor;
	tally->last_turn *= factor;
	tally->sampling_variance *= factor;
	tally->differences *= factor * factor;
}

/* Samples were weighted for a longer time, of which the event had another share than of the bin. */
static void reweigh(struct cell *cell)
{
	if (!cell->weighted)
		return;
	scale_tally(&cell->sampled, cell->scaled.estimate / cell->weighted);
	scale_tally(&cell->selected, cell->scaled.estimate / cell->weighted);
}

/* Runs that do not have the event were blind to it. */
static void add_other_runs(struct cell *cell, double ns)
{
	if (ns < cell->scaled.ns + 1)
		return;
	cell->scaled.blind_ns += ns - cell->scaled.ns;
	cell->scaled.ns = ns;
	cell->patchy = true;
}

static struct op_figure figure_of(struct cell *cell, const struct op_event *event,
				  const struct op_column_sums *whole, bool from_samples)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct op_total total = { .warnings = warnings };
	struct op_flaw flaw = whole->flaw;

	/* Our own work is spread evenly over the time. */
	if (cell->scaled.ns < whole->scaled.ns)
		flaw.excess =
			(uint64_t)ceil((double)flaw.excess * cell->scaled.ns / whole->scaled.ns);
	reweigh(cell);
	op_total_compute(&total, event, &cell->scaled, &cell->sampled);
	op_total_allow_for_cuts(&total, &cell->scaled);
	op_total_allow_for_flaw(&total, flaw);
	return from_samples || whole->omits_idle ? op_tally_figure(&cell->selected, &total)
						 : total.figure;
}

static struct op_bin finish_bin(const op_binner *binner, struct bin *bin,
				const struct op_column_set *columns, bool from_samples)
{
	struct op_stretch all = stretch_of(binner, bin->index);
	struct op_stretch stretch = binner->window ? op_stretches_hull(binner->window, all) : all;
	struct op_bin result = {
		.start = stretch.start,
		.end = stretch.end,
		.recorded_ns = op_stretches_overlap(bin->recorded, stretch),
		.figures = g_new(struct op_figure, columns->length),
		.patchy = g_new(bool, columns->length),
	};

	for (unsigned int i = 0; i < columns->length; i++) {
		struct cell *cell = get_cell(bin, i);

		add_other_runs(cell, bin->ns);
		result.figures[i] =
			figure_of(cell, &columns->at[i].event, &columns->sums[i], from_samples);
		result.patchy[i] = cell->patchy && result.figures[i].measured;
	}
	return result;
}

static int compare_bins(const void *left, const void *right)
{
	const struct bin *a = left, *b = right;

	return OP_COMPARE(a->index, b->index);
}

void op_binner_finish(op_binner *binner, const struct op_column_set *columns, bool from_samples,
		      struct op_timeline *timeline)
{
	g_autoptr(GList) bins = g_list_sort(g_hash_table_get_keys(binner->bins), compare_bins);

	timeline->step_ns = binner->step_ns;
	timeline->bins = g_new(struct op_bin, g_hash_table_size(binner->bins));
	for (const GList *at = bins; at; at = at->next)
		if (((struct bin *)at->data)->recorded->len)
			timeline->bins[timeline->nr_bins++] =
				finish_bin(binner, at->data, columns, from_samples);
}
