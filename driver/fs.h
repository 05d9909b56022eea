/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OP_FS_H
#define OP_FS_H

#include <linux/fs.h>

/* A mount pins the module, so it cannot be unloaded while a file is open. */
extern struct file_system_type op_fs_type;

#endif
