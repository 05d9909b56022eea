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

#include "libop/store/session_access.h"

#include <stdint.h>

#define OP_DAEMON_DIR "/var/lib/oprofile"
#define OP_COMMAND_DIR "oprofile_data"
#define OP_CURRENT_SESSION "current"
#define OP_PREVIOUS_SESSION "previous"

struct op_session_dir {
	char *path;
	int fd, samples_fd;
	enum op_readers readers; /* of the sessions that are recorded into it */
};

/* Where to read without --session-dir: the commands' directory if it is here, else the daemon's. */
char *op_session_dir_default(void);

/* For recording: makes DIR and DIR/samples if need be, and checks that they can be written. */
bool op_session_dir_create(struct op_session_dir *dir, const char *path, enum op_readers readers,
			   GError **error);
bool op_session_dir_open(struct op_session_dir *dir, const char *path, GError **error);
void op_session_dir_close(struct op_session_dir *dir);

/* Each returns a descriptor or -1. The first also gives the runs already there to @dir's readers.
 */
int op_session_create(const struct op_session_dir *dir, const char *name, GError **error);
int op_session_open(const struct op_session_dir *dir, const char *name, GError **error);

/* Sorted names, NULL-terminated. */
char **op_session_names(const struct op_session_dir *dir);
char **op_session_runs(int session_fd);

/* The bytes in all its runs. */
uint64_t op_session_size(int session_fd);

/* What it may still take of its file system, some of which is left to others. */
uint64_t op_session_room_on_disk(int session_fd);
bool op_session_fail_full_disk(GError **error);

/* Three digits and a unit, as in "1.25 MiB", whatever the locale. */
char *op_spell_bytes(uint64_t bytes);

/* Returns once the runs, as far as they are written, would survive a loss of power. */
bool op_session_sync(const struct op_session_dir *dir, int session_fd, GError **error);

/* Makes "current" the "previous" session, if it has runs. The one before is named by its time. */
bool op_session_retire(const struct op_session_dir *dir, GError **error);

/* Renames "current". Refuses a bad or taken @name; with nothing to save, does nothing. */
bool op_session_save(const struct op_session_dir *dir, const char *name, GError **error);

/* Removes the runs of "current", and no file that opmux did not write. */
bool op_session_reset(const struct op_session_dir *dir, GError **error);

/* Removes a whole session, unless it is live or holds anything that opmux did not write. */
bool op_session_remove(const struct op_session_dir *dir, const char *name, GError **error);
