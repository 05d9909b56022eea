/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU vendors' events and metrics, from the file that scripts/pmu-tables makes of Linux's. */
#pragma once

#include "libop/model/run.h"

#define OP_TABLES_REMEDY "install opmux-pmu-tables, or run scripts/pmu-tables in opmux's source"

/* Strings last as long as their table. */
struct op_table_event {
	const char *name, *description;
	const char *pmu; /* "" unless the CPU is hybrid */
	uint64_t config, config1, period;
	uint32_t counters;
	enum op_precision precision;
};

struct op_table_metric {
	struct op_formula formula; /* with constants such as #SMT_on still in it */
	const char *description;
	const char **groups, **uses; /* NULL-terminated; the latter are names of other metrics */
	unsigned int level; /* of top-down analysis, with 3 for hints; 0 if it is beyond that */
};

/* Of one model of CPU. */
typedef struct op_table {
	const char *model;
	unsigned int nr_counters; /* general ones */
	uint32_t cycles_counters, instructions_counters;
	unsigned int nr_events, nr_metrics;
	struct op_table_event *events;
	struct op_table_metric *metrics; /* those of top-down analysis come first */
	GHashTable *by_name;		 /* events, as "pmu/name" in lower case */
	struct json_t *source;
} op_table;

/* Fails with OP_ERROR_UNSUPPORTED if there is no such file, or it does not know the CPU. */
op_table *op_table_load(const char *cpu_id, GError **error);
void op_table_free(op_table *table);

/* In any letter case; or NULL. */
const struct op_table_event *op_table_find_event(const op_table *table, const char *pmu,
						 const char *name);
const struct op_table_metric *op_table_find_metric(const op_table *table, const char *name);
