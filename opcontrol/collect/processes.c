// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/processes.h"

#include "libop/base/util.h"
#include "opcontrol/collect/anon_code.h"
#include "opcontrol/collect/image_names.h"
#include "opcontrol/collect/jit_dump.h"

#include <errno.h>
#include <signal.h>

#define KTHREADD_PID 2
#define CGROUP_LIFETIME_NS (200 * OP_NS_PER_MS)
#define MAX_ANCESTORS 16

struct region {
	uint64_t start, end, offset;
	struct image *image;
};

struct process {
	processes *owner;
	uint32_t pid, parent; /* the latter is 0 if the fork was not seen */
	GArray *regions;      /* by address, never overlapping */
	guint latest_region;  /* a guess: most frames lie where the one before did */
	GHashTable *threads;  /* a set, as a snapshot and a fork may report the same thread */
	struct image *application;
	bool awaits_executable;
	bool is_familiar;	     /* @regions is all of its code */
	uint64_t cgroup, cgroup_due; /* its id, and when to ask again */
	anon_code *anon;	     /* from its first sample in such code */
	uint64_t born;	/* when it forked or last called exec; 0 if that was not seen */
	uint64_t ended; /* when its last thread exited */
};

struct processes {
	GHashTable *by_pid;
	images *all;
	struct image *kernel;
	GPtrArray *retired; /* the anon_code of programs that are gone, until the next write */
};

static void clear_region(void *data)
{
	image_unref(((struct region *)data)->image);
}

static void set_application(struct process *process, struct image *image)
{
	if (process->application)
		image_unref(process->application);
	process->application = image ? image_ref(image) : NULL;
}

static anon_code *get_anon(struct process *process)
{
	if (!process->anon)
		process->anon = anon_code_new(process->owner->all, process->pid, process->born);
	return process->anon;
}

static void retire_anon(struct process *process)
{
	if (!process->anon)
		return;
	anon_code_finish(process->anon);
	g_ptr_array_add(process->owner->retired, g_steal_pointer(&process->anon));
}

static void free_process(void *data)
{
	struct process *process = data;

	retire_anon(process);
	set_application(process, NULL);
	g_array_unref(process->regions);
	g_hash_table_unref(process->threads);
	g_free(process);
}

/* Replaces an earlier owner of the pid. */
static struct process *add_process(processes *self, uint32_t pid, uint32_t tid)
{
	struct process *process = g_new0(struct process, 1);

	process->owner = self;
	process->pid = pid;
	process->regions = g_array_new(false, false, sizeof(struct region));
	g_array_set_clear_func(process->regions, clear_region);
	process->threads = g_hash_table_new(NULL, NULL);
	g_hash_table_add(process->threads, GUINT_TO_POINTER(tid));
	process->awaits_executable = true;
	g_hash_table_insert(self->by_pid, GUINT_TO_POINTER(pid), process);
	return process;
}

struct process *processes_find(const processes *self, uint32_t pid)
{
	return g_hash_table_lookup(self->by_pid, GUINT_TO_POINTER(pid));
}

processes *processes_new(images *all, struct image *kernel)
{
	processes *self = g_new(processes, 1);

	self->by_pid = g_hash_table_new_full(NULL, NULL, NULL, free_process);
	self->all = all;
	self->kernel = kernel;
	self->retired = g_ptr_array_new_with_free_func((GDestroyNotify)anon_code_free);
	return self;
}

void processes_free(processes *self)
{
	g_hash_table_unref(self->by_pid);
	g_ptr_array_unref(self->retired);
	g_free(self);
}

static struct process *get_process(processes *self, uint32_t pid, uint32_t tid)
{
	struct process *process = processes_find(self, pid);

	return process ? process : add_process(self, pid, tid);
}

static void add_thread(processes *self, const struct op_task_event *task)
{
	g_hash_table_add(get_process(self, task->pid, task->tid)->threads,
			 GUINT_TO_POINTER(task->tid));
}

static void fork_process(processes *self, const struct op_task_event *task, uint64_t time)
{
	const struct process *parent = processes_find(self, task->parent_pid);
	struct process *child = add_process(self, task->pid, task->tid);

	child->born = time;
	child->awaits_executable = false;
	if (!parent)
		return;
	child->parent = parent->pid;
	child->is_familiar = parent->is_familiar;
	set_application(child, parent->application);
	g_array_append_vals(child->regions, parent->regions->data, parent->regions->len);
	for (guint i = 0; i < child->regions->len; i++)
		image_ref(g_array_index(child->regions, struct region, i).image);
}

