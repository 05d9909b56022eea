// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/window.h"

/*
 * Local times are what the clock on the wall shows, as nanoseconds since it showed 1970. When
 * summer time ends, it shows some of them twice.
 */
struct showings {
	unsigned int length;
	uint64_t at[2];
};

struct resolver {
	const op_time_survey *survey;
	GTimeZone *zone;
	uint64_t now;
	GArray *readings; /* of the range: stretches that each select something else */
};

static uint64_t shifted(uint64_t time, int64_t seconds)
{
	uint64_t ns = (uint64_t)ABS(seconds) * OP_NS_PER_S;

	return seconds < 0 ? time - MIN(time, ns) : time + ns;
}

static int32_t offset_at(GTimeZone *zone, uint64_t time)
{
	return g_time_zone_get_offset(zone,
				      g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL,
								(int64_t)(time / OP_NS_PER_S)));
}

static uint64_t day_of(GTimeZone *zone, uint64_t time)
{
	return shifted(time, offset_at(zone, time)) / OP_NS_PER_DAY;
}

/* The moment at which the clock jumped over @local. */
static uint64_t jump_over(GTimeZone *zone, uint64_t local)
{
	gint64 seconds = (gint64)(local / OP_NS_PER_S);
	int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_STANDARD, &seconds);

	return shifted((uint64_t)seconds * OP_NS_PER_S, -g_time_zone_get_offset(zone, interval));
}

static struct showings showings_of(GTimeZone *zone, uint64_t local)
{
	int32_t offsets[] = { offset_at(zone, local - MIN(local, OP_NS_PER_DAY)),
			      offset_at(zone, local + OP_NS_PER_DAY) };
	struct showings found = { 0 };

	for (int i = 0; i <= (offsets[0] != offsets[1]); i++)
		if (offset_at(zone, shifted(local, -offsets[i])) == offsets[i])
			found.at[found.length++] = shifted(local, -offsets[i]);
	if (!found.length)
		found.at[found.length++] = jump_over(zone, local);
	return found;
}

static bool select_alike(const GArray *recorded, struct op_stretch a, struct op_stretch b)
{
	uint64_t common = op_stretches_overlap(recorded, op_stretch_common(a, b));

	return common == op_stretches_overlap(recorded, a) &&
	       common == op_stretches_overlap(recorded, b);
}

static void offer(struct resolver *resolver, struct op_stretch stretch)
{
	const GArray *recorded = resolver->survey->recorded;

	if (!op_stretches_overlap(recorded, stretch))
		return;
	for (guint i = 0; i < resolver->readings->len; i++)
		if (select_alike(recorded, op_stretch_at(resolver->readings, i), stretch))
			return;
	g_array_append_val(resolver->readings, stretch);
}

/* If both ends are in a repeated hour, they are taken to be in the same showing of it. */
static void offer_local(struct resolver *resolver, uint64_t local_from, uint64_t local_to)
{
	struct showings from = showings_of(resolver->zone, local_from);
	struct showings to = showings_of(resolver->zone, local_to);
	bool in_step = from.length == to.length && local_to - local_from < OP_NS_PER_DAY;

	for (unsigned int i = 0; i < from.length; i++)
		for (unsigned int j = 0; j < to.length; j++)
			if (i == j || !in_step)
				offer(resolver, (struct op_stretch){ from.at[i], to.at[j] });
}

/* The first time after @local that the clock shows @clock. */
static uint64_t next_showing(uint64_t local, uint64_t clock)
{
	uint64_t same_day = local - local % OP_NS_PER_DAY + clock;

	return same_day > local ? same_day : same_day + OP_NS_PER_DAY;
}

static struct op_stretch days_around(const struct resolver *resolver)
{
	struct op_stretch span = op_time_survey_span(resolver->survey);

	return (struct op_stretch){ MAX(day_of(resolver->zone, span.start), 1) - 1,
				    day_of(resolver->zone, span.end) + 2 };
}

static void offer_clocks(struct resolver *resolver, const struct op_time_range *range)
{
	struct op_stretch days = days_around(resolver);

	for (uint64_t day = days.start; day < days.end; day++) {
		uint64_t from = day * OP_NS_PER_DAY + range->from.ns;

		offer_local(resolver, from, next_showing(from, range->to.ns));
	}
}

static void offer_open(struct resolver *resolver, const struct op_time_range *range, uint64_t time)
{
	offer(resolver, range->from.kind == OP_MOMENT_OPEN
				? (struct op_stretch){ 0, time }
				: (struct op_stretch){ time, UINT64_MAX });
}

/* Any showing between the session's start and end, or failing that the nearest. */
static void offer_lone_clock(struct resolver *resolver, const struct op_time_range *range,
			     uint64_t clock)
{
	struct op_stretch span = op_time_survey_span(resolver->survey),
			  days = days_around(resolver);
	uint64_t nearest = 0, least = UINT64_MAX;

	for (uint64_t day = days.start; day < days.end; day++) {
		struct showings times = showings_of(resolver->zone, day * OP_NS_PER_DAY + clock);

		for (unsigned int i = 0; i < times.length; i++) {
			uint64_t time = times.at[i];
			uint64_t distance = MAX(time, span.start) - MIN(time, span.end);

			if (!distance)
				offer_open(resolver, range, time);
			if (distance < least) {
				least = distance;
				nearest = time;
			}
		}
	}
	offer_open(resolver, range, nearest);
}

