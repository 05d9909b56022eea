// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/piece.h"

struct op_stretch op_slice_wall(const struct op_run_info *info, const struct op_stored_slice *slice)
{
	uint64_t start = op_wall_time(info, slice->start), end = op_wall_time(info, slice->end);

	return (struct op_stretch){ start, MAX(start, end) };
}

static uint64_t share_before(uint64_t value, struct op_stretch all, uint64_t time)
{
	unsigned __int128 product = (unsigned __int128)value * (time - all.start);

	return (product + op_stretch_ns(all) / 2) / op_stretch_ns(all);
}

/* Rounded so that the shares of adjoining parts add up. */
static uint64_t share(uint64_t value, struct op_stretch all, struct op_stretch part)
{
	return share_before(value, all, part.end) - share_before(value, all, part.start);
}

static void apportion(struct op_piece *piece, struct op_stretch all)
{
	const struct op_stored_slice *whole = piece->whole;

	if (piece->wall.start > all.start)
		piece->slice.start = whole->end - (all.end - piece->wall.start);
	piece->slice.end = whole->end - (all.end - piece->wall.end);
	piece->slice.ns = share(whole->ns, all, piece->wall);
	for (int i = 0; i < OP_NR_GAUGES; i++)
		piece->slice.gauges.values[i] = share(whole->gauges.values[i], all, piece->wall);
	piece->slice.readings = piece->readings;
	for (int i = 0; i < __builtin_popcount(whole->active); i++)
		piece->readings[i] = (struct op_reading){
			.count = share(whole->readings[i].count, all, piece->wall),
			.running_ns = share(whole->readings[i].running_ns, all, piece->wall),
		};
}

bool op_piece_cut(struct op_piece *piece, const struct op_run_info *info,
		  const struct op_stored_slice *whole, struct op_stretch within)
{
	struct op_stretch all = op_slice_wall(info, whole);

	piece->whole = whole;
	piece->slice = *whole;
	piece->wall = op_stretch_common(all, within);
	if (!op_stretch_ns(piece->wall))
		return !op_stretch_ns(all) && all.start >= within.start && all.start < within.end;
	if (op_stretch_ns(piece->wall) < op_stretch_ns(all))
		apportion(piece, all);
	return true;
}

bool op_piece_holds(const struct op_piece *piece, const struct op_sample *sample)
{
	return sample->time >= piece->slice.start &&
	       (sample->time < piece->slice.end || piece->slice.end == piece->whole->end);
}

void op_piece_add_to_series(const struct op_piece *piece, struct op_series *series,
			    const struct op_event_list *events)
{
	const struct op_reading *part = piece->slice.readings, *whole = piece->whole->readings;

	op_series_add(series, events, &piece->slice);
	if (part == whole)
		return;
	op_for_each_bit(event, piece->slice.active) {
		series[event].scaled.cut_in += (double)part->count;
		series[event].scaled.cut_out += (double)(whole++->count - part++->count);
	}
}
