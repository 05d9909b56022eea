/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pieces of every format that is JSON. */
#pragma once

#include "opreport/model/topdown.h"

#include <jansson.h>
#include <stdio.h>

json_t *from_count(uint64_t count);
json_t *from_number(double value);

/* Any bytes, made printable. */
json_t *from_text(const char *text);
json_t *from_texts(const GPtrArray *texts);

/* So many @events, or null if @figure was not measured. */
json_t *from_events(const struct op_figure *figure, double events);
json_t *from_figure(const struct op_figure *figure);
json_t *from_figures(const table *t, const struct op_figure *figures);
json_t *from_metric_value(const op_metric *metric, struct op_metric_value value);
json_t *from_topdown(const table *t, const struct op_topdown_tree *tree,
		     const struct subject *subject);

/* These take over @value. A member is never its object's first. */
void put_value(FILE *out, json_t *value);
void put_member(FILE *out, const char *key, json_t *value);
void put_element(FILE *out, unsigned int index, json_t *value);
