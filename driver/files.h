/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of oprofilefs are. fs.c builds the tree from these tables. */
#ifndef OP_FILES_H
#define OP_FILES_H

#include <linux/fs.h>

/* @index is the number of the event, pace or CPU whose directory holds the file. */
struct op_file {
	const char *name;
	umode_t mode;
	const struct file_operations *fops; /* NULL for a number, which the rest describes */
	u64 (*get)(const struct op_file *file, unsigned int index);
	int (*set)(const struct op_file *file, unsigned int index, u64 value);
	size_t key; /* an offset or a statistic, for get and set */
	u64 min, max;
};

/* Each ends with an empty entry. */
extern const struct op_file op_root_files[], op_event_files[], op_pace_files[];
extern const struct op_file op_stats_files[], op_cpu_files[];

extern const struct file_operations op_number_fops;

#endif
