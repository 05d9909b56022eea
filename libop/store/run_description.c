// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/run_description.h"

#include "libop/store/block.h"

#include <jansson.h>
#include <sys/stat.h>

#define MAX_DESCRIPTION_SIZE (4 << 20)
#define MAX_TEXT_LENGTH 4096

enum field_type {
	TEXT,
	OPTIONAL_TEXT,
	FLAG,
	U32,
	U64
};

struct field {
	const char *key;
	size_t offset;
	enum field_type type;
};

#define RUN_FIELD(member, type)                                                                    \
	{                                                                                          \
#member, offsetof(struct op_run_info, member), type                                \
	}
#define EVENT_FIELD(member, type)                                                                  \
	{                                                                                          \
#member, offsetof(struct op_event, member), type                                   \
	}

#define FORMULA_FIELD(member, type)                                                                \
	{                                                                                          \
#member, offsetof(struct op_formula, member), type                                 \
	}

G_STATIC_ASSERT(sizeof(enum op_scope) == 4 && sizeof(enum op_event_kind) == 4);

static const struct field run_fields[] = {
	RUN_FIELD(engine, TEXT),
	RUN_FIELD(command, TEXT),
	RUN_FIELD(host, TEXT),
	RUN_FIELD(cpu_model, TEXT),
	RUN_FIELD(cpu_mhz, U32),
	RUN_FIELD(scope, U32),
	RUN_FIELD(start, U64),
	RUN_FIELD(wall_start, U64),
	RUN_FIELD(interval_ns, U64),
	RUN_FIELD(nr_sets, U32),
	RUN_FIELD(stack_depth, U32),
	RUN_FIELD(separate, U32),
	RUN_FIELD(image_filter, OPTIONAL_TEXT),
	{ 0 },
};

static const struct field budget_fields[] = {
	RUN_FIELD(budget, U32),
	{ 0 },
};

static const struct field segment_fields[] = {
	RUN_FIELD(wall_origin, U64),
	RUN_FIELD(continues, FLAG),
	{ 0 },
};

static const struct field overlap_fields[] = {
	RUN_FIELD(overlap_ns, U64),
	{ 0 },
};

static const struct field cgroup_fields[] = {
	RUN_FIELD(cgroup, TEXT),
	{ 0 },
};

/* A run has these only if it has a hardware adapter. */
static const struct field mark_fields[] = {
	RUN_FIELD(marks, OPTIONAL_TEXT),
	{ 0 },
};

/* A run has these only if it shows metrics. */
static const struct field metric_fields[] = {
	RUN_FIELD(metrics, OPTIONAL_TEXT),
	RUN_FIELD(shows_metrics, FLAG),
	{ 0 },
};

static const struct field event_fields[] = {
	EVENT_FIELD(name, TEXT),
	EVENT_FIELD(description, TEXT),
	EVENT_FIELD(kind, U32),
	EVENT_FIELD(count, U64),
	EVENT_FIELD(automatic_count, FLAG),
	EVENT_FIELD(unit_mask, U64),
	EVENT_FIELD(unit_mask_name, OPTIONAL_TEXT),
	EVENT_FIELD(unit_mask_description, OPTIONAL_TEXT),
	EVENT_FIELD(kernel, FLAG),
	EVENT_FIELD(user, FLAG),
	EVENT_FIELD(kernel_requested, FLAG),
	EVENT_FIELD(clock, FLAG),
	EVENT_FIELD(trap_ns, U64),
	EVENT_FIELD(pmu, OPTIONAL_TEXT),
	{ 0 },
};

/* An event has each of these only if it is set. */
static const struct field rare_event_fields[] = {
	EVENT_FIELD(spelling, OPTIONAL_TEXT),
	EVENT_FIELD(unit, OPTIONAL_TEXT),
	EVENT_FIELD(precise, FLAG),
	{ 0 },
};

static const struct field formula_fields[] = {
	FORMULA_FIELD(name, TEXT),
	FORMULA_FIELD(expression, TEXT),
	FORMULA_FIELD(unit, TEXT),
	FORMULA_FIELD(topic, TEXT),
	FORMULA_FIELD(is_hint, FLAG),
	FORMULA_FIELD(is_listed, FLAG),
	{ 0 },
};

