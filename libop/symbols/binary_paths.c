// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/binary_paths.h"

#include "libop/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* Looks before it opens: opening a FIFO may block, and opening a device may set it going. */
int op_open_regular(const char *path, struct stat *status)
{
	op_autoclose int handle = open(path, O_PATH | O_CLOEXEC);

	if (handle < 0 || fstat(handle, status))
		return -1;
	if (!S_ISREG(status->st_mode)) {
		errno = ENOENT;
		return -1;
	}
	return op_reopen(handle, O_RDONLY);
}

/* The places that GDB looks in. */
void op_list_debug_paths(GPtrArray *paths, const char *id, const char *link, const char *root,
			 const char *directory)
{
	if (strlen(id) > 2)
		g_ptr_array_add(paths, g_strdup_printf("%s" OP_DEBUG_DIR "/.build-id/%.2s/%s.debug",
						       root, id, id + 2));
	if (!*link || *directory != '/')
		return;
	g_ptr_array_add(paths, g_strdup_printf("%s%s/%s", root, directory, link));
	g_ptr_array_add(paths, g_strdup_printf("%s%s/.debug/%s", root, directory, link));
	g_ptr_array_add(paths, g_strdup_printf("%s" OP_DEBUG_DIR "%s/%s", root, directory, link));
}