static bool is_relative(const struct op_moment *moment)
{
	return moment->kind == OP_MOMENT_OFFSET || moment->kind == OP_MOMENT_AGO;
}

static uint64_t time_of(const struct resolver *resolver, const struct op_moment *relative)
{
	uint64_t origin = resolver->survey->origin;

	if (relative->kind == OP_MOMENT_AGO)
		return resolver->now - MIN(relative->ns, resolver->now);
	return origin + MIN(relative->ns, UINT64_MAX - origin);
}

static void offer_one_end(struct resolver *resolver, const struct op_time_range *range,
			  const struct op_moment *end)
{
	if (is_relative(end)) {
		offer_open(resolver, range, time_of(resolver, end));
	} else if (end->kind == OP_MOMENT_CLOCK) {
		offer_lone_clock(resolver, range, end->ns);
	} else {
		struct showings times = showings_of(resolver->zone, end->ns);

		for (unsigned int i = 0; i < times.length; i++)
			offer_open(resolver, range, times.at[i]);
	}
}

static void find_readings(struct resolver *resolver, const struct op_time_range *range)
{
	const struct op_moment *from = &range->from, *to = &range->to;

	g_array_set_size(resolver->readings, 0);
	if (from->kind == OP_MOMENT_OPEN || to->kind == OP_MOMENT_OPEN)
		offer_one_end(resolver, range, from->kind == OP_MOMENT_OPEN ? to : from);
	else if (is_relative(from))
		offer(resolver,
		      (struct op_stretch){ time_of(resolver, from), time_of(resolver, to) });
	else if (from->kind == OP_MOMENT_CLOCK)
		offer_clocks(resolver, range);
	else
		offer_local(resolver, from->ns,
			    to->kind == OP_MOMENT_DATE ? to->ns : next_showing(from->ns, to->ns));
}

static bool fail_empty(const op_time_survey *survey, const char *text, GError **error)
{
	g_autofree char *times = op_format_stretches(survey->recorded, survey->origin);

	return op_fail(error, OP_ERROR_INPUT,
		       "\"time:%s\" matches nothing%s; the %stimes to choose from are: %s", text,
		       survey->dropped->len ? " that is kept, and the oldest data was dropped" : "",
		       survey->omits_earlier ? "nearest " : "", *times ? times : "none");
}

static bool fail_ambiguous(const struct resolver *resolver, const char *text, GError **error)
{
	for (guint i = 0; i < resolver->readings->len; i++) {
		struct op_stretch *reading =
			&g_array_index(resolver->readings, struct op_stretch, i);

		*reading = op_stretch_common(*reading, op_time_survey_span(resolver->survey));
	}

	g_autofree char *choices =
		op_format_stretches(resolver->readings, resolver->survey->origin);

	return op_fail(error, OP_ERROR_INPUT,
		       "\"time:%s\" occurs more than once in the session; choose from: %s", text,
		       choices);
}

static bool add_range(struct resolver *resolver, const struct op_time_range *range, GArray *window,
		      GError **error)
{
	find_readings(resolver, range);
	if (!resolver->readings->len)
		return fail_empty(resolver->survey, range->text, error);
	if (resolver->readings->len > 1)
		return fail_ambiguous(resolver, range->text, error);
	op_stretches_add(window, op_stretch_at(resolver->readings, 0));
	return true;
}

GArray *op_window_resolve(const GArray *ranges, const op_time_survey *survey, GError **error)
{
	g_autoptr(GTimeZone) zone = g_time_zone_new_local();
	g_autoptr(GArray) readings = op_stretches_new();
	g_autoptr(GArray) window = op_stretches_new();
	struct resolver resolver = { survey, zone, g_get_real_time() * OP_NS_PER_US, readings };

	for (guint i = 0; i < ranges->len; i++)
		if (!add_range(&resolver, &g_array_index(ranges, struct op_time_range, i), window,
			       error))
			return NULL;
	return g_steal_pointer(&window);
}

uint64_t op_window_earliest(const GArray *ranges)
{
	uint64_t now = g_get_real_time() * OP_NS_PER_US, earliest = ranges->len ? now : 0;

	for (guint i = 0; i < ranges->len; i++) {
		struct op_moment from = g_array_index(ranges, struct op_time_range, i).from;

		earliest = from.kind == OP_MOMENT_AGO ? MIN(earliest, now - MIN(from.ns, now)) : 0;
	}
	return earliest;
}

void op_window_warn(const GArray *window, const op_time_survey *survey, GPtrArray *warnings)
{
	g_autoptr(GArray) dropped = op_stretches_common(window, survey->dropped);
	g_autofree char *times = op_format_stretches(dropped, survey->origin);

	if (dropped->len)
		op_warn(warnings,
			"the window reaches into time that was dropped, which is left out: %s; raise --keep or --max-size to keep more",
			times);
	if (op_time_survey_may_miss(survey, window))
		op_warn(warnings,
			"a run that seems to lie outside the window is incomplete, and what is missing may not");
}
