// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/tables.h"

#include "libop/events/cpu_id.h"

#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define FILE_NAME "opmux/pmu-tables"
#define FILE_VERSION 1
#define MAX_MODEL_SIZE (64 << 20)

static char *installed_path(const char *way_up)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(program ?: "/");

	return g_build_filename(folder, way_up, "share", FILE_NAME, NULL);
}

/* Under sudo the home directory may be a user's, and root parses nothing that a user wrote. */
static bool is_ours(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_uid == geteuid();
}

/* Whoever has run the script wants its result, which may be newer than the installed one. */
static char *find_file(void)
{
	const char *named = g_getenv("OPMUX_PMU_TABLES");
	g_autofree char *cached = g_build_filename(g_get_user_cache_dir(), FILE_NAME, NULL);
	g_autofree char *beside_bin = installed_path("..");

	if (named)
		return g_strdup(named);
	if (is_ours(cached))
		return g_steal_pointer(&cached);
	return g_file_test(beside_bin, G_FILE_TEST_EXISTS) ? g_steal_pointer(&beside_bin)
							   : installed_path("../..");
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static uint64_t number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const char **texts_at(const json_t *object, const char *key)
{
	const json_t *array = json_object_get(object, key);
	const char **texts = g_new0(const char *, json_array_size(array) + 1);

	for (size_t i = 0; i < json_array_size(array); i++)
		texts[i] = json_string_value(json_array_get(array, i));
	return texts;
}

static char *key_of(const char *pmu, const char *name)
{
	g_autofree char *key = g_strconcat(pmu, "/", name, NULL);

	return g_ascii_strdown(key, -1);
}

static struct op_table_event read_event(const json_t *object)
{
	return (struct op_table_event){
		.name = text_at(object, "name"),
		.description = text_at(object, "description"),
		.pmu = text_at(object, "pmu"),
		.config = g_ascii_strtoull(text_at(object, "config"), NULL, 16),
		.config1 = g_ascii_strtoull(text_at(object, "config1"), NULL, 16),
		.period = number_at(object, "period"),
		.counters = number_at(object, "counters"),
		.precision = MIN(number_at(object, "precision"), OP_PRECISION_NEEDED),
	};
}

static struct op_table_metric read_metric(const json_t *object)
{
	return (struct op_table_metric){
		.formula = { text_at(object, "name"), text_at(object, "expression"),
			     text_at(object, "unit"), text_at(object, "topic"),
			     json_is_true(json_object_get(object, "is_hint")), false },
		.description = text_at(object, "description"),
		.groups = texts_at(object, "groups"),
		.uses = texts_at(object, "uses"),
		.level = number_at(object, "level"),
	};
}

/* Takes over @source. */
static op_table *table_new(const char *model, json_t *source)
{
	const json_t *events = json_object_get(source, "events"),
		     *metrics = json_object_get(source, "metrics");
	op_table *table = g_new(op_table, 1);

	*table = (op_table){
		.model = g_intern_string(model),
		.nr_counters = MIN(number_at(source, "counters"), OP_FIRST_FIXED_COUNTER),
		.cycles_counters = number_at(source, "cycles"),
		.instructions_counters = number_at(source, "instructions"),
		.nr_events = json_array_size(events),
		.nr_metrics = json_array_size(metrics),
		.events = g_new(struct op_table_event, json_array_size(events)),
		.metrics = g_new(struct op_table_metric, json_array_size(metrics)),
		.by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.source = source,
	};
	for (unsigned int i = 0; i < table->nr_events; i++) {
		struct op_table_event *event = &table->events[i];

		*event = read_event(json_array_get(events, i));
		g_hash_table_insert(table->by_name, key_of(event->pmu, event->name), event);
	}
	for (unsigned int i = 0; i < table->nr_metrics; i++)
		table->metrics[i] = read_metric(json_array_get(metrics, i));
	return table;
}

/* The model that @cpu points to within @body; or NULL if either is damaged. */
static json_t *unpack(const json_t *cpu, const char *body, size_t body_size)
{
	uint64_t offset = number_at(cpu, "offset"), packed = number_at(cpu, "packed");
	uLongf size = MIN(number_at(cpu, "size"), MAX_MODEL_SIZE);
	g_autofree char *text = g_malloc(size + 1);

	if (offset > body_size || packed > body_size - offset ||
	    uncompress((Bytef *)text, &size, (const Bytef *)body + offset, packed) != Z_OK)
		return NULL;
	return json_loadb(text, size, 0, NULL);
}

static const json_t *find_cpu(const json_t *cpus, const char *id)
{
	for (size_t i = 0; i < json_array_size(cpus); i++)
		if (op_cpu_id_matches(id, text_at(json_array_get(cpus, i), "id")))
			return json_array_get(cpus, i);
	return NULL;
}

op_table *op_table_load(const char *cpu_id, GError **error)
{
	g_autofree char *path = find_file();
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);

	if (!file) {
		op_fail(error, OP_ERROR_UNSUPPORTED,
			"the CPU vendors' tables are missing; " OP_TABLES_REMEDY);
		return NULL;
	}

	size_t size = g_mapped_file_get_length(file);
	const char *bytes = g_mapped_file_get_contents(file);
	const char *line_end = size ? memchr(bytes, '\n', size) : NULL;
	json_auto_t *index = line_end ? json_loadb(bytes, line_end - bytes, 0, NULL) : NULL;
	bool is_current = number_at(index, "opmux-pmu-tables") == FILE_VERSION;
	const json_t *cpu = is_current ? find_cpu(json_object_get(index, "cpus"), cpu_id) : NULL;
	json_t *model = cpu ? unpack(cpu, line_end + 1, bytes + size - line_end - 1) : NULL;

	if (model)
		return table_new(text_at(cpu, "model"), model);
	if (is_current && !cpu)
		op_fail(error, OP_ERROR_UNSUPPORTED,
			"the vendors' tables do not know CPU %s; make them from a newer kernel with scripts/pmu-tables",
			*cpu_id ? cpu_id : "(no id)");
	else
		op_fail(error, OP_ERROR_UNSUPPORTED,
			"%s is damaged, or of another version of opmux; " OP_TABLES_REMEDY, path);
	return NULL;
}

void op_table_free(op_table *table)
{
	for (unsigned int i = 0; i < table->nr_metrics; i++) {
		g_free(table->metrics[i].groups);
		g_free(table->metrics[i].uses);
	}
	g_hash_table_unref(table->by_name);
	json_decref(table->source);
	g_free(table->metrics);
	g_free(table->events);
	g_free(table);
}

const struct op_table_event *op_table_find_event(const op_table *table, const char *pmu,
						 const char *name)
{
	g_autofree char *key = key_of(pmu, name);

	return g_hash_table_lookup(table->by_name, key);
}

const struct op_table_metric *op_table_find_metric(const op_table *table, const char *name)
{
	for (unsigned int i = 0; i < table->nr_metrics; i++)
		if (!g_ascii_strcasecmp(table->metrics[i].formula.name, name))
			return &table->metrics[i];
	return NULL;
}
