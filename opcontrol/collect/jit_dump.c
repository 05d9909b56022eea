// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/jit_dump.h"

#include "libop/base/util.h"
#include "opcontrol/host/process_status.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC 0x4a695444
#define HAS_ARCH_TIMES 1
#define MAX_NAME_LENGTH 1024
#define BLOCK_SIZE 4096 /* stdio writes multiples of it when its buffer is full */

/* Anyone may write such a file, so it gets bounded time and memory. */
#define MAX_RECORDS (4 << 20)
#define MAX_MEMORY (64 << 20)
#define MAX_SEARCH 4096
#define CELL_BITS 10
#define CELL_OVERHEAD 96

#define DAMAGED "its jitdump file is damaged, so names may be missing"
#define OTHER_CLOCK "its jitdump file is not timed by CLOCK_MONOTONIC, so names may be missing"
#define TOO_LARGE "its jitdump file is too large to read whole, so names may be missing"

struct file_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

enum record_type {
	RECORD_LOAD,
	RECORD_MOVE,
};

struct record {
	struct record_head {
		uint32_t type, size;
		uint64_t time;
	} head;
	uint32_t pid, tid;
	uint64_t virtual_address;
	union {
		struct {
			uint64_t start, size, index;
			char name[MAX_NAME_LENGTH + 1]; /* and then the code */
		} load;
		struct {
			uint64_t from, to, size, index;
		} move;
	};
};

/* The loads that touch one stretch of addresses, by time. Where code has left, one has no name. */
struct cell {
	uint64_t number;
	GPtrArray *loads;
};

struct jit_dump {
	int fd;
	off_t position, size;
	uint64_t born, time, last_reuse;
	size_t nr_records, memory;
	GPtrArray *loads;
	GHashTable *cells;
	GStringChunk *names;
	const char *problem;
};

bool jit_dump_is_announced_by(const struct op_mapping *mapping)
{
	const char *name = strrchr(mapping->path, '/');
	char *rest;

	if (!name || !g_str_has_prefix(name, "/jit-"))
		return false;

	unsigned long pid = strtoul(name + strlen("/jit-"), &rest, 10);

	if (!g_str_has_prefix(rest, ".dump"))
		return false;

	/* A child inherits the mapping, but not what its parent compiles afterwards. */
	g_auto(GStrv) pids = process_status_line((pid_t)mapping->pid, "NSpid");

	return !pids || pid == strtoul(pids[g_strv_length(pids) - 1], NULL, 10);
}

static void free_cell(void *data)
{
	struct cell *cell = data;

	g_ptr_array_unref(cell->loads);
	g_free(cell);
}

jit_dump *jit_dump_new(int fd, uint64_t born)
{
	jit_dump *self = g_new0(jit_dump, 1);

	self->fd = fd;
	self->born = born;
	self->loads = g_ptr_array_new_with_free_func(g_free);
	self->cells = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_cell, NULL);
	self->names = g_string_chunk_new(BLOCK_SIZE);
	return self;
}

void jit_dump_free(jit_dump *self)
{
	op_close(&self->fd);
	g_hash_table_unref(self->cells);
	g_ptr_array_unref(self->loads);
	g_string_chunk_free(self->names);
	g_free(self);
}

