/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Utilities that know nothing of profiling, and use no other folder. This header has what every
 * part needs: bits, time, descriptors, numbers and safe text. Each of the others stands alone.
 * Start with error.h, the one way to fail; sandbox.h is how root avoids parsing a user's files.
 */
#pragma once

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define OP_NS_PER_US UINT64_C(1000)
#define OP_NS_PER_MS UINT64_C(1000000)
#define OP_NS_PER_S UINT64_C(1000000000)

#define OP_BIT(n) (UINT32_C(1) << (n))
#define OP_LOW_BITS(n) ((uint32_t)((UINT64_C(1) << (n)) - 1))

/* -1, 0 or 1, for sorting. */
#define OP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Declares @bit and runs it over the set bits of a 32-bit @mask, lowest first. */
#define op_for_each_bit(bit, mask)                                                                 \
	for (uint32_t bit##_left = (mask), bit;                                                    \
	     bit##_left && ((bit) = __builtin_ctz(bit##_left), true);                              \
	     bit##_left &= bit##_left - 1)

/* "op_autoclose int fd = open(...)" closes the descriptor at the end of its scope. */
#define op_autoclose __attribute__((cleanup(op_close)))

/* Closes *fd unless it is negative, keeps errno, and leaves -1. */
void op_close(int *fd);

/* The format of a path to whatever one of our descriptors stands for, even with O_PATH. */
#define OP_FD_PATH "/proc/self/fd/%d"

/* A new open file for the same inode as @fd, which neither blocks nor survives an exec; or -1. */
int op_reopen(int fd, int access_mode);

uint64_t op_clock_ns(clockid_t clock);

/* The clock of every record: CLOCK_MONOTONIC as the kernel has it, outside any time namespace. */
uint64_t op_now(void);

/* Such a time on this process's own CLOCK_MONOTONIC, for an absolute timeout. */
uint64_t op_namespace_time(uint64_t time);

/* Accepts exactly one unsigned number in C syntax: decimal, 0x hexadecimal or 0 octal. */
bool op_parse_u64(const char *text, uint64_t *value);

/* The stripped contents of a small file in /proc or /sys, or NULL. */
char *op_read_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The sorted entries of a directory, found as by openat(); none if it cannot be read. */
GPtrArray *op_list_directory(int base_fd, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Writes all of @data, resuming after signals; leaves errno on failure. */
bool op_write_all(int fd, const void *data, size_t size);

/* A copy that is safe on a terminal: control characters and invalid UTF-8 become \xNN. */
char *op_printable(const char *text);

/* Parses a kernel CPU list such as "0-3,8" into an array of unsigned int; NULL if malformed. */
GArray *op_parse_cpu_list(const char *text);

/* The CPUs that are online, as an array of unsigned int. */
GArray *op_online_cpus(void);
