// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/time_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define MAX_DECIMALS 6
#define MAX_STRETCHES_LISTED 6

/* Centuries, and yet a time can be added to it. */
#define MAX_NS 0x1p63

static const struct {
	const char *name;
	uint64_t ns;
} units[] = {
	{ "d", OP_NS_PER_DAY }, { "h", OP_NS_PER_HOUR }, { "m", OP_NS_PER_MINUTE },
	{ "s", OP_NS_PER_S },	{ "ms", OP_NS_PER_MS },	 { "us", OP_NS_PER_US },
};

static uint64_t take_unit(const char **at)
{
	size_t length = strcspn(*at, DIGITS ".");

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (length == strlen(units[i].name) && g_str_has_prefix(*at, units[i].name)) {
			*at += length;
			return units[i].ns;
		}
	}
	return 0;
}

static bool take_number(const char **at, double *value)
{
	g_autofree char *number = g_strndup(*at, strspn(*at, DIGITS "."));
	char *end;

	*value = g_ascii_strtod(number, &end);
	*at += end - number;
	return end != number && !*end;
}

bool op_parse_duration(const char *text, uint64_t *ns)
{
	bool is_bare = !text[strspn(text, DIGITS ".")];
	double value, sum = 0;

	do {
		if (!take_number(&text, &value))
			return false;

		uint64_t unit = is_bare ? OP_NS_PER_S : take_unit(&text);

		sum += value * (double)unit;
		if (!unit || sum >= MAX_NS)
			return false;
	} while (*text);
	*ns = (uint64_t)round(sum);
	return true;
}

static bool parse_clock(const char *text, uint64_t *ns)
{
	if (!g_regex_match_simple("^[0-9]{1,2}:[0-5][0-9](:[0-5][0-9](\\.[0-9]+)?)?\\z", text, 0,
				  0))
		return false;

	g_auto(GStrv) fields = g_strsplit(text, ":", 0);
	g_autofree char *duration =
		g_strdup_printf("%sh%sm%ss", fields[0], fields[1], fields[2] ?: "0");

	return op_parse_duration(duration, ns) && *ns <= OP_NS_PER_DAY;
}

/* Without a time of day, midnight. */
static bool parse_date(const char *text, uint64_t *ns)
{
	if (!g_regex_match_simple("^[0-9]{4}-[0-9]{2}-[0-9]{2}(T|\\z)", text, 0, 0))
		return false;

	const char *clock = strchr(text, 'T');
	g_autofree char *midnight = g_strdup_printf("%.10sT00:00:00Z", text);
	g_autoptr(GDateTime) day = g_date_time_new_from_iso8601(midnight, NULL);
	int64_t seconds = day ? g_date_time_to_unix(day) : -1;

	*ns = 0;
	if (seconds < 0 || (double)seconds * OP_NS_PER_S >= MAX_NS ||
	    (clock && !parse_clock(clock + 1, ns)))
		return false;
	*ns += (uint64_t)seconds * OP_NS_PER_S;
	return true;
}

static bool parse_ago(const char *text, uint64_t *ns)
{
	*ns = 0;
	return g_str_equal(text, "now") ||
	       (g_str_has_prefix(text, "now-") && op_parse_duration(text + strlen("now-"), ns));
}

static bool parse_moment(const char *text, struct op_moment *moment)
{
	if (!*text)
		*moment = (struct op_moment){ OP_MOMENT_OPEN, 0 };
	else if (op_parse_duration(text, &moment->ns))
		moment->kind = OP_MOMENT_OFFSET;
	else if (parse_clock(text, &moment->ns))
		moment->kind = OP_MOMENT_CLOCK;
	else if (parse_date(text, &moment->ns))
		moment->kind = OP_MOMENT_DATE;
	else if (parse_ago(text, &moment->ns))
		moment->kind = OP_MOMENT_AGO;
	else
		return false;
	return true;
}

static bool split_at(const char *text, const char *separator, size_t length,
		     struct op_time_range *range)
{
	g_autofree char *from = g_strndup(text, separator - text);

	return parse_moment(from, &range->from) && parse_moment(separator + length, &range->to);
}

/* Returns where the start ends, or NULL. */
static const char *split_range(const char *text, struct op_time_range *range)
{
	const char *dots = strstr(text, "..");

	if (dots)
		return dots[2] != '.' && split_at(text, dots, 2, range) ? dots : NULL;
	if (parse_ago(text, &range->from.ns)) {
		range->from.kind = OP_MOMENT_AGO;
		range->to = (struct op_moment){ OP_MOMENT_AGO, 0 };
		return text + strlen(text);
	}
	/* Dates have dashes too, but only one dash can have a moment on either side. */
	for (const char *dash = strchr(text, '-'); dash; dash = strchr(dash + 1, '-'))
		if (split_at(text, dash, 1, range))
			return dash;
	return NULL;
}

