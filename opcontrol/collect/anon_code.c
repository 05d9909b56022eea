// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/anon_code.h"

#include "libop/base/util.h"
#include "opcontrol/collect/image_names.h"
#include "opcontrol/collect/jit_map.h"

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
	jit_map *map;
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
	self->map = jit_map_new(pid, born);
	self->areas = g_ptr_array_new_with_free_func(free_area);
	return self;
}

void anon_code_free(anon_code *self)
{
	g_ptr_array_unref(self->areas);
	jit_map_free(self->map);
	g_free(self);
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
		.image = images_add(self->all, OP_IMAGE_MEMORY, name, jit_map_problem(self->map)),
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
				    uint64_t end, uint64_t address)
{
	struct area *area = find_area(self, address) ?: add_area(self, label, start, end);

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
	jit_map_update(self->map);
	for (guint i = 0; i < self->areas->len; i++) {
		struct area *area = self->areas->pdata[i];

		if (g_strcmp0(area->image->problem, jit_map_problem(self->map))) {
			image_set_problem(area->image, jit_map_problem(self->map));
			image_mention(area->image);
		}
		find_functions(self, area);
		write_functions(self, area, writer);
	}
}

void anon_code_begin_run(anon_code *self)
{
	for (guint i = 0; i < self->areas->len; i++) {
		struct area *area = self->areas->pdata[i];

		g_hash_table_remove_all(area->unnamed);
		g_hash_table_remove_all(area->named);
	}
}
