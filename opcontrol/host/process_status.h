/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel tells of a process: its status, threads, descriptors and memory. */
#pragma once

#include "libop/model/record.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/types.h>

struct task_stat {
	char comm[OP_COMM_SIZE];
	bool dead;
	pid_t parent;
	int64_t started_us; /* on CLOCK_BOOTTIME, in whole ticks */
};

bool process_read_stat(pid_t pid, pid_t tid, struct task_stat *stat);

/* The values on one line of its status, or NULL. */
char **process_status_line(pid_t tid, const char *key);

/* The first of them, or -1. */
long process_status_number(pid_t tid, const char *key);

/* A bit for each signal, from 1, that waits for the whole process; 0 if it is gone. */
uint64_t process_pending_signals(pid_t pid);

/* Whether it has been sent SIGKILL, and is not yet reaped. */
bool process_is_killed(pid_t pid);

/* Who is at the other end of a socket. */
bool process_peer(int fd, struct ucred *peer);

/* Arrays of int: every process, or the threads or descriptors of one. Its leader comes first. */
GArray *process_list_all(void);
GArray *process_list_threads(pid_t pid);
GArray *process_list_fds(pid_t pid);

/* Reads a line at a time, because a process can have any number of mappings. */
typedef struct process_maps {
	FILE *file;
	char *line;
	size_t size;
	struct op_mapping mapping; /* its path lasts until the next line */
	bool readable, executable;
} process_maps;

/* As thread @tid sees them: a leader that has exited shows no memory. */
struct process_maps process_maps_open(pid_t pid, pid_t tid);
bool process_maps_next(struct process_maps *self);
void process_maps_clear(struct process_maps *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(process_maps, process_maps_clear)
