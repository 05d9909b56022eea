/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The driver's three states: idle, buffer open, and enabled. */
#ifndef OP_CONTROL_H
#define OP_CONTROL_H

#include <linux/fs.h>
#include <linux/mutex.h>

/* Guards the state, the settings and the plan. */
extern struct mutex op_lock;

extern const struct file_operations op_buffer_fops;

int op_control_init(void);
void op_control_exit(void);

/* These need op_lock. */
bool op_is_enabled(void);
int op_start(void);
void op_stop(void);
int op_set_user_stack_size(size_t size);

void op_end_slices(void);

#endif
