// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/csv.h"

#include "libop/base/util.h"
#include "libop/capture/number.h"

#include <string.h>

#define MAX_COLUMNS 64
#define SEPARATORS "\t;,| " /* a comma may also be decimal, and spaces may pad any of them */

struct row {
	char *cells[MAX_COLUMNS];
	unsigned int nr_cells; /* up to the last that is not empty */
};

static const char *const role_words[OP_CSV_NR_ROLES][8] = {
	[OP_CSV_TIME] = { "time", "timestamp", "stamp", "t", "ts", "tick", "ticks" },
	[OP_CSV_ADDRESS] = { "address", "addr", "adr", "port", "offset" },
	[OP_CSV_VALUE] = { "value", "val", "data", "byte" },
};

static bool separates(char c, char separator)
{
	return c == separator || (separator == ' ' && c == '\t');
}

/* Cuts off the cell at *@rest, without its quotes and padding. Leaves NULL after the last one. */
static char *take_cell(char **rest, char separator)
{
	char *in = *rest + strspn(*rest, separator == '\t' ? " " : " \t");
	char *cell = in, *out = in, quote = *in == '\'' ? '\'' : '"';
	bool quoted = false;

	for (; *in && (quoted || !separates(*in, separator)); in++) {
		if (*in == quote)
			quoted = !quoted;
		else
			*out++ = *in;
	}
	*rest = *in ? in + 1 : NULL;
	*out = '\0';
	return g_strstrip(cell);
}

/* Between spaces, the "(s)" of "Time (s)" is no column of its own. */
static void split(char *line, char separator, struct row *row)
{
	row->nr_cells = 0;
	for (unsigned int i = 0; line && i < MAX_COLUMNS; i++) {
		char *cell = take_cell(&line, separator);

		if (*cell == '#' && i)
			break;
		if (separator == ' ' && i && (*cell == '(' || *cell == '[')) {
			char *previous = row->cells[--i];

			memmove(previous + strlen(previous), cell, strlen(cell) + 1);
			continue;
		}
		row->cells[i] = cell;
		if (*cell)
			row->nr_cells = i + 1;
	}
}

static char find_separator(const char *line)
{
	for (const char *separator = SEPARATORS; *separator; separator++) {
		g_autofree char *copy = g_strdup(line);
		struct row row;

		split(copy, *separator, &row);
		if (row.nr_cells >= OP_CSV_NR_ROLES)
			return *separator;
	}
	return ' ';
}

static bool is_number(const char *cell)
{
	return g_ascii_isdigit(cell[strspn(cell, "+-.,")]);
}

static unsigned int count_numbers(const struct row *row)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < row->nr_cells; i++)
		count += is_number(row->cells[i]);
	return count;
}

/* Reads a title such as "Time [ns]" or "addr_hex". Returns its role, or OP_CSV_NR_ROLES. */
static enum op_csv_role read_title(const char *title, unsigned int *base, double *unit)
{
	g_autofree char *lower = g_ascii_strdown(title, -1);
	g_auto(GStrv) words = g_strsplit_set(lower, " _-/()[].,:", -1);
	enum op_csv_role found = OP_CSV_NR_ROLES;

	for (char **word = words; *word; word++) {
		for (unsigned int role = 0; role < found; role++)
			if (g_strv_contains(role_words[role], *word))
				found = role;
		if (g_str_has_prefix(*word, "hex"))
			*base = 16;
		else if (g_str_equal(*word, "dec") || g_str_equal(*word, "decimal"))
			*base = 10;
		else if (op_time_unit(*word))
			*unit = op_time_unit(*word);
	}
	return found;
}

