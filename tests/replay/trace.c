// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/replay/trace.h"

#include <string.h>
#include <zstd.h>

#define FIXED_COLUMNS 3
#define MAX_COLUMNS (FIXED_COLUMNS + OP_MAX_EVENTS)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Sums of these stay exact in a double. */
#define MAX_VALUE (UINT64_C(1) << 52)

struct parser {
	trace *trace;
	GHashTable *function_numbers;
	uint64_t step;
};

static bool decompress(GString *text, const char *data, size_t size)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = { data, size, 0 };
	char buffer[1 << 16];
	ZSTD_outBuffer out = { buffer, sizeof(buffer), 0 };
	size_t status;

	do {
		out.pos = 0;
		status = ZSTD_decompressStream(context, &out, &in);
		g_string_append_len(text, buffer, (gssize)out.pos);
	} while (!ZSTD_isError(status) && (in.pos < in.size || (status && out.pos)));
	ZSTD_freeDCtx(context);
	return !status;
}

static GString *read_text(const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *data = NULL;
	gsize size;

	if (!g_file_get_contents(path, &data, &size, error))
		return NULL;
	if (!g_str_has_prefix(data, "\x28\xb5\x2f\xfd"))
		g_string_append_len(text, data, (gssize)size);
	else if (!decompress(text, data, size))
		op_fail(error, OP_ERROR_INPUT, "%s is damaged; compress it again", path);
	if (!*error && strlen(text->str) != text->len)
		op_fail(error, OP_ERROR_INPUT, "%s is not text; give TSV in UTF-8", path);
	return *error ? NULL : g_steal_pointer(&text);
}

/* Returns the number of fields, counting any beyond the last that fits. */
static unsigned int split(char *line, char **fields)
{
	unsigned int length = 0;

	for (char *field; (field = strsep(&line, "\t")); length++)
		if (length < MAX_COLUMNS)
			fields[length] = g_strchomp(g_strchug(field));
	return length;
}

static bool parse_header(trace *self, char **fields, unsigned int length, GError **error)
{
	static const char *const fixed[FIXED_COLUMNS] = { "step", "function", "ns" };

	for (unsigned int i = 0; i < FIXED_COLUMNS; i++)
		if (length <= FIXED_COLUMNS || g_ascii_strcasecmp(fields[i], fixed[i]))
			return op_fail(
				error, OP_ERROR_INPUT,
				"bad header; give step, function, ns and the events, with tabs between them");
	if (length > MAX_COLUMNS)
		return op_fail(error, OP_ERROR_INPUT, "too many events; give at most %d",
			       OP_MAX_EVENTS);
	for (unsigned int i = FIXED_COLUMNS; i < length; i++) {
		if (!*fields[i])
			return op_fail(error, OP_ERROR_INPUT, "column %u has no name; give it one",
				       i + 1);
		g_ptr_array_add(self->events, g_strdup(fields[i]));
	}
	return true;
}

static bool parse_number(char **fields, unsigned int column, uint64_t *value, GError **error)
{
	const char *digit = fields[column];

	for (*value = 0; g_ascii_isdigit(*digit) && *value < MAX_VALUE; digit++)
		*value = *value * 10 + (*digit - '0');
	if (*digit || digit == fields[column] || *value >= MAX_VALUE)
		return op_fail(error, OP_ERROR_INPUT,
			       "column %u holds '%s'; give a whole number from 0 to 2^52",
			       column + 1, fields[column]);
	return true;
}

static void add_function(struct parser *parser, const char *name)
{
	GPtrArray *functions = parser->trace->functions;
	unsigned int number = GPOINTER_TO_UINT(g_hash_table_lookup(parser->function_numbers, name));

	if (!number) {
		g_ptr_array_add(functions, g_strdup(name));
		number = functions->len;
		g_hash_table_insert(parser->function_numbers, functions->pdata[number - 1],
				    GUINT_TO_POINTER(number));
	}
	number--;
	g_array_append_val(parser->trace->row_functions, number);
}

