/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collects gauges in any order, and writes them by family in Prometheus's text format. */
#pragma once

#include <glib.h>
#include <stdio.h>

struct family {
	const char *name, *help;
	const char *labels[4]; /* their names, then NULL */
};

typedef struct series_set series_set;

/* Families are known by their index in @families, which must outlive the set. */
series_set *series_set_new(const struct family *families, unsigned int nr_families);
void series_set_free(series_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(series_set, series_set_free)

/* @labels has a printable value for each of the family's. Equal series are summed. */
void series_add(series_set *set, unsigned int family, const char *const *labels, double value);
#define LABELS(...) ((const char *const[]){ __VA_ARGS__ })

unsigned int series_count(const series_set *set);
void series_write(FILE *out, const series_set *set);