/* Leaves @csv alone unless @row is a header. Three columns need not all have known names. */
static bool read_header(struct op_csv *csv, const struct row *row, double *unit, GError **error)
{
	struct op_csv header = { .separator = csv->separator, .nr_columns = row->nr_cells };
	unsigned int counts[OP_CSV_NR_ROLES + 1] = { 0 };
	bool unique = true;
	double time_unit = 0;

	for (unsigned int i = 0; i < row->nr_cells; i++) {
		struct op_csv_column column = { .index = i };
		double stated = 0;
		enum op_csv_role role = read_title(row->cells[i], &column.base, &stated);

		if (role == OP_CSV_NR_ROLES && row->nr_cells == OP_CSV_NR_ROLES)
			role = i;
		counts[role]++;
		if (role != OP_CSV_NR_ROLES)
			header.columns[role] = column;
		if (role == OP_CSV_TIME)
			time_unit = stated;
	}
	for (unsigned int role = 0; role < OP_CSV_NR_ROLES; role++) {
		if (!counts[role])
			return true;
		unique &= counts[role] == 1;
	}
	if (!unique)
		return op_fail(
			error, OP_ERROR_INPUT,
			"several columns could be the time, address or value; rename the others");
	*csv = header;
	*unit = time_unit;
	return true;
}

static bool bad_cell(enum op_csv_role role, const char *cell, const char *remedy, GError **error)
{
	g_autofree char *start = g_strndup(cell, 40);
	g_autofree char *shown = op_printable(start);

	return op_fail(error, OP_ERROR_INPUT, "cannot read the %s \"%s\"; %s", role_words[role][0],
		       shown, remedy);
}

static bool read_time(struct op_csv *csv, const char *cell, struct op_writes *writes, double *time,
		      GError **error)
{
	long double stamp;
	const char *end = op_scan_time(cell, &stamp);
	double unit = end && *end ? op_time_unit(end + strspn(end, " ")) : 0;

	if (!end || (*end && !unit))
		return bad_cell(OP_CSV_TIME, cell, "write a number such as 12.000345", error);
	if (!writes->list->len)
		csv->units_in_rows = unit;
	if (csv->units_in_rows != (unit != 0))
		return bad_cell(OP_CSV_TIME, cell, "give a unit in every row or in none", error);
	if (unit) {
		stamp *= unit;
		writes->unit = 1;
	}
	if (!writes->list->len)
		writes->origin = stamp;
	*time = (double)(stamp - writes->origin);
	return true;
}

static uint64_t *number_of(struct op_write *write, enum op_csv_role role)
{
	return role == OP_CSV_ADDRESS ? &write->address : &write->value;
}

/* A number with a letter shows that those before it, which had only digits, were hexadecimal. */
static void reread_as_hex(struct op_csv *csv, enum op_csv_role role, GArray *list)
{
	if (csv->columns[role].base)
		return;
	csv->columns[role].base = 16;
	for (unsigned int i = 0; i < list->len; i++) {
		uint64_t *number = number_of(&g_array_index(list, struct op_write, i), role);
		uint64_t digits = *number;

		*number = 0;
		for (unsigned int shift = 0; digits; shift += 4, digits /= 10)
			*number |= digits % 10 << shift;
	}
}

static void settle_base(struct op_csv *csv, enum op_csv_role role, const char *cell, GArray *list)
{
	struct op_csv_column *column = &csv->columns[role];
	size_t nr_decimal, nr_hex;

	if (column->base)
		return;
	nr_decimal = strspn(cell, "0123456789");
	nr_hex = strspn(cell, "0123456789abcdefABCDEF");
	if (op_has_hex_prefix(cell) || nr_decimal - strspn(cell, "0") > 16)
		column->base = 10;
	else if (nr_hex > nr_decimal && !cell[nr_hex])
		reread_as_hex(csv, role, list);
}

/* Some programs write every number as 12.0. But 12.000 may mean thousands. */
static bool is_empty_fraction(const char *text)
{
	return (*text == '.' || *text == ',') &&
	       (g_str_equal(text + 1, "0") || g_str_equal(text + 1, "00"));
}

