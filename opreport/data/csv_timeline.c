// SPDX-License-Identifier: GPL-2.0-or-later
/* CSV of the timeline, with a record for each bin and event. */
#include "libop/base/time_text.h"
#include "opreport/data/csv_fields.h"
#include "opreport/format/format.h"
#include "opreport/model/bin_values.h"

#include <inttypes.h>

static void put_cell(FILE *out, const table *t, const struct op_bin *bin, unsigned int column)
{
	struct op_figure rate = bin_rate(bin, column);

	csv_put_event(out, &t->columns[column]);
	csv_put_figure(out, &bin->figures[column]);
	if (rate.measured)
		fprintf(out, "%.9g", rate.estimate);
	fprintf(out, ",%s,%s" END_OF_RECORD, rate.exact ? "true" : "false",
		bin->patchy[column] ? "true" : "false");
}

static void put_metric(FILE *out, const table *t, const struct op_bin *bin, const op_metric *metric)
{
	struct op_metric_value value = bin_metric(t, bin, metric);

	csv_put_metric_value(out, metric, &value);
	fprintf(out, ",%s," END_OF_RECORD, value.exact ? "true" : "false");
}

static void put_bin(FILE *out, const table *t, const struct op_bin *bin)
{
	uint64_t origin = t->profile->info.wall_start;
	g_autofree char *time = op_format_time(bin->start, OP_ISO_FORMAT);

	for (unsigned int i = 0; i < t->nr_columns + t->metrics->len; i++) {
		fprintf(out, "%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",", time, bin->start - origin,
			bin->end - origin, bin->recorded_ns);
		if (i < t->nr_columns)
			put_cell(out, t, bin, i);
		else
			put_metric(out, t, bin, t->metrics->pdata[i - t->nr_columns]);
	}
}

void csv_write_timeline(FILE *out, const table *t, const struct report_style *style)
{
	if (!style->no_header)
		fputs("time,start_ns,end_ns,recorded_ns," EVENT_FIELDS FIGURE_FIELDS
		      "per_second,exact,patchy" END_OF_RECORD,
		      out);
	for (unsigned int i = 0; i < t->profile->timeline.nr_bins; i++)
		put_bin(out, t, &t->profile->timeline.bins[i]);
}
