/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The executable memory of every process, as the records have described it so far. */
#pragma once

#include "libop/store/run_writer.h"
#include "opcontrol/collect/cgroups.h"
#include "opcontrol/collect/images.h"

/* A task is still sampled for a little while after its exit is reported. */
#define EXIT_GRACE_NS (500 * OP_NS_PER_MS)

typedef struct processes processes;
struct process;

/* @kernel is the application of kernel threads. */
processes *processes_new(images *all, struct image *kernel);
void processes_free(processes *self);

void processes_change(processes *self, const struct op_task_event *task, uint64_t time);

/* Takes over the reference to @image. */
void processes_map(processes *self, const struct op_mapping *mapping, struct image *image);

/* Whether its memory has never been described in full. True only once: describe it then. */
bool processes_claim_stranger(processes *self, uint32_t pid, uint64_t time);

/* Forgets those that ended well before @time. */
void processes_expire(processes *self, uint64_t time);

/* For when exits have gone unreported: treats those that no longer exist as ended at @time. */
void processes_find_ended(processes *self, uint64_t time);

/* Does that too, since between runs no exit is reported. */
void processes_begin_run(processes *self, uint64_t time);

/* The next segment starts without names of anonymous code. */
void processes_begin_segment(processes *self);

/* Adds the names of anonymous code. Call it before images_write(). Between runs @writer is NULL. */
void processes_write(processes *self, op_run_writer *writer);

/* Valid until the next change. This and the two below give NULL for what is not known. */
struct process *processes_find(const processes *self, uint32_t pid);
struct image *process_application(const struct process *process);
struct image *process_image_at(const struct process *process, uint64_t address);

/* The same, with the offset in that image. It is quick for one address after another. */
struct image *process_code_at(struct process *process, uint64_t address, uint64_t *offset);

/* For samples that do not say: the id from /proc or, if it is too late for that, its parent's. */
uint64_t process_cgroup(struct process *process, cgroups *known, uint64_t time);

/* As images_locate() does. False if no mapping is known at @address. */
bool process_locate(struct process *process, uint64_t address, uint64_t time,
		    struct op_location *location);
