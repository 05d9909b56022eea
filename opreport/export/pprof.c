// SPDX-License-Identifier: GPL-2.0-or-later
/* pprof's profile.proto, gzipped. Fields may come in any order, so each is put when first used. */
#include "libop/base/pair_index.h"
#include "opreport/export/export.h"
#include "opreport/export/protobuf.h"
#include "opreport/format/figures.h"
#include "opreport/model/warnings.h"

#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define DEFAULT_MEMORY_LEVEL 8

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT = 2
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	LABEL_NUMBER = 3
};
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_SYSTEM_NAME = 3,
	FUNCTION_FILE = 4
};

struct encoder {
	const table *table;
	enum demangling demangling;
	GString *profile;
	GHashTable *strings, *mappings, *locations; /* the numbers of those that were put */
	struct op_pair_index functions;		    /* likewise, by function and source file */
	struct op_pair_index chains; /* of lines: by the chain before, and the last */
};

/* Numbers keys from 1 as they come, as Parca demands. Returns whether @key is new. */
static bool number(GHashTable *numbers, const void *key, unsigned int *id)
{
	*id = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
	if (*id)
		return false;
	*id = g_hash_table_size(numbers) + 1;
	return g_hash_table_insert(numbers, (void *)key, GUINT_TO_POINTER(*id));
}

/* The index of a printable copy of @text: a reader may refuse a string that is not UTF-8. */
static unsigned int string_of(struct encoder *e, const char *text)
{
	char *safe = op_printable(text);
	unsigned int id;

	if (number(e->strings, safe, &id))
		protobuf_put_bytes(e->profile, PROFILE_STRING, safe, strlen(safe));
	else
		g_free(safe);
	return id - 1;
}

static unsigned int mapping_of(struct encoder *e, const struct op_binary *binary)
{
	unsigned int id;

	if (!number(e->mappings, binary, &id))
		return id;

	g_autoptr(GString) mapping = g_string_new(NULL);

	protobuf_put_number(mapping, MAPPING_ID, id);
	protobuf_put_number(mapping, MAPPING_FILE, string_of(e, binary->path));
	protobuf_put_number(mapping, MAPPING_BUILD_ID, string_of(e, binary->build_id));
	protobuf_put_number(mapping, MAPPING_HAS_FUNCTIONS, true);
	protobuf_move(e->profile, PROFILE_MAPPING, mapping);
	return id;
}

/* pprof has a file for each function, so one whose lines lie in several is put for each. */
static uint32_t function_of(struct encoder *e, const struct stack_node *node)
{
	const struct op_function *function = node->function;
	const char *file = node->source ? node->source->file : NULL;
	uint32_t known = e->functions.length;
	uint32_t id = op_pair_number(&e->functions, (uintptr_t)function, (uintptr_t)file) + 1;

	if (id <= known)
		return id;

	g_autofree char *text = export_frame_name(function, e->demangling);
	g_autoptr(GString) message = g_string_new(NULL);
	unsigned int name = string_of(e, text), system_name = string_of(e, function->name ?: "");

	protobuf_put_number(message, FUNCTION_ID, id);
	protobuf_put_number(message, FUNCTION_NAME, name);
	/* If the two are equal, pprof demangles the name itself and cuts out what is in <>. */
	if (system_name != name)
		protobuf_put_number(message, FUNCTION_SYSTEM_NAME, system_name);
	if (file)
		protobuf_put_number(message, FUNCTION_FILE, string_of(e, file));
	protobuf_move(e->profile, PROFILE_FUNCTION, message);
	return id;
}

static unsigned int line_of(const struct stack_node *node)
{
	return node->source ? node->source->line : 0;
}

/* The node after the function that @node is, or is inlined in. */
static const struct stack_node *caller_of(const struct stack_node *node)
{
	while (node->function->inlined)
		node = node->parent;
	return node->parent;
}

/*
 * A location is a line, with those of the calls that inlined it; or else a whole function. It has
 * no address, which would put all its events on one instruction.
 */
