/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table of time, address and value, however a recorder or a spreadsheet spells it. */
#pragma once

#include "libop/capture/writes.h"

enum op_csv_role {
	OP_CSV_TIME,
	OP_CSV_ADDRESS,
	OP_CSV_VALUE,
	OP_CSV_NR_ROLES
};

struct op_csv_column {
	unsigned int index;
	unsigned int base; /* of numbers without 0x; 0 while they only seem to be decimal */
};

/* What the lines so far have shown. Starts as zeros. */
struct op_csv {
	char separator;
	unsigned int nr_columns; /* 0 before a header or the first row */
	struct op_csv_column columns[OP_CSV_NR_ROLES];
	bool units_in_rows;
};

/* Adds the line's write, if it is a row of data. Changes @line. */
bool op_csv_read_line(struct op_csv *csv, char *line, struct op_writes *writes, GError **error);