static guint count_until(const GPtrArray *loads, uint64_t time)
{
	guint low = 0, high = loads->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (((const struct jit_load *)loads->pdata[middle])->time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct jit_load *jit_dump_find(const jit_dump *self, uint64_t address, uint64_t time)
{
	const struct cell *cell =
		g_hash_table_lookup(self->cells, &(uint64_t){ address >> CELL_BITS });
	guint count = cell ? count_until(cell->loads, time) : 0;

	for (guint age = 1; age <= MIN(count, MAX_SEARCH); age++) {
		const struct jit_load *load = cell->loads->pdata[count - age];

		if (address >= load->start && address < load->end)
			return load->name ? load : NULL;
	}
	return NULL;
}

static struct cell *get_cell(jit_dump *self, uint64_t number)
{
	struct cell *cell = g_hash_table_lookup(self->cells, &number);

	if (!cell) {
		cell = g_memdup2(&(struct cell){ number, g_ptr_array_new() }, sizeof(*cell));
		g_hash_table_add(self->cells, cell);
		self->memory += CELL_OVERHEAD;
	}
	return cell;
}

static void add_load(jit_dump *self, uint64_t start, uint64_t size, const char *name)
{
	struct jit_load load = { start, start + size, self->time, name };

	if (load.end <= start)
		return;
	if (jit_dump_find(self, start, self->time))
		self->last_reuse = self->time;

	struct jit_load *kept = g_memdup2(&load, sizeof(load));

	g_ptr_array_add(self->loads, kept);
	self->memory += sizeof(load) + sizeof(void *);
	for (uint64_t number = start >> CELL_BITS;
	     number <= (load.end - 1) >> CELL_BITS && self->memory < MAX_MEMORY; number++) {
		g_ptr_array_add(get_cell(self, number)->loads, kept);
		self->memory += sizeof(void *);
	}
}

static const char *take_load(jit_dump *self, struct record *record)
{
	size_t fixed = offsetof(struct record, load.name);
	char *name = record->load.name;

	if (record->head.size <= fixed)
		return DAMAGED;
	name[MIN(record->head.size - fixed, MAX_NAME_LENGTH)] = '\0';
	self->memory += strlen(name) + 1;
	add_load(self, record->load.start, record->load.size,
		 *name ? g_string_chunk_insert(self->names, name) : NULL);
	return NULL;
}

static const char *take_move(jit_dump *self, const struct record *record)
{
	if (record->head.size < offsetof(struct record, move) + sizeof(record->move))
		return DAMAGED;

	const struct jit_load *old = jit_dump_find(self, record->move.from, self->time);

	add_load(self, record->move.from, record->move.size, NULL);
	add_load(self, record->move.to, record->move.size,
		 old && old->start == record->move.from ? old->name : NULL);
	return NULL;
}

/* Returns the problem, if there is one. */
static const char *take_record(jit_dump *self, struct record *record)
{
	if (record->head.size < sizeof(record->head))
		return DAMAGED;
	if (++self->nr_records > MAX_RECORDS || self->memory >= MAX_MEMORY)
		return TOO_LARGE;
	if (record->head.type != RECORD_LOAD && record->head.type != RECORD_MOVE)
		return NULL;
	if (record->head.time < self->born || record->head.time > op_now())
		return OTHER_CLOCK;
	/* Threads may write a little out of order. */
	self->time = MAX(self->time, record->head.time);
	return record->head.type == RECORD_LOAD ? take_load(self, record) : take_move(self, record);
}

/* Leaves one that is still being written. */
static bool read_record(jit_dump *self)
{
	struct record record = { 0 };

	if (pread(self->fd, &record, sizeof(record), self->position) <
		    (ssize_t)sizeof(record.head) ||
	    record.head.size > self->size - self->position)
		return false;
	self->problem = take_record(self, &record);
	self->position += record.head.size;
	return true;
}

static void read_header(jit_dump *self)
{
	struct file_header header;

	if (pread(self->fd, &header, sizeof(header), 0) != sizeof(header))
		return;
	if (header.magic != MAGIC || header.size < sizeof(header))
		self->problem = DAMAGED;
	else if (header.flags & HAS_ARCH_TIMES)
		self->problem = OTHER_CLOCK;
	self->position = header.size;
}

bool jit_dump_update(jit_dump *self)
{
	struct stat status;

	if (self->problem || fstat(self->fd, &status) || status.st_size == self->size)
		return false;
	if (status.st_size < self->size)
		self->problem = DAMAGED;
	self->size = status.st_size;
	if (!self->position)
		read_header(self);
	while (self->position && !self->problem && read_record(self))
		;
	return true;
}

void jit_dump_finish(jit_dump *self)
{
	op_close(&self->fd);
}

bool jit_dump_reaches(const jit_dump *self, uint64_t time)
{
	bool is_flushed = !self->problem && self->position == self->size &&
			  (self->size % BLOCK_SIZE || self->fd < 0);

	return time < self->time || is_flushed;
}

uint64_t jit_dump_last_reuse(const jit_dump *self)
{
	return self->last_reuse;
}

const char *jit_dump_problem(const jit_dump *self)
{
	return self->problem;
}

bool jit_dump_is_useless(const jit_dump *self)
{
	return self->problem && !self->loads->len;
}
