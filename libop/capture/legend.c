// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/legend.h"

#include "libop/base/text_file.h"
#include "opmark/wire.h"

#include <errno.h>
#include <string.h>

#define EVENT_BITS 48
#define SPACES " \t"

struct field {
	const char *name;
	unsigned int shift;
	uint64_t mask;
	GHashTable *labels;
};

struct stream {
	const char *name;
	GHashTable *events;
	struct field fields[OP_MAX_FIELDS];
	unsigned int nr_fields;
};

struct op_legend {
	char **lines; /* which hold every name */
	struct stream streams[OPMARK_NR_STREAMS];
	GArray *tokens;
};

struct parser {
	op_legend *legend;
	char *rest; /* of the line */
	struct stream *stream;
	struct field *field;
};

static bool take_number(struct parser *parser, const char *what, uint64_t limit, uint64_t *number,
			GError **error)
{
	char *text = parser->rest;
	bool hex = !g_ascii_strncasecmp(text, "0x", 2);

	errno = 0;
	*number = g_ascii_strtoull(text, &parser->rest, hex ? 16 : 10);
	if (!g_ascii_isdigit(*text) || g_ascii_isalnum(*parser->rest))
		return op_fail(error, OP_ERROR_INPUT,
			       "the %s's number is missing; put it before the name, as 12 or 0xc",
			       what);
	if (errno || *number > limit)
		return op_fail(error, OP_ERROR_INPUT,
			       "the %s's number is too large; give 0 to %" G_GUINT64_FORMAT, what,
			       limit);
	return true;
}

/* The rest of the line, without an '=' or ':' before it or quotes around it. */
static char *take_name(struct parser *parser)
{
	char *name = parser->rest + strspn(parser->rest, SPACES "=:");
	size_t length = strlen(name);

	if (length < 2 || !strchr("\"'", *name) || name[length - 1] != *name)
		return name;
	name[length - 1] = '\0';
	return name + 1;
}

static bool need_name(struct parser *parser, const char **name, GError **error)
{
	if (!strchr(SPACES "=:", parser->rest[0]))
		return op_fail(
			error, OP_ERROR_INPUT,
			"the number runs into other text; give one whole number and a space");
	*name = take_name(parser);
	return **name || op_fail(error, OP_ERROR_INPUT, "the name is missing; add it at the end");
}

static bool need_stream(const struct parser *parser, GError **error)
{
	return parser->stream ||
	       op_fail(error, OP_ERROR_INPUT,
		       "this belongs to no stream; put a line such as \"stream 0\" above it");
}

static bool named_twice(GError **error)
{
	return op_fail(error, OP_ERROR_INPUT, "this number already has another name; remove one");
}

static const char *find_label(GHashTable *labels, uint64_t number)
{
	return labels ? g_hash_table_lookup(labels, &number) : NULL;
}

static bool parse_label(struct parser *parser, const char *what, uint64_t limit,
			GHashTable **labels, GError **error)
{
	const char *name, *earlier;
	uint64_t number;

	if (!take_number(parser, what, limit, &number, error) || !need_name(parser, &name, error))
		return false;
	earlier = find_label(*labels, number);
	if (earlier && !g_str_equal(earlier, name))
		return named_twice(error);
	if (!*labels)
		*labels = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	g_hash_table_insert(*labels, g_memdup2(&number, sizeof(number)), (char *)name);
	return true;
}

static bool parse_stream(struct parser *parser, GError **error)
{
	const char *name;
	uint64_t number;

	if (!take_number(parser, "stream", OPMARK_NR_STREAMS - 1, &number, error))
		return false;
	parser->stream = &parser->legend->streams[number];
	parser->field = NULL;
	if (!parser->rest[strspn(parser->rest, ":")])
		return true;
	if (!need_name(parser, &name, error))
		return false;
	if (parser->stream->name && !g_str_equal(parser->stream->name, name))
		return named_twice(error);
	parser->stream->name = name;
	return true;
}

static bool parse_event(struct parser *parser, GError **error)
{
	return need_stream(parser, error) &&
	       parse_label(parser, "event", OPMARK_EVENT_MASK, &parser->stream->events, error);
}

/* One bit, or a range in either order: 0-7, 0..7, 7:0. */
static bool take_bits(struct parser *parser, struct field *field, GError **error)
{
	uint64_t first, last;
	size_t gap;

	if (!take_number(parser, "bit", EVENT_BITS - 1, &first, error))
		return false;
	last = first;
	gap = strspn(parser->rest, SPACES "-.:");
	if (gap > strspn(parser->rest, SPACES) && g_ascii_isdigit(parser->rest[gap])) {
		parser->rest += gap;
		if (!take_number(parser, "bit", EVENT_BITS - 1, &last, error))
			return false;
	}
	field->shift = MIN(first, last);
	field->mask = (UINT64_C(2) << (MAX(first, last) - field->shift)) - 1;
	return true;
}