/* JSON holds only UTF-8, and a command line any bytes: percent-encoding bridges the two. */
static json_t *encode_text(const char *text)
{
	if (!text)
		return json_null();

	g_autofree char *kept = strlen(text) > MAX_TEXT_LENGTH
					? g_strdup_printf("%.*s...", MAX_TEXT_LENGTH - 3, text)
					: g_strdup(text);
	g_autofree char *escaped = g_uri_escape_string(kept, " /:=,+()@", false);

	return json_string(escaped);
}

static json_t *encode_value(enum field_type type, const void *member)
{
	switch (type) {
	case FLAG:
		return json_boolean(*(const bool *)member);
	case U32:
		return json_integer(*(const uint32_t *)member);
	case U64:
		return json_integer(*(const int64_t *)member);
	default:
		return encode_text(*(const char *const *)member);
	}
}

static json_t *encode_fields(const struct field *fields, const void *structure)
{
	json_t *object = json_object();

	for (const struct field *field = fields; field->key; field++)
		json_object_set_new(
			object, field->key,
			encode_value(field->type, (const char *)structure + field->offset));
	return object;
}

static json_t *encode_event(const struct op_event *event, unsigned int set)
{
	json_t *object = encode_fields(event_fields, event);

	json_object_set_new(object, "set", json_integer(set));
	for (const struct field *field = rare_event_fields; field->key; field++) {
		json_auto_t *value = encode_value(field->type, (const char *)event + field->offset);

		if (!json_is_null(value) && !json_is_false(value))
			json_object_set(object, field->key, value);
	}
	return object;
}

static json_t *encode_formulas(const struct op_formula_list *formulas)
{
	json_t *array = json_array();

	for (unsigned int i = 0; i < formulas->length; i++)
		json_array_append_new(array, encode_fields(formula_fields, &formulas->at[i]));
	return array;
}

static int append_json(const char *text, size_t size, void *out)
{
	g_string_append_len(out, text, (gssize)size);
	return 0;
}

void op_description_encode(const struct op_run_info *info, GString *out)
{
	json_auto_t *root = encode_fields(run_fields, info);
	json_t *events = json_array();

	for (unsigned int i = 0; i < info->events.length; i++)
		json_array_append_new(events, encode_event(&info->events.at[i], info->sets[i]));
	if (info->wall_origin)
		json_object_update_new(root, encode_fields(segment_fields, info));
	if (info->overlap_ns)
		json_object_update_new(root, encode_fields(overlap_fields, info));
	json_object_set_new(root, "events", events);
	if (info->formulas.length)
		json_object_set_new(root, "formulas", encode_formulas(&info->formulas));
	if (info->shows_metrics)
		json_object_update_new(root, encode_fields(metric_fields, info));
	if (info->budget)
		json_object_update_new(root, encode_fields(budget_fields, info));
	if (info->scope == OP_SCOPE_CGROUP)
		json_object_update_new(root, encode_fields(cgroup_fields, info));
	if (info->marks)
		json_object_update_new(root, encode_fields(mark_fields, info));
	json_dump_callback(root, append_json, out, JSON_COMPACT);
}

static bool decode_text(const json_t *value, const char *fallback, const char **text)
{
	if (json_is_null(value)) {
		*text = g_intern_string(fallback);
		return true;
	}

	g_autofree char *plain = g_uri_unescape_string(json_string_value(value), NULL);

	if (!plain || strlen(plain) > MAX_TEXT_LENGTH)
		return false;
	*text = g_intern_string(plain);
	return true;
}

static bool decode_value(const json_t *value, enum field_type type, void *member)
{
	uint64_t number = json_integer_value(value);

	switch (type) {
	case FLAG:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value);
	case U32:
		*(uint32_t *)member = number;
		return json_is_integer(value) && number <= UINT32_MAX;
	case U64:
		*(uint64_t *)member = number;
		return json_is_integer(value);
	default:
		return decode_text(value, type == TEXT ? "" : NULL, member);
	}
}