/* Until the new executable is mapped, the work of the exec goes to the old program. */
static void exec_process(processes *self, const struct op_task_event *task, uint64_t time)
{
	struct process *process = get_process(self, task->pid, task->tid);

	retire_anon(process);
	process->born = time;
	process->is_familiar = true;
	process->cgroup_due = 0;
	g_array_set_size(process->regions, 0);
	g_hash_table_remove_all(process->threads);
	g_hash_table_add(process->threads, GUINT_TO_POINTER(task->tid));
	process->awaits_executable = true;
}

/* A snapshot starts each process with its leader, and goes on to give all of its memory. */
static void meet_process(processes *self, const struct op_task_event *task)
{
	struct process *process = add_process(self, task->pid, task->tid);

	process->is_familiar = true;
	/* In a pid namespace these are ordinary processes, and their mappings will say so. */
	if (task->pid == KTHREADD_PID || task->parent_pid == KTHREADD_PID)
		set_application(process, self->kernel);
}

static void exit_thread(processes *self, const struct op_task_event *task, uint64_t time)
{
	struct process *process = processes_find(self, task->pid);

	if (!process || !g_hash_table_remove(process->threads, GUINT_TO_POINTER(task->tid)))
		return;
	process->ended = time;
	if (process->anon && !g_hash_table_size(process->threads))
		anon_code_finish(process->anon);
}

void processes_change(processes *self, const struct op_task_event *task, uint64_t time)
{
	switch (task->change) {
	case OP_TASK_FORK:
		if (task->pid == task->parent_pid || task->pid != task->tid)
			add_thread(self, task);
		else
			fork_process(self, task, time);
		break;
	case OP_TASK_PRESENT:
		if (task->pid != task->tid)
			add_thread(self, task);
		else
			meet_process(self, task);
		break;
	case OP_TASK_EXEC:
		exec_process(self, task, time);
		break;
	case OP_TASK_EXIT:
		exit_thread(self, task, time);
		break;
	case OP_TASK_RENAME:
		break;
	}
}

