// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/data/json_values.h"

#include <math.h>

#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

/* Jansson's integers are signed, so the very largest numbers become reals. */
json_t *from_count(uint64_t count)
{
	return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *from_number(double value)
{
	if (!isfinite(value))
		return json_null();
	if (value == floor(value) && fabs(value) < 0x1p63)
		return json_integer((json_int_t)value);
	return json_real(value);
}

json_t *from_text(const char *text)
{
	g_autofree char *safe = op_printable(text ? text : "");

	return json_string(safe);
}

json_t *from_texts(const GPtrArray *texts)
{
	json_t *array = json_array();

	for (unsigned int i = 0; i < texts->len; i++)
		json_array_append_new(array, from_text(texts->pdata[i]));
	return array;
}

json_t *from_events(const struct op_figure *figure, double events)
{
	return figure->measured ? from_number(round(events)) : json_null();
}

json_t *from_figure(const struct op_figure *figure)
{
	json_t *object = json_object();

	json_object_set_new_nocheck(object, "samples", from_count(figure->samples));
	json_object_set_new_nocheck(object, "estimate", from_events(figure, figure->estimate));
	json_object_set_new_nocheck(object, "low", from_events(figure, figure->low));
	json_object_set_new_nocheck(object, "high", from_events(figure, figure->high));
	return object;
}

json_t *from_figures(const table *t, const struct op_figure *figures)
{
	json_t *array = json_array();

	for (unsigned int i = 0; i < t->nr_columns; i++)
		json_array_append_new(array, from_figure(&figures[i]));
	return array;
}

json_t *from_metric_value(const op_metric *metric, struct op_metric_value value)
{
	if (!value.known)
		value.estimate = value.low = value.high = NAN;
	return json_pack("{ss so so so}", "name", metric->name, "estimate",
			 from_number(value.estimate), "low", from_number(value.low), "high",
			 from_number(value.high));
}

void put_value(FILE *out, json_t *value)
{
	json_dumpf(value, out, DUMP_FLAGS);
	json_decref(value);
}

void put_member(FILE *out, const char *key, json_t *value)
{
	fprintf(out, ",\n \"%s\": ", key);
	put_value(out, value);
}

void put_element(FILE *out, unsigned int index, json_t *value)
{
	fputs(index ? ",\n  " : "\n  ", out);
	put_value(out, value);
}
