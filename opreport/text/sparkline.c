// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/text/sparkline.h"

#include "opreport/model/bin_values.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>

#define NR_LEVELS 8

/* The rate in a bin this many times shorter than others is mostly chance. */
#define SLIVER 4

const struct op_bin *timeline_peak(const struct op_timeline *timeline, unsigned int column)
{
	const struct op_bin *peak = NULL;
	uint64_t longest = 0;
	double top = 0;

	for (unsigned int i = 0; i < timeline->nr_bins; i++)
		longest = MAX(longest, timeline->bins[i].recorded_ns);
	for (unsigned int i = 0; i < timeline->nr_bins; i++) {
		const struct op_bin *bin = &timeline->bins[i];
		double spread_over = (double)MAX(bin->recorded_ns, longest / SLIVER);

		if (bin->figures[column].estimate / spread_over > top) {
			top = bin->figures[column].estimate / spread_over;
			peak = bin;
		}
	}
	return peak;
}

bool timeline_has_gap_before(const struct op_timeline *timeline, unsigned int index)
{
	return index && timeline->bins[index].start > timeline->bins[index - 1].end;
}

static bool locale_is_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
	bool is_utf8 = locale && g_str_equal(nl_langinfo_l(CODESET, locale), "UTF-8");

	if (locale)
		freelocale(locale);
	return is_utf8;
}

/* NAN if none of them was measured. */
static double highest_rate(const struct op_bin *bins, unsigned int nr_bins, unsigned int column)
{
	double highest = NAN;

	for (unsigned int i = 0; i < nr_bins; i++)
		if (bins[i].figures[column].measured)
			highest = fmax(highest, bin_rate(&bins[i], column).estimate);
	return highest;
}

char *sparkline(const struct op_timeline *timeline, unsigned int column, unsigned int width)
{
	static const char *const blocks[NR_LEVELS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const ascii[NR_LEVELS] = { "_", ".", ":", "-", "=", "+", "*", "#" };
	const char *const *levels = locale_is_utf8() ? blocks : ascii;
	const struct op_bin *peak = timeline_peak(timeline, column);
	double top = peak ? bin_rate(peak, column).estimate : 1;
	unsigned int group = (timeline->nr_bins + width - 1) / width;
	GString *line = g_string_new(NULL);

	for (unsigned int i = 0; i < timeline->nr_bins; i += group) {
		double rate =
			highest_rate(&timeline->bins[i], MIN(group, timeline->nr_bins - i), column);

		if (group == 1 && timeline_has_gap_before(timeline, i))
			g_string_append_c(line, '|');
		g_string_append(
			line,
			isnan(rate) ? " " : levels[lround(fmin(rate / top, 1) * (NR_LEVELS - 1))]);
	}
	return g_string_free(line, false);
}
