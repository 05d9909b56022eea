/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/store keeps recordings on disk. DIR/samples/NAME/ holds a session's runs, each a file of
 * checksummed blocks (block.h) that only grows: it can be read while it is written, and damage
 * costs only the blocks that it hits. Start here, then read run_writer.h and run_reader.h.
 *
 * Work goes through descriptors and follows no link below DIR, so that root can use a directory
 * that others can write to.
 */
#pragma once

#include "libop/base/error.h"

#include <stdint.h>

#define OP_DAEMON_DIR "/var/lib/oprofile"
#define OP_COMMAND_DIR "oprofile_data"
#define OP_CURRENT_SESSION "current"
#define OP_PREVIOUS_SESSION "previous"

struct op_session_dir {
	char *path;
	int fd, samples_fd;
	bool restricted; /* only for root, the user who ran sudo and group oprofile */
};

/* For recording: makes DIR and DIR/samples if need be, and checks that they can be written. */
bool op_session_dir_create(struct op_session_dir *dir, const char *path, bool restricted,
			   GError **error);
bool op_session_dir_open(struct op_session_dir *dir, const char *path, GError **error);
void op_session_dir_close(struct op_session_dir *dir);

/* Each returns a descriptor or -1. A run's file gets the owner and access of its session. */
int op_session_create(const struct op_session_dir *dir, const char *name, GError **error);
int op_session_open(const struct op_session_dir *dir, const char *name, GError **error);

/* Sorted names, NULL-terminated. */
char **op_session_names(const struct op_session_dir *dir);
char **op_session_runs(int session_fd);

/* The bytes in all its runs. */
uint64_t op_session_size(int session_fd);

/* Returns once the newest run, as far as it is written, would survive a loss of power. */
bool op_session_sync(const struct op_session_dir *dir, int session_fd, GError **error);

/* Makes "current" the "previous" session, if it has runs. */
bool op_session_retire(const struct op_session_dir *dir, GError **error);

/* Renames "current". Refuses a bad or taken @name; with nothing to save, does nothing. */
bool op_session_save(const struct op_session_dir *dir, const char *name, GError **error);

/* Removes the runs of "current", and no file that opmux did not write. */
bool op_session_reset(const struct op_session_dir *dir, GError **error);
