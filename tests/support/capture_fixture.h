/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files for the tests of captures and descriptions. */
#pragma once

#include "tests/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

/* The path of a new file, which lasts as long as the test's process. */
static inline const char *file_with(const char *bytes, size_t size)
{
	static char path[32];
	int fd = memfd_create("capture", MFD_CLOEXEC);

	ck_assert_int_eq(write(fd, bytes, size), size);
	g_snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

static inline const char *file_of(const char *text)
{
	return file_with(text, strlen(text));
}