static bool parse_field(struct parser *parser, GError **error)
{
	struct stream *stream = parser->stream;
	struct field field = { 0 };

	if (!need_stream(parser, error) || !take_bits(parser, &field, error) ||
	    !need_name(parser, &field.name, error))
		return false;
	for (unsigned int i = 0; i < stream->nr_fields; i++)
		if (g_str_equal(stream->fields[i].name, field.name))
			return op_fail(error, OP_ERROR_INPUT,
				       "the stream already has a field of this name; rename one");
	if (stream->nr_fields == OP_MAX_FIELDS)
		return op_fail(error, OP_ERROR_INPUT, "the stream has over %d fields; remove some",
			       OP_MAX_FIELDS);
	parser->field = &stream->fields[stream->nr_fields++];
	*parser->field = field;
	return true;
}

static bool parse_value(struct parser *parser, GError **error)
{
	if (!parser->field)
		return op_fail(
			error, OP_ERROR_INPUT,
			"this belongs to no field; put a line such as \"field 0-7 kind\" above it");
	return parse_label(parser, "value", parser->field->mask, &parser->field->labels, error);
}

static bool parse_activity(struct parser *parser, GError **error)
{
	struct op_token token;

	if (!need_name(parser, &token.name, error))
		return false;
	token.token = opmark_token(token.name);
	g_array_append_val(parser->legend->tokens, token);
	return true;
}

static bool parse_token(struct parser *parser, GError **error)
{
	struct op_token token;

	if (!take_number(parser, "token", OPMARK_TOKEN_MASK, &token.token, error) ||
	    !need_name(parser, &token.name, error))
		return false;
	g_array_append_val(parser->legend->tokens, token);
	return true;
}

static const struct {
	const char *word;
	bool (*parse)(struct parser *parser, GError **error);
	bool numbered;
} keywords[] = {
	{ "stream", parse_stream, true }, { "event", parse_event, true },
	{ "field", parse_field, true },	  { "value", parse_value, true },
	{ "token", parse_token, true },	  { "activity", parse_activity, false },
};

static bool parse_line(struct parser *parser, char *line, GError **error)
{
	size_t length = strcspn(line, SPACES "=:");

	for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
		if (length != strlen(keywords[i].word) ||
		    g_ascii_strncasecmp(line, keywords[i].word, length))
			continue;
		parser->rest = line + length;
		if (keywords[i].numbered)
			parser->rest += strspn(parser->rest, SPACES "=:");
		return keywords[i].parse(parser, error);
	}
	return op_fail(error, OP_ERROR_INPUT,
		       "the first word is unknown; start with stream, event, field, value, "
		       "activity or token");
}

op_legend *op_legend_read(const char *path, GError **error)
{
	g_autoptr(op_legend) legend = g_new0(op_legend, 1);
	struct parser parser = { .legend = legend };

	legend->tokens = g_array_new(false, false, sizeof(struct op_token));
	legend->lines = op_text_file_lines(path, "description", error);
	if (!legend->lines)
		return NULL;
	for (unsigned int i = 0; legend->lines[i]; i++) {
		if (*legend->lines[i] && !parse_line(&parser, legend->lines[i], error)) {
			g_prefix_error(error, "%s, line %u: ", path, i + 1);
			return NULL;
		}
	}
	return g_steal_pointer(&legend);
}

void op_legend_free(op_legend *legend)
{
	if (!legend)
		return;
	for (unsigned int i = 0; i < OPMARK_NR_STREAMS; i++) {
		struct stream *stream = &legend->streams[i];

		g_clear_pointer(&stream->events, g_hash_table_unref);
		for (unsigned int j = 0; j < stream->nr_fields; j++)
			g_clear_pointer(&stream->fields[j].labels, g_hash_table_unref);
	}
	g_array_unref(legend->tokens);
	g_strfreev(legend->lines);
	g_free(legend);
}

static const struct stream *find_stream(const op_legend *legend, unsigned int stream)
{
	static const struct stream undescribed;

	return legend && stream < OPMARK_NR_STREAMS ? &legend->streams[stream] : &undescribed;
}

const char *op_legend_stream_name(const op_legend *legend, unsigned int stream)
{
	return find_stream(legend, stream)->name;
}

const char *op_legend_event_name(const op_legend *legend, unsigned int stream, uint64_t event)
{
	return find_label(find_stream(legend, stream)->events, event);
}

unsigned int op_legend_fields(const op_legend *legend, unsigned int stream, uint64_t event,
			      struct op_field fields[OP_MAX_FIELDS])
{
	const struct stream *described = find_stream(legend, stream);

	for (unsigned int i = 0; i < described->nr_fields; i++) {
		const struct field *field = &described->fields[i];
		uint64_t value = event >> field->shift & field->mask;

		fields[i] =
			(struct op_field){ field->name, value, find_label(field->labels, value) };
	}
	return described->nr_fields;
}

const struct op_token *op_legend_tokens(const op_legend *legend, unsigned int *count)
{
	*count = legend ? legend->tokens->len : 0;
	return legend ? (const struct op_token *)legend->tokens->data : NULL;
}
