/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file format of the daemon's stored settings: OProfile's KEY=value lines. */
#pragma once

#include "opcontrol/settings/settings.h"

struct daemonrc {
	struct settings settings;
	const char *foreign; /* interned: the lines with keys that we do not know, to keep them */
};

/* @path is for messages. After a bad line it fails, but has read all the others. */
bool daemonrc_read(struct daemonrc *self, int fd, const char *path, GError **error);

char *daemonrc_format(const struct daemonrc *self, GError **error);