static bool read_number(const struct op_csv *csv, enum op_csv_role role, const char *cell,
			struct op_write *write, GError **error)
{
	bool prefixed = op_has_hex_prefix(cell);
	const char *end = op_scan_digits(prefixed ? cell + 2 : cell,
					 prefixed || csv->columns[role].base == 16 ? 16 : 10,
					 number_of(write, role));

	if (end && (!*end || is_empty_fraction(end)))
		return true;
	return bad_cell(role, cell, "write a whole number of up to 64 bits, as 128 or 0x80", error);
}

static bool read_row(struct op_csv *csv, const struct row *row, struct op_writes *writes,
		     GError **error)
{
	const char *cells[OP_CSV_NR_ROLES];
	struct op_write write;
	GArray *list = writes->list;

	if (row->nr_cells > csv->nr_columns)
		return op_fail(
			error, OP_ERROR_INPUT,
			"there are %u columns, not %u; quote decimal commas, and name the time, "
			"address and value in a header if there are more",
			row->nr_cells, csv->nr_columns);
	for (unsigned int role = 0; role < OP_CSV_NR_ROLES; role++) {
		if (csv->columns[role].index >= row->nr_cells)
			return op_fail(error, OP_ERROR_INPUT,
				       "the %s is missing; complete the line or remove it",
				       role_words[role][0]);
		cells[role] = row->cells[csv->columns[role].index];
	}
	settle_base(csv, OP_CSV_ADDRESS, cells[OP_CSV_ADDRESS], list);
	settle_base(csv, OP_CSV_VALUE, cells[OP_CSV_VALUE], list);
	/* A port's number may well have no letter to show its base. */
	if (csv->columns[OP_CSV_VALUE].base == 16)
		reread_as_hex(csv, OP_CSV_ADDRESS, list);
	if (!read_time(csv, cells[OP_CSV_TIME], writes, &write.time, error) ||
	    !read_number(csv, OP_CSV_ADDRESS, cells[OP_CSV_ADDRESS], &write, error) ||
	    !read_number(csv, OP_CSV_VALUE, cells[OP_CSV_VALUE], &write, error))
		return false;
	if (list->len && write.time < g_array_index(list, struct op_write, list->len - 1).time)
		return op_fail(
			error, OP_ERROR_INPUT,
			"the time goes backwards; sort the rows by a time that does not wrap");
	g_array_append_val(list, write);
	return true;
}

/* Titles and notes may stand above the header, or above the first row of data. */
static bool read_opening_line(struct op_csv *csv, char *line, struct op_writes *writes,
			      GError **error)
{
	struct row row;

	csv->separator = find_separator(line);
	split(line, csv->separator, &row);
	if (!count_numbers(&row))
		return read_header(csv, &row, &writes->unit, error);
	if (!csv->nr_columns && count_numbers(&row) * 2 <= row.nr_cells && !is_number(row.cells[0]))
		return true;
	if (!csv->nr_columns) {
		csv->nr_columns = OP_CSV_NR_ROLES;
		for (unsigned int role = 0; role < OP_CSV_NR_ROLES; role++)
			csv->columns[role].index = role;
	}
	return read_row(csv, &row, writes, error);
}

/* Files that were joined repeat their header. */
static bool repeats_header(const struct op_csv *csv, const struct row *row)
{
	unsigned int base;
	double unit;

	if (row->nr_cells != csv->nr_columns || count_numbers(row))
		return false;
	for (unsigned int role = 0; role < OP_CSV_NR_ROLES; role++)
		if (read_title(row->cells[csv->columns[role].index], &base, &unit) != role)
			return false;
	return true;
}

bool op_csv_read_line(struct op_csv *csv, char *line, struct op_writes *writes, GError **error)
{
	struct row row;

	if (!line[strspn(line, SEPARATORS "\"")])
		return true;
	if (!writes->list->len)
		return read_opening_line(csv, line, writes, error);
	split(line, csv->separator, &row);
	return repeats_header(csv, &row) || read_row(csv, &row, writes, error);
}