/* The index of the first region that ends above @address. */
static guint first_above(const GArray *regions, uint64_t address)
{
	guint low = 0, high = regions->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (g_array_index(regions, struct region, middle).end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Makes @address a boundary, and returns the index of the first region from there on. */
static guint split_at(GArray *regions, uint64_t address)
{
	guint index = first_above(regions, address);

	if (index == regions->len || g_array_index(regions, struct region, index).start >= address)
		return index;

	struct region *lower = &g_array_index(regions, struct region, index);
	struct region upper = { address, lower->end, lower->offset + (address - lower->start),
				image_ref(lower->image) };

	lower->end = address;
	g_array_insert_val(regions, index + 1, upper);
	return index + 1;
}

/* Programs put their code on huge pages by replacing it with a copy in anonymous memory. */
static bool is_remapped_text(const GArray *regions, const struct op_mapping *mapping)
{
	guint index = first_above(regions, mapping->start);

	if (index == regions->len)
		return false;

	const struct region *old = &g_array_index(regions, struct region, index);

	return old->image->kind == OP_IMAGE_FILE && old->start <= mapping->start &&
	       mapping->length <= old->end - mapping->start &&
	       mapped_file_is_copied_to(&old->image->file,
					old->offset + (mapping->start - old->start), mapping);
}

void processes_map(processes *self, const struct op_mapping *mapping, struct image *image)
{
	struct process *process = get_process(self, mapping->pid, mapping->tid);
	bool is_file = image->kind == OP_IMAGE_FILE;
	/* For anonymous memory, the kernel's "file offset" is the address. */
	struct region region = { mapping->start, mapping->start + mapping->length,
				 is_file ? mapping->file_offset : 0, image };

	if (region.end <= region.start ||
	    (image->anonymous && is_remapped_text(process->regions, mapping))) {
		image_unref(image);
		return;
	}

	guint first = split_at(process->regions, region.start);
	guint after = split_at(process->regions, region.end);

	if (after > first)
		g_array_remove_range(process->regions, first, after - first);
	g_array_insert_val(process->regions, first, region);
	if (jit_dump_is_announced_by(mapping))
		anon_code_add_dump(get_anon(process), mapping);
	if (is_file && process->awaits_executable) {
		/* The exec of a set-user-ID program is reported as an exit too. */
		if (process->born)
			g_hash_table_add(process->threads, GUINT_TO_POINTER(mapping->tid));
		set_application(process, image);
		process->awaits_executable = false;
	}
}

bool processes_claim_stranger(processes *self, uint32_t pid, uint64_t time)
{
	struct process *process = processes_find(self, pid);

	if (process && process->is_familiar)
		return false;
	if (!process) {
		/* It may be gone already, and then no exit will follow. */
		process = add_process(self, pid, pid);
		g_hash_table_remove_all(process->threads);
		process->ended = time;
	}
	process->is_familiar = true;
	return true;
}

static gboolean has_expired(void *pid, void *value, void *time)
{
	const struct process *process = value;

	return !g_hash_table_size(process->threads) &&
	       *(uint64_t *)time > process->ended + EXIT_GRACE_NS;
}

void processes_expire(processes *self, uint64_t time)
{
	g_hash_table_foreach_remove(self->by_pid, has_expired, &time);
}

static void end_if_gone(void *pid, void *value, void *time)
{
	struct process *process = value;

	if (g_hash_table_size(process->threads) && kill(GPOINTER_TO_INT(pid), 0) &&
	    errno == ESRCH) {
		g_hash_table_remove_all(process->threads);
		process->ended = *(uint64_t *)time;
	}
}

void processes_find_ended(processes *self, uint64_t time)
{
	g_hash_table_foreach(self->by_pid, end_if_gone, &time);
}

static void forget_names(void *pid, void *value, void *unused)
{
	const struct process *process = value;

	if (process->anon)
		anon_code_begin_run(process->anon);
}

void processes_begin_segment(processes *self)
{
	g_hash_table_foreach(self->by_pid, forget_names, NULL);
}

static void begin_run(void *pid, void *value, void *unused)
{
	struct process *process = value;

	/* Between runs it may have changed unseen. A snapshot follows, if it is still recorded. */
	process->is_familiar = false;
}

void processes_begin_run(processes *self, uint64_t time)
{
	g_ptr_array_set_size(self->retired, 0);
	g_hash_table_foreach(self->by_pid, begin_run, NULL);
	processes_begin_segment(self);
	processes_find_ended(self, time);
}

static void write_anon(void *pid, void *value, void *writer)
{
	const struct process *process = value;

	if (process->anon)
		anon_code_write(process->anon, writer);
}

void processes_write(processes *self, op_run_writer *writer)
{
	if (writer) {
		g_hash_table_foreach(self->by_pid, write_anon, writer);
		for (guint i = 0; i < self->retired->len; i++)
			anon_code_write(self->retired->pdata[i], writer);
	}
	g_ptr_array_set_size(self->retired, 0);
}

struct image *process_application(const struct process *process)
{
	return process ? process->application : NULL;
}

static uint64_t own_cgroup(struct process *process, cgroups *known, uint64_t time)
{
	if (time >= process->cgroup_due) {
		process->cgroup = cgroups_ask(known, process->pid) ?: process->cgroup;
		process->cgroup_due = time + CGROUP_LIFETIME_NS;
	}
	return process->cgroup;
}

uint64_t process_cgroup(struct process *process, cgroups *known, uint64_t time)
{
	/* Reused pids can make a circle of parents. */
	for (int i = 0; process && i < MAX_ANCESTORS; i++) {
		if (own_cgroup(process, known, time))
			return process->cgroup;
		process = processes_find(process->owner, process->parent);
	}
	return 0;
}

static const struct region *find_region(const struct process *process, uint64_t address)
{
	guint index = process ? first_above(process->regions, address) : 0;

	if (!process || index == process->regions->len)
		return NULL;

	const struct region *region = &g_array_index(process->regions, struct region, index);

	return address < region->start ? NULL : region;
}

struct image *process_image_at(const struct process *process, uint64_t address)
{
	const struct region *region = find_region(process, address);

	return region ? region->image : NULL;
}

static const struct region *find_nearby_region(struct process *process, uint64_t address)
{
	const struct region *all = (const struct region *)process->regions->data;
	guint guess = process->latest_region;

	if (guess < process->regions->len && address >= all[guess].start &&
	    address < all[guess].end)
		return &all[guess];

	const struct region *region = find_region(process, address);

	if (region)
		process->latest_region = region - all;
	return region;
}

struct image *process_code_at(struct process *process, uint64_t address, uint64_t *offset)
{
	const struct region *region = process ? find_nearby_region(process, address) : NULL;

	if (!region)
		return NULL;
	*offset = region->offset + (address - region->start);
	return region->image;
}

bool process_locate(struct process *process, uint64_t address, uint64_t time,
		    struct op_location *location)
{
	const struct region *region = process ? find_nearby_region(process, address) : NULL;

	if (!region)
		return false;
	if (!region->image->anonymous) {
		*location = images_locate(process->owner->all, region->image,
					  region->offset + (address - region->start));
		return true;
	}
	*location = anon_code_locate(get_anon(process), region->image->path, region->start,
				     region->end, address, time);
	return true;
}