static unsigned int location_of(struct encoder *e, const struct stack_node *innermost)
{
	const struct stack_node *end = caller_of(innermost);
	uint32_t chain = 0;
	unsigned int id;

	for (const struct stack_node *at = innermost; at != end; at = at->parent)
		chain = 1 + op_pair_number(&e->chains, chain,
					   (uint64_t)function_of(e, at) << 32 | line_of(at));
	if (!number(e->locations, GUINT_TO_POINTER(chain), &id))
		return id;

	g_autoptr(GString) location = g_string_new(NULL);
	g_autoptr(GString) line = g_string_new(NULL);

	protobuf_put_number(location, LOCATION_ID, id);
	protobuf_put_number(location, LOCATION_MAPPING, mapping_of(e, innermost->function->binary));
	for (const struct stack_node *at = innermost; at != end; at = at->parent) {
		protobuf_put_number(line, LINE_FUNCTION, function_of(e, at));
		if (at->source)
			protobuf_put_number(line, LINE_NUMBER, line_of(at));
		protobuf_move(location, LOCATION_LINE, line);
	}
	protobuf_move(e->profile, PROFILE_LOCATION, location);
	return id;
}

static bool is_measured(const table *t, unsigned int column)
{
	return t->columns[column].total->figure.measured;
}

/* Or the number of columns, if none is. */
static unsigned int first_measured(const table *t)
{
	unsigned int column = 0;

	while (column < t->nr_columns && !is_measured(t, column))
		column++;
	return column;
}

static void put_label(struct encoder *e, GString *sample, const char *key, unsigned int field,
		      uint64_t value)
{
	g_autoptr(GString) label = g_string_new(NULL);

	protobuf_put_number(label, LABEL_KEY, string_of(e, key));
	protobuf_put_number(label, field, value);
	protobuf_move(sample, SAMPLE_LABEL, label);
}

static void put_labels(struct encoder *e, GString *sample, const struct group_key *who)
{
	put_label(e, sample, "process", LABEL_TEXT, string_of(e, who->process));
	put_label(e, sample, "thread", LABEL_TEXT, string_of(e, who->comm));
	put_label(e, sample, "pid", LABEL_NUMBER, who->pid);
	if (who->cgroup)
		put_label(e, sample, "cgroup", LABEL_TEXT, string_of(e, who->cgroup));
}

static void put_sample(void *context, const struct stack_node *leaf, const uint64_t *events)
{
	struct encoder *e = context;
	g_autoptr(GString) sample = g_string_new(NULL);
	g_autoptr(GString) numbers = g_string_new(NULL);

	for (const struct stack_node *at = leaf; at->function; at = caller_of(at))
		op_put_varint(numbers, location_of(e, at));
	protobuf_move(sample, SAMPLE_LOCATIONS, numbers);
	for (unsigned int i = 0; i < e->table->nr_columns; i++)
		if (is_measured(e->table, i))
			op_put_varint(numbers, events[i]);
	protobuf_move(sample, SAMPLE_VALUES, numbers);
	if (leaf->group)
		put_labels(e, sample, &leaf->group->key);
	protobuf_move(e->profile, PROFILE_SAMPLE, sample);
}

static void put_type(struct encoder *e, unsigned int field, const char *name, const char *unit)
{
	g_autoptr(GString) type = g_string_new(NULL);

	protobuf_put_number(type, TYPE_NAME, string_of(e, name));
	protobuf_put_number(type, TYPE_UNIT, string_of(e, unit));
	protobuf_move(e->profile, field, type);
}

static G_GNUC_PRINTF(2, 3) void put_comment(struct encoder *e, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *comment = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	protobuf_put_number(e->profile, PROFILE_COMMENT, string_of(e, comment));
}

/* pprof heads every report with the comments, except those that start with "#". */
static void put_event(struct encoder *e, const struct table_column *column, const char *type)
{
	const struct op_total *total = column->total;
	g_autofree char *interval = format_interval(&total->figure);

	if (total->figure.measured) {
		put_type(e, PROFILE_SAMPLE_TYPE, type, export_unit(column->event));
		put_comment(e, "# %s: %s, mode %s, %s%s", type, column->name,
			    name_of_mode(column->event), total->figure.exact ? "" : "95% interval ",
			    interval);
	} else {
		put_comment(e, "%s is left out: it was not measured", column->name);
	}
	for (guint i = 0; i < total->warnings->len; i++)
		put_comment(e, "warning: %s: %s", column->name, (char *)total->warnings->pdata[i]);
}

