// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/anon_code.h"

#include "libop/base/util.h"
#include "opcontrol/collect/image_names.h"
#include "opcontrol/collect/jit_map.h"
#include "opcontrol/collect/timed_code.h"

#include <inttypes.h>

/* While the code runs, its map is looked at this often: it may be deleted at any time. */
#define UPDATE_INTERVAL_NS (10 * OP_NS_PER_MS)

/*
 * A mapping as it was at its first sample. JIT compilers split and join their mappings all the
 * time, and an address stays with its first area so that a function stays in one image.
 */
struct area {
	uint64_t start, end;
	struct image *image;
	GHashTable *unnamed; /* sampled addresses that the map may yet list */
	GHashTable *named;   /* for each sampled struct jit_function, the name that the run has */
};

struct anon_code {
	images *all;
	uint32_t pid;
	uint64_t born;
	jit_map *map;
	timed_code *timed; /* if it has a jitdump file, which is preferred to the map */
	uint64_t updated;
	GPtrArray *areas;
	uint64_t size; /* of all areas */
};

static void free_area(void *data)
{
	struct area *area = data;

	image_unref(area->image);
	g_hash_table_unref(area->unnamed);
	g_hash_table_unref(area->named);
	g_free(area);
}

anon_code *anon_code_new(images *all, uint32_t pid, uint64_t born)
{
	anon_code *self = g_new0(anon_code, 1);

	self->all = all;
	self->pid = pid;
	self->born = born;
	self->map = jit_map_new(pid, born);
	self->areas = g_ptr_array_new_with_free_func(free_area);
	return self;
}

void anon_code_free(anon_code *self)
{
	g_ptr_array_unref(self->areas);
	jit_map_free(self->map);
	g_clear_pointer(&self->timed, timed_code_free);
	g_free(self);
}

void anon_code_add_dump(anon_code *self, const struct op_mapping *mapping)
{
	int fd = self->timed ? -1 : mapping_open(mapping);

	if (fd >= 0)
		self->timed = timed_code_new(self->all, fd, self->born);
}

static const char *problem_of(const anon_code *self)
{
	const char *problem = jit_map_problem(self->map);

	return problem && self->timed ? timed_code_problem(self->timed) ?: problem : problem;
}

/* The range in the name is not the address: it lays the process's areas end to end. */
static struct area *add_area(anon_code *self, const char *label, uint64_t start, uint64_t end)
{
	g_autofree char *name =
		g_strdup_printf("%s (tgid:%u range:0x%" PRIx64 "-0x%" PRIx64 ")", label, self->pid,
				self->size, self->size + (end - start));
	struct area *area = g_new(struct area, 1);

	*area = (struct area){
		.start = start,
		.end = end,
		.image = images_add(self->all, OP_IMAGE_MEMORY, name, problem_of(self)),
		.unnamed = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
		.named = g_hash_table_new(NULL, NULL),
	};
	self->size += end - start;
	g_ptr_array_add(self->areas, area);
	return area;
}

static struct area *find_area(const anon_code *self, uint64_t address)
{
	for (guint i = 0; i < self->areas->len; i++) {
		struct area *area = self->areas->pdata[i];

		if (address >= area->start && address < area->end)
			return area;
	}
	return NULL;
}

struct op_location anon_code_locate(anon_code *self, const char *label, uint64_t start,
				    uint64_t end, uint64_t address, uint64_t time)
{
	struct area *area = find_area(self, address) ?: add_area(self, label, start, end);
	struct op_location location;

	if (self->timed && timed_code_locate(self->timed, area->image->path, area->start, area->end,
					     address, time, &location))
		return location;
	if (op_now() - self->updated >= UPDATE_INTERVAL_NS) {
		jit_map_update(self->map);
		self->updated = op_now();
	}
	if (!g_hash_table_contains(area->unnamed, &address))
		g_hash_table_add(area->unnamed, g_memdup2(&address, sizeof(address)));
	return (struct op_location){ image_mention(area->image), address - area->start };
}

void anon_code_finish(anon_code *self)
{
	jit_map_finish(self->map);
	if (self->timed)
		timed_code_finish(self->timed);
}

static void find_functions(const anon_code *self, struct area *area)
{
	GHashTableIter unnamed;
	void *address;

	g_hash_table_iter_init(&unnamed, area->unnamed);
	while (g_hash_table_iter_next(&unnamed, &address, NULL)) {
		const struct jit_function *function = jit_map_find(self->map, *(uint64_t *)address);

		if (!function)
			continue;
		if (!g_hash_table_contains(area->named, function))
			g_hash_table_insert(area->named, (void *)function, NULL);
		g_hash_table_iter_remove(&unnamed);
	}
}

static void write_functions(const anon_code *self, struct area *area, op_run_writer *writer)
{
	GHashTableIter named;
	void *key, *written;

	g_hash_table_iter_init(&named, area->named);
	while (g_hash_table_iter_next(&named, &key, &written)) {
		const struct jit_function *function = key;
		uint64_t start = MAX(function->start, area->start);

		if (written == function->name)
			continue;
		op_run_writer_add_symbol(
			writer, &(struct op_symbol){ .image = image_mention(area->image),
						     .offset = start - area->start,
						     .size = MIN(function->end, area->end) - start,
						     .address = start - area->start,
						     .name = function->name });
		g_hash_table_iter_replace(&named, (void *)function->name);
	}
}

void anon_code_write(anon_code *self, op_run_writer *writer)
{
	if (self->timed)
		timed_code_write(self->timed, writer);
	jit_map_update(self->map);
	for (guint i = 0; i < self->areas->len; i++) {
		struct area *area = self->areas->pdata[i];

		if (g_strcmp0(area->image->problem, problem_of(self))) {
			image_set_problem(area->image, problem_of(self));
			image_mention(area->image);
		}
		find_functions(self, area);
		write_functions(self, area, writer);
	}
}

void anon_code_begin_run(anon_code *self)
{
	if (self->timed)
		timed_code_begin_run(self->timed);
	for (guint i = 0; i < self->areas->len; i++) {
		struct area *area = self->areas->pdata[i];

		g_hash_table_remove_all(area->unnamed);
		g_hash_table_remove_all(area->named);
	}
}