static bool decode_fields(const json_t *object, const struct field *fields, void *structure)
{
	for (const struct field *field = fields; field->key; field++)
		if (!decode_value(json_object_get(object, field->key), field->type,
				  (char *)structure + field->offset))
			return false;
	return true;
}

static bool decode_event(const json_t *object, struct op_event *event, unsigned int *set)
{
	for (const struct field *field = rare_event_fields; field->key; field++) {
		const json_t *value = json_object_get(object, field->key);

		if (value && !decode_value(value, field->type, (char *)event + field->offset))
			return false;
	}
	return decode_fields(object, event_fields, event) &&
	       decode_value(json_object_get(object, "set"), U32, set) && *set < OP_MAX_EVENTS &&
	       event->kind <= OP_EVENT_DEVICE && event->count;
}

static bool decode_segment(const json_t *root, struct op_run_info *info)
{
	if (json_object_get(root, "overlap_ns") && !decode_fields(root, overlap_fields, info))
		return false;
	return decode_fields(root, segment_fields, info) && info->wall_origin &&
	       info->overlap_ns < OP_END_OF_TIME;
}

static bool decode_formulas(const json_t *array, struct op_formula_list *formulas)
{
	if (json_array_size(array) > OP_MAX_FORMULAS)
		return false;
	formulas->length = json_array_size(array);
	for (unsigned int i = 0; i < formulas->length; i++)
		if (!decode_fields(json_array_get(array, i), formula_fields, &formulas->at[i]))
			return false;
	return true;
}

bool op_description_decode_head(const struct op_cursor *in, struct op_run_info *info)
{
	static const char rest[] = ",\"events\":";
	const uint8_t *end =
		memmem(in->next, MIN(op_cursor_left(in), MAX_DESCRIPTION_SIZE), rest, strlen(rest));

	if (!end)
		return false;

	g_autofree char *head = g_strdup_printf("%.*s}", (int)(end - in->next), in->next);
	json_auto_t *root = json_loads(head, 0, NULL);

	return decode_fields(root, run_fields, info) && decode_segment(root, info) &&
	       MAX(info->start, info->wall_start) < OP_END_OF_TIME;
}

bool op_description_decode(const struct op_cursor *in, struct op_run_info *info)
{
	if (op_cursor_left(in) > MAX_DESCRIPTION_SIZE)
		return false;

	json_auto_t *root = json_loadb((const char *)in->next, op_cursor_left(in), 0, NULL);
	const json_t *events = json_object_get(root, "events");

	*info = (struct op_run_info){ .events.length = json_array_size(events) };
	if (!json_is_array(events) || info->events.length > OP_MAX_EVENTS ||
	    !decode_fields(root, run_fields, info) ||
	    !decode_formulas(json_object_get(root, "formulas"), &info->formulas))
		return false;
	if (json_object_get(root, "budget") && !decode_fields(root, budget_fields, info))
		return false;
	if (json_object_get(root, "shows_metrics") && !decode_fields(root, metric_fields, info))
		return false;
	if (info->scope == OP_SCOPE_CGROUP && !decode_fields(root, cgroup_fields, info))
		return false;
	if (json_object_get(root, "wall_origin") && !decode_segment(root, info))
		return false;
	if (json_object_get(root, "marks") && !decode_fields(root, mark_fields, info))
		return false;
	for (unsigned int i = 0; i < info->events.length; i++)
		if (!decode_event(json_array_get(events, i), &info->events.at[i], &info->sets[i]))
			return false;
	return info->scope <= OP_SCOPE_CGROUP && info->nr_sets <= OP_MAX_EVENTS &&
	       MAX(info->start, info->wall_start) < OP_END_OF_TIME &&
	       info->interval_ns < OP_END_OF_TIME;
}

bool op_description_read(int fd, struct op_run_info *info)
{
	struct op_block_reader block;
	struct op_cursor json;
	struct stat status;

	if (fstat(fd, &status))
		return false;
	op_block_reader_init(&block, fd, status.st_size);

	bool ok = op_block_read(&block, 0) == OP_BLOCK_INTACT &&
		  block.type == OP_BLOCK_DESCRIPTION && op_block_unpack(&block, &json, 1) &&
		  op_description_decode(&json, info);

	op_block_reader_clear(&block);
	return ok;
}