/* Does "1-2m" begin after a second or a minute? */
static bool lacks_a_unit(const struct op_time_range *range, const char *dash)
{
	return range->from.kind == OP_MOMENT_OFFSET && range->from.ns &&
	       !g_ascii_isalpha(dash[-1]) && strpbrk(dash, "dhmu");
}

static bool is_in_order(const struct op_moment *from, const struct op_moment *to)
{
	if (from->kind == OP_MOMENT_CLOCK)
		return from->ns != to->ns;
	return from->kind == OP_MOMENT_AGO ? from->ns > to->ns : from->ns < to->ns;
}

static const char *fault_of(const struct op_time_range *range, const char *dash)
{
	const struct op_moment *from = &range->from, *to = &range->to;

	if (!dash || (from->kind == OP_MOMENT_OPEN && to->kind == OP_MOMENT_OPEN))
		return "it is no window of time; write time:FROM-TO, as in 1.5-3, 90s-2m, 200ms-, 02:10-02:25, 2026-12-24T23:50-00:10, now-10m or now-2h..now-1h";
	if (from->kind == OP_MOMENT_OPEN || to->kind == OP_MOMENT_OPEN ||
	    (from->kind == OP_MOMENT_DATE && to->kind == OP_MOMENT_CLOCK))
		return NULL;
	if (from->kind != to->kind)
		return "its ends are of different kinds; give two offsets, two clock times, two dates or two times before now";
	if (lacks_a_unit(range, dash))
		return "only its end has a unit; give its start one too";
	if (!is_in_order(from, to))
		return "it does not end after it starts; write time:FROM-TO";
	return NULL;
}

bool op_parse_time_range(const char *text, struct op_time_range *range, GError **error)
{
	const char *fault = fault_of(range, split_range(text, range));

	range->text = g_intern_string(text);
	return !fault || op_fail(error, OP_ERROR_INPUT, "bad profile specification \"time:%s\": %s",
				 text, fault);
}

char *op_format_step(uint64_t ns)
{
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (ns % units[i].ns == 0)
			return g_strdup_printf("%" PRIu64 "%s", ns / units[i].ns, units[i].name);
	return g_strdup_printf("%.3fus", (double)ns / OP_NS_PER_US);
}

static int decimals_of(uint64_t us)
{
	int decimals = MAX_DECIMALS;

	for (; decimals && us % 10 == 0; us /= 10)
		decimals--;
	return decimals;
}

static char *format_offset(uint64_t ns, uint64_t step_ns)
{
	uint64_t us = (ns + OP_NS_PER_US / 2) / OP_NS_PER_US;

	return g_strdup_printf("%.*f", MAX(decimals_of(us), decimals_of(step_ns / OP_NS_PER_US)),
			       (double)us / 1e6);
}

char *op_format_offsets(struct op_stretch stretch, uint64_t origin, uint64_t step_ns)
{
	g_autofree char *from = format_offset(stretch.start - origin, step_ns);
	g_autofree char *to = format_offset(stretch.end - origin, step_ns);

	return g_strconcat(from, "-", to, NULL);
}

char *op_format_time(uint64_t time, const char *format)
{
	g_autoptr(GDateTime) second =
		g_date_time_new_from_unix_local((int64_t)(time / OP_NS_PER_S));
	g_autoptr(GDateTime) local =
		g_date_time_add(second, (GTimeSpan)(time % OP_NS_PER_S / OP_NS_PER_US));

	return g_date_time_format(local, format);
}

char *op_format_fine_time(uint64_t time, const char *format)
{
	g_autofree char *text = op_format_time(time, format);

	return g_strdup_printf("%s.%03" PRIu64, text, time % OP_NS_PER_S / OP_NS_PER_MS);
}

static void append_stretch(GString *text, struct op_stretch stretch, uint64_t origin)
{
	bool whole_seconds = stretch.start % OP_NS_PER_S == 0 && stretch.end % OP_NS_PER_S == 0;
	char *(*format)(uint64_t, const char *) =
		whole_seconds ? op_format_time : op_format_fine_time;
	g_autofree char *offsets = op_format_offsets(stretch, origin, 0);
	g_autofree char *from = format(stretch.start, OP_DATE_FORMAT);
	g_autofree char *to = format(stretch.end, OP_DATE_FORMAT);
	size_t date = strcspn(to, "T") + 1;

	g_string_append_printf(text, "%stime:%s (%s-%s)", text->len ? ", " : "", offsets, from,
			       strncmp(from, to, date) ? to : to + date);
}

char *op_format_stretches(const GArray *stretches, uint64_t origin)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < MIN(stretches->len, MAX_STRETCHES_LISTED); i++)
		append_stretch(text, op_stretch_at(stretches, i), origin);
	if (stretches->len > MAX_STRETCHES_LISTED)
		g_string_append_printf(text, ", and %u more",
				       stretches->len - MAX_STRETCHES_LISTED);
	return g_string_free(text, false);
}