/* Pyroscope refuses a type with a hyphen, and both it and Parca split their queries at colons. */
static void put_events(struct encoder *e)
{
	const table *t = e->table;
	g_auto(GStrv) types = export_event_names(t, true);

	for (unsigned int i = 0; i < t->nr_columns; i++)
		put_event(e, &t->columns[i], types[i]);
	protobuf_put_number(e->profile, PROFILE_DEFAULT_SAMPLE_TYPE,
			    string_of(e, types[first_measured(t)]));
	/* The values are events already, whatever each event's count was. */
	put_type(e, PROFILE_PERIOD_TYPE, "events", "count");
	protobuf_put_number(e->profile, PROFILE_PERIOD, 1);
}

static void put_warnings(struct encoder *e)
{
	g_autoptr(GPtrArray) warnings = warnings_of_profile(e->table);

	for (guint i = 0; i < warnings->len; i++)
		put_comment(e, "warning: %s", (char *)warnings->pdata[i]);
}

/* pprof names a profile after its first mapping that is no library, so the busiest lead. */
static void put_files(struct encoder *e)
{
	g_autoptr(view) v = view_new(e->table, &(struct view_options){ 0 });

	for (guint i = 0; i < v->rows->len; i++) {
		const struct table_row *row = v->rows->pdata[i];

		if (row->binary->kind == OP_IMAGE_FILE)
			mapping_of(e, row->binary);
	}
}

static void write_gzipped(FILE *out, const GString *data)
{
	z_stream stream = { .next_in = (Bytef *)data->str };
	size_t left = data->len;
	Bytef buffer[16384];

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("no memory for zlib");
	for (int status = Z_OK; status == Z_OK;) {
		uInt offered = stream.avail_in = MIN(left, UINT_MAX);

		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		status = deflate(&stream, offered == left ? Z_FINISH : Z_NO_FLUSH);
		left -= offered - stream.avail_in;
		fwrite(buffer, 1, sizeof(buffer) - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

static bool pprof_prepare(const struct report *report, GError **error)
{
	const table *t = report->table;

	if (first_measured(t) == t->nr_columns)
		return op_fail(
			error, OP_ERROR_INPUT,
			"none of these events was measured; choose others, or record for longer");
	for (unsigned int i = 0; i < t->nr_columns; i++)
		if (export_total(t->columns[i].total) > INT64_MAX)
			return op_fail(
				error, OP_ERROR_INPUT,
				"the total of %s is too large for pprof; choose others with event:NAME",
				t->columns[i].name);
	return true;
}

static void pprof_write(FILE *out, const struct report *report)
{
	const table *t = report->table;
	g_autoptr(GString) profile = g_string_new(NULL);
	g_autoptr(GHashTable) strings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	struct encoder e = { t,	       report->style->demangling, profile, strings,
			     mappings, .locations = places };

	op_pair_index_init(&e.functions);
	op_pair_index_init(&e.chains);
	string_of(&e, ""); /* must be the first */
	protobuf_put_number(profile, PROFILE_TIME, export_start(t->profile));
	protobuf_put_number(profile, PROFILE_DURATION, t->profile->elapsed_ns);
	put_warnings(&e);
	put_events(&e);
	put_files(&e);
	export_stacks(t, put_sample, &e);
	op_pair_index_clear(&e.chains);
	op_pair_index_clear(&e.functions);
	write_gzipped(out, profile);
}

const struct format pprof_format = {
	.name = "pprof",
	.output = OUTPUT_ATOMIC | OUTPUT_BINARY,
	.group_by = BY_PROCESS | BY_COMM | BY_CGROUP,
	.prepare = pprof_prepare,
	.writers = { { REPORT_IMAGES, pprof_write, NEEDS_STACKS | NEEDS_LINES, 0 },
		     { REPORT_SYMBOLS, pprof_write, NEEDS_STACKS | NEEDS_LINES, 0 } },
};
