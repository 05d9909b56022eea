/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The session that optop reads while it grows: the daemon's, or a temporary one of its own. */
#pragma once

#include "opcontrol/host/target.h"
#include "opcontrol/settings/settings.h"

typedef struct source {
	char *dir;
	char *title;	/* printable */
	int fd;		/* readable when there is news */
	pid_t recorder; /* 0 unless the recording is our own */
	bool ended;	/* no more news will come */
} source;

#define SOURCE_INIT                                                                                \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* Whether somebody records into @dir. */
bool source_is_live(const char *dir);

/* A descriptor of the current session in the directory @path, or -1. */
int source_open_session(const char *path, GError **error);

/* With either, there is news every @delay_ns. The second forks, so no thread may run yet. */
bool source_follow(struct source *self, const char *dir, uint64_t delay_ns, GError **error);
bool source_record(struct source *self, const struct settings *settings, struct target *target,
		   uint64_t delay_ns, GError **error);

/* Takes the news. Fails if our own recording has. */
bool source_advance(struct source *self, GError **error);

/* Ends our own recording, and removes it. */
void source_clear(struct source *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(source, source_clear)