static bool parse_row(struct parser *parser, char **fields, unsigned int length, GError **error)
{
	trace *self = parser->trace;
	uint64_t values[MAX_COLUMNS] = { 0 };

	if (length < FIXED_COLUMNS || length - FIXED_COLUMNS != self->events->len)
		return op_fail(error, OP_ERROR_INPUT, "%u columns; give the header's %u", length,
			       FIXED_COLUMNS + self->events->len);
	for (unsigned int i = 0; i < length; i++)
		if (i != 1 && !parse_number(fields, i, &values[i], error))
			return false;
	if (!*fields[1] || !values[2])
		return op_fail(error, OP_ERROR_INPUT,
			       "column %d is empty or 0; give every row a function and some time",
			       *fields[1] ? 3 : 2);
	if (values[0] < parser->step)
		return op_fail(error, OP_ERROR_INPUT, "column 1 goes backwards; sort by step");

	if (!self->steps->len || values[0] != parser->step)
		g_array_append_vals(self->steps,
				    &(struct trace_step){ .first_row = self->row_functions->len },
				    1);
	parser->step = values[0];
	g_array_index(self->steps, struct trace_step, self->steps->len - 1).ns += values[2];
	g_array_index(self->steps, struct trace_step, self->steps->len - 1).nr_rows++;
	add_function(parser, fields[1]);
	g_array_append_vals(self->row_counts, values + FIXED_COLUMNS, self->events->len);
	for (unsigned int i = 0; i < self->events->len; i++)
		self->totals[i] += values[FIXED_COLUMNS + i];
	return true;
}

static bool parse(trace *self, const char *path, char *text, GError **error)
{
	g_autoptr(GHashTable) function_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	struct parser parser = { self, function_numbers, 0 };
	char *fields[MAX_COLUMNS];

	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	for (unsigned int number = 1; text; number++) {
		char *line = g_strchomp(strsep(&text, "\n"));

		if (!*line || *line == '#')
			continue;

		unsigned int length = split(line, fields);

		if (self->events->len ? !parse_row(&parser, fields, length, error)
				      : !parse_header(self, fields, length, error)) {
			g_prefix_error(error, "%s:%u: ", path, number);
			return false;
		}
	}
	return self->steps->len ||
	       op_fail(error, OP_ERROR_INPUT, "%s:1: no steps; give a header and rows", path);
}

trace *trace_read(const char *path, GError **error)
{
	g_autoptr(GString) text = read_text(path, error);
	g_autoptr(trace) self = g_new0(trace, 1);

	self->events = g_ptr_array_new_with_free_func(g_free);
	self->functions = g_ptr_array_new_with_free_func(g_free);
	self->steps = g_array_new(false, false, sizeof(struct trace_step));
	self->row_functions = g_array_new(false, false, sizeof(unsigned int));
	self->row_counts = g_array_new(false, false, sizeof(uint64_t));
	return text && parse(self, path, text->str, error) ? g_steal_pointer(&self) : NULL;
}

static void swap(uint64_t *values, size_t i, size_t j)
{
	uint64_t value = values[i];

	values[i] = values[j];
	values[j] = value;
}

static void swap_events(trace *self, unsigned int i, unsigned int j)
{
	void *name = self->events->pdata[i];

	self->events->pdata[i] = self->events->pdata[j];
	self->events->pdata[j] = name;
	swap(self->totals, i, j);
	for (size_t row = 0; row < self->row_counts->len; row += self->events->len)
		swap((uint64_t *)self->row_counts->data, row + i, row + j);
}

void trace_shuffle_events(trace *self, uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);

	for (unsigned int i = 1; i < self->events->len; i++)
		swap_events(self, i, g_rand_int_range(random, 0, (int)i + 1));
}

bool trace_choose_events(trace *self, const struct op_event_list *events, GError **error)
{
	for (unsigned int i = 0; i < events->length; i++) {
		guint found;

		if (!g_ptr_array_find_with_equal_func(self->events, events->at[i].name, g_str_equal,
						      &found))
			return op_fail(error, OP_ERROR_INPUT, "the trace has no %s; add a column",
				       events->at[i].name);
		swap_events(self, i, found);
	}
	return true;
}

void trace_free(trace *self)
{
	g_ptr_array_unref(self->events);
	g_ptr_array_unref(self->functions);
	g_array_unref(self->steps);
	g_array_unref(self->row_functions);
	g_array_unref(self->row_counts);
	g_free(self);
}
