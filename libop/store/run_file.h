/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as a file in its session: its name, its birth, and the lock that shows it to be live. */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

/* The number of the run that @name names, or 0. */
uint64_t op_run_file_number(const char *name);

/* Whether it is what remains of a run that was killed while being created. */
bool op_run_file_is_draft(const char *name);

/* For sorting an array of names. Runs go by number, which outgrows its padding. */
int op_run_file_compare(const void *left, const void *right);

/* The session's next run, locked. It appears with @head already in it, or fails with errno. */
int op_run_file_create(int session_fd, const GByteArray *head, GError **error);

/* Opens a regular file for reading, following no link. */
int op_run_file_open(int session_fd, const char *name, GError **error);

bool op_run_file_is_live(int fd);
void op_run_file_unlock(int fd);
