// SPDX-License-Identifier: GPL-2.0-or-later
/* --diff for programs: JSON and CSV, with the findings first. */
#include "opreport/data/diff.h"

#include "opreport/data/csv_fields.h"
#include "opreport/data/data.h"

#include <math.h>

#define SCHEMA 1

static bool belongs(const struct difference *d, bool findings, const struct report *report)
{
	return op_change_is_finding(&d->change) == findings &&
	       difference_is_shown(report->comparison, d, report->style->threshold);
}

/* Events are whole, but a mean of them is not. */
static double steps_in_event(const struct difference *d)
{
	return d->change.covers_reruns ? 1000 : 1;
}

static double events_of(const struct difference *d, int side)
{
	double steps = steps_in_event(d);

	return d->figures[side].measured ? round(d->means[side] * steps) / steps : NAN;
}

/* Adding 0 turns -0 into 0. */
static struct op_range change_of(const struct difference *d)
{
	const struct op_range *range = &d->change.events;
	double steps = steps_in_event(d);

	return (struct op_range){ round(range->estimate * steps) / steps + 0,
				  floor(range->low * steps) / steps + 0,
				  ceil(range->high * steps) / steps + 0 };
}

static json_t *from_range(struct op_range range)
{
	return json_pack("{sososo}", "estimate", from_number(range.estimate), "low",
			 from_number(range.low), "high", from_number(range.high));
}

json_t *from_difference(const struct difference *d)
{
	const char *presence = difference_presence(d);
	json_t *object = json_object();

	json_object_set_new(object, "event", from_text(d->column->name));
	json_object_set_new(object, "mode", json_string(name_of_mode(d->column->event)));
	json_object_set_new(object, "image",
			    d->function ? from_text(d->function->image) : json_null());
	json_object_set_new(object, "symbol",
			    d->function ? from_text(d->function->symbol) : json_null());
	json_object_set_new(object, "verdict", json_string(difference_verdict(d)));
	json_object_set_new(object, "presence", *presence ? json_string(presence) : json_null());
	json_object_set_new(object, "before", from_number(events_of(d, BEFORE)));
	json_object_set_new(object, "after", from_number(events_of(d, AFTER)));
	json_object_set_new(object, "change", from_range(change_of(d)));
	json_object_set_new(object, "percent", from_range(d->change.percent));
	json_object_set_new(object, "exact", json_boolean(d->change.exact));
	json_object_set_new(object, "regression", json_boolean(d->regression));
	return object;
}

json_t *from_side(const pairing *p, int side)
{
	const op_profile *profile = p->tables[side]->profile;
	json_t *lone = json_array();

	for (guint i = 0; i < p->lone[side]->len; i++) {
		const struct table_column *column = p->lone[side]->pdata[i];

		json_array_append_new(lone, from_text(column->name));
	}
	return json_pack("{sososbsososo}", "name", from_text(p->labels[side]), "runs",
			 from_count(pairing_repeats(p, side)), "complete", profile->complete,
			 "elapsed_ns", from_count(profile->elapsed_ns), "lost_samples",
			 from_count(profile->lost_samples), "unshared_events", lone);
}

static void put_array(FILE *out, bool findings, const struct report *report)
{
	const comparison *c = report->comparison;
	unsigned int length = 0;

	fprintf(out, ",\n \"%s\": [", findings ? "findings" : "others");
	for (guint i = 0; i < c->differences->len; i++)
		if (belongs(comparison_at(c, i), findings, report))
			put_element(out, length++, from_difference(comparison_at(c, i)));
	fputc(']', out);
}

void json_write_diff(FILE *out, const struct report *report)
{
	const comparison *c = report->comparison;

	fprintf(out, "{\"schema\": %d", SCHEMA);
	put_member(out, "before", from_side(c->pairing, BEFORE));
	put_member(out, "after", from_side(c->pairing, AFTER));
	put_member(out, "false_finding_chance", json_real(FALSE_FINDING_CHANCE));
	put_member(out, "note", json_string(comparison_caveat(c)));
	put_member(out, "warnings", from_texts(c->warnings));
	put_array(out, true, report);
	put_array(out, false, report);
	fputs("}\n", out);
}

static void put_range(FILE *out, struct op_range range)
{
	csv_put_real(out, range.estimate);
	csv_put_real(out, range.low);
	csv_put_real(out, range.high);
}

static void put_record(FILE *out, const comparison *c, const struct difference *d)
{
	csv_put_text(out, d->column->name);
	csv_put_text(out, name_of_mode(d->column->event));
	csv_put_text(out, d->function ? d->function->image : "");
	csv_put_text(out, d->function ? d->function->symbol : "");
	csv_put_text(out, difference_verdict(d));
	csv_put_text(out, difference_presence(d));
	csv_put_real(out, events_of(d, BEFORE));
	csv_put_real(out, events_of(d, AFTER));
	put_range(out, change_of(d));
	put_range(out, d->change.percent);
	fprintf(out, "%s,%s,", d->change.exact ? "true" : "false",
		d->regression ? "true" : "false");
	if (!d->function)
		fprintf(out, "\"%s\"", comparison_caveat(c));
	fputs(END_OF_RECORD, out);
}

static void put_records(FILE *out, bool findings, const struct report *report)
{
	const comparison *c = report->comparison;

	for (guint i = 0; i < c->differences->len; i++)
		if (belongs(comparison_at(c, i), findings, report))
			put_record(out, c, comparison_at(c, i));
}

void csv_write_diff(FILE *out, const struct report *report)
{
	if (!report->style->no_header)
		fputs("event,mode,image,symbol,verdict,presence,before,after,change,low,high,"
		      "percent,percent_low,percent_high,exact,regression,note" END_OF_RECORD,
		      out);
	put_records(out, true, report);
	put_records(out, false, report);
}
