/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc knows of a marking process. */
#pragma once

#include "libop/base/util.h"

#include <sys/types.h>

/* Each copy of the library in a process has an arena. */
#define MARK_MAX_OWN_ARENAS 16

enum pid_namespace {
	NAMESPACE_UNKNOWN, /* the process was gone before we looked */
	NAMESPACE_OURS,
	NAMESPACE_OTHER,
};

enum pid_namespace mark_process_namespace(pid_t pid);

/* Our number for the thread that @pid calls @tid; 0 if it has none, or there is no telling. */
pid_t mark_process_thread(pid_t pid, enum pid_namespace space, pid_t tid);

bool mark_process_lives(pid_t pid);
bool mark_process_descends(pid_t pid, pid_t ancestor);

/* The real user, or -1. */
uid_t mark_process_user(pid_t pid);

/* How many arenas, or calls, we hold for our own user; all others share as many again. */
unsigned int mark_process_quota(void);

/* The part of it, up to @most, that one other user may take. */
unsigned int mark_process_quota_of_stranger(unsigned int most);

/* Whether the arena with this inode is still mapped: after an exec it is not. */
bool mark_process_maps(pid_t pid, ino_t inode);

/* The abstract address that it was told to send its marks to, if somebody listens there. */
char *mark_process_live_socket(pid_t pid);

/* The inode of @fd if it is a memfd, else 0. It never waits for a file system. */
ino_t mark_memfd_inode(int fd);

/* Opens the process's own arenas; an array of int. */
GArray *mark_process_open_arenas(pid_t pid);
