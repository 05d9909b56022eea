// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/idle.h"

#include <string.h>

/* The idle task also serves interrupts, which is work; its waiting is known by name. */
bool op_is_idle(const struct op_task *task, const struct op_function *function)
{
	static const char *const words[] = { "idle", "halt", "mwait", "hypercall_sched_op" };
	enum op_image_kind kind = function->binary->kind;

	if (task->pid || (kind != OP_IMAGE_KERNEL && kind != OP_IMAGE_MODULE))
		return false;
	for (size_t i = 0; function->name && i < G_N_ELEMENTS(words); i++)
		if (strstr(function->name, words[i]))
			return true;
	return !function->name;
}
