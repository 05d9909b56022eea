// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/html/pack.h"

#include "libop/base/varint.h"
#include "opreport/format/figures.h"

#include <math.h>

/* Opens each figure, with its samples in the bits above. Nothing follows the first kind. */
enum certainty {
	UNKNOWN,
	ESTIMATED,
	EXACT,
	UNCERTAIN,
};

#define CERTAINTY_BITS 2

/* Follows a metric that is unknown. */
enum gap {
	GAP_DIVIDES_BY_ZERO,
	GAP_UNATTRIBUTED,
	GAP_NOT_RECORDED,
	GAP_NOT_MEASURED,
	GAP_NOT_SAMPLED,
	GAP_ONLY_OF_TOTALS,
};

static bool pack_head(GString *bytes, const struct op_figure *figure)
{
	enum certainty certainty = is_too_uncertain(figure) ? UNCERTAIN : ESTIMATED;
	uint64_t head = figure->samples << CERTAINTY_BITS | (figure->exact ? EXACT : certainty);

	op_put_varint(bytes, figure->measured ? head : UNKNOWN);
	return figure->measured;
}

void pack_events(GString *bytes, double events)
{
	op_put_varint(bytes, events < 0x1p64 ? (uint64_t)fmax(round(events), 0) : UINT64_MAX);
}

static void pack_figure(GString *bytes, const struct op_figure *figure)
{
	double estimate = round(figure->estimate);

	if (!pack_head(bytes, figure))
		return;
	pack_events(bytes, estimate);
	pack_events(bytes, estimate - round(figure->low));
	pack_events(bytes, round(figure->high) - estimate);
}

void pack_figures(GString *bytes, const table *t, const struct op_figure *figures)
{
	for (unsigned int i = 0; i < t->nr_columns; i++)
		pack_figure(bytes, &figures[i]);
}

void pack_tallies(GString *bytes, const table *t, const struct tallies *tallies)
{
	g_autofree struct op_figure *figures = table_figures(t, tallies, NULL);

	pack_figures(bytes, t, figures);
}

double heat_of(const table *t, const struct tallies *tallies)
{
	double heat = 0;

	for (unsigned int i = 0; i < tallies->length; i++)
		heat = fmax(heat, column_percent(&t->columns[i], tallies->at[i].sum));
	return heat;
}

static void pack_float(GString *bytes, float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	bits = GUINT32_TO_LE(bits);
	g_string_append_len(bytes, (const char *)&bits, sizeof(bits));
}

static float round_down(double value)
{
	float nearest = (float)value;

	return nearest > value ? nextafterf(nearest, -INFINITY) : nearest;
}

static enum gap gap_of(const table *t, const struct table_row *row, const op_metric *metric)
{
	bool from_samples = row || t->profile->from_samples;

	if (row == t->unattributed)
		return GAP_UNATTRIBUTED;
	if (op_metric_missing_event(metric))
		return GAP_NOT_RECORDED;
	if (from_samples && metric->is_of_totals)
		return GAP_ONLY_OF_TOTALS;
	for (unsigned int i = 0; i < metric->nr_operands; i++) {
		const struct table_column *column = &t->columns[metric->operands[i]];

		if (!(row ? &row->figures[metric->operands[i]] : &column->total->figure)->measured)
			return GAP_NOT_MEASURED;
		if (from_samples && column_is_only_counted(column))
			return GAP_NOT_SAMPLED;
	}
	return GAP_DIVIDES_BY_ZERO;
}

static void pack_metric(GString *bytes, const table *t, const struct table_row *row,
			const op_metric *metric)
{
	struct op_metric_value value = table_metric(t, row, metric);
	struct op_figure figure = { .measured = value.known,
				    .exact = value.exact,
				    .estimate = value.estimate,
				    .low = value.low,
				    .high = value.high };

	if (!pack_head(bytes, &figure)) {
		op_put_varint(bytes, gap_of(t, row, metric));
		return;
	}
	pack_float(bytes, (float)value.estimate);
	pack_float(bytes, round_down(value.low));
	pack_float(bytes, -round_down(-value.high));
}

json_t *from_packed(GString *bytes)
{
	g_autofree char *text = g_base64_encode((const guchar *)bytes->str, bytes->len);

	g_string_free(bytes, true);
	return json_string_nocheck(text);
}

json_t *from_packed_rows(const table *t, const GPtrArray *rows)
{
	GString *figures = g_string_new(NULL), *metrics = g_string_new(NULL);

	for (unsigned int i = 0; i < rows->len; i++) {
		const struct table_row *row = rows->pdata[i];

		for (unsigned int j = 0; j < t->nr_columns; j++)
			pack_figure(figures, row ? &row->figures[j] : &t->columns[j].total->figure);
		for (unsigned int j = 0; j < t->metrics->len; j++)
			pack_metric(metrics, t, row, t->metrics->pdata[j]);
	}
	return json_pack("{so so}", "figures", from_packed(figures), "metrics",
			 from_packed(metrics));
}
