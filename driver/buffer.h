/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The per-CPU rings of records, and their one reader. */
#ifndef OP_BUFFER_H
#define OP_BUFFER_H

#include <linux/poll.h>

#include "oprofile_abi.h"

/* A fuller ring takes only the more urgent records. */
enum op_urgency {
	OP_URGENCY_SAMPLE,
	OP_URGENCY_SLICE,
	OP_URGENCY_LAST_SLICE,
	OP_NR_URGENCIES,
};

/* These need op_lock. Nothing may be writing when the buffer closes. */
int op_buffer_open(void);
void op_buffer_close(void);
int op_buffer_allow_records(size_t size);
int op_buffer_add_cpu(unsigned int cpu);
void op_buffer_set_stopped(bool stopped);

/* From any context on any CPU, to the ring of record->cpu. Fails if there is no room. */
bool op_buffer_write(const struct oprofile_record *record, enum op_urgency urgency);

struct pid_namespace *op_buffer_pid_namespace(void);
void op_buffer_wake(void);

ssize_t op_buffer_read(struct file *file, char __user *to, size_t size, loff_t *position);
__poll_t op_buffer_poll(struct file *file, poll_table *table);

#endif
