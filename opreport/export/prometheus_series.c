// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/export/prometheus_series.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

struct series_set {
	const struct family *families;
	unsigned int nr_families;
	GTree *values[]; /* for each family, by the text that precedes them */
};

static int compare_series(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

series_set *series_set_new(const struct family *families, unsigned int nr_families)
{
	series_set *set = g_malloc(sizeof(*set) + nr_families * sizeof(GTree *));

	set->families = families;
	set->nr_families = nr_families;
	for (unsigned int i = 0; i < nr_families; i++)
		set->values[i] = g_tree_new_full(compare_series, NULL, g_free, g_free);
	return set;
}

void series_set_free(series_set *set)
{
	for (unsigned int i = 0; i < set->nr_families; i++)
		g_tree_unref(set->values[i]);
	g_free(set);
}

/* Printable text has no newline, the third character that would need an escape. */
static char *name_series(const struct family *family, const char *const *labels)
{
	GString *text = g_string_new(family->name);

	for (unsigned int i = 0; family->labels[i]; i++) {
		g_string_append_printf(text, "%s%s=\"", i ? "" : "{", family->labels[i]);
		for (const char *at = labels[i]; *at; at++) {
			if (*at == '"' || *at == '\\')
				g_string_append_c(text, '\\');
			g_string_append_c(text, *at);
		}
		g_string_append(text, family->labels[i + 1] ? "\"," : "\"}");
	}
	return g_string_free(text, false);
}

void series_add(series_set *set, unsigned int family, const char *const *labels, double value)
{
	g_autofree char *name = name_series(&set->families[family], labels);
	double *sum = g_tree_lookup(set->values[family], name);

	if (sum)
		*sum += value;
	else
		g_tree_insert(set->values[family], g_steal_pointer(&name),
			      g_memdup2(&value, sizeof(value)));
}

unsigned int series_count(const series_set *set)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < set->nr_families; i++)
		count += g_tree_nnodes(set->values[i]);
	return count;
}

static gboolean put_series(void *name, void *sum, void *out)
{
	double value = *(double *)sum;

	fprintf(out, value == floor(value) ? "%s %.0f\n" : "%s %.15g\n", (char *)name, value);
	return false;
}

void series_write(FILE *out, const series_set *set)
{
	for (unsigned int i = 0; i < set->nr_families; i++) {
		const struct family *family = &set->families[i];

		if (!g_tree_nnodes(set->values[i]))
			continue;
		fprintf(out, "# HELP %s %s\n", family->name, family->help);
		fprintf(out, "# TYPE %s gauge\n", family->name);
		g_tree_foreach(set->values[i], put_series, out);
	}
}
