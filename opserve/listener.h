/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The socket that clients connect to. */
#pragma once

#include "libop/base/error.h"

struct listener {
	int fd;
	unsigned int port;
	char url[96]; /* ends with a slash */
};

/* @where is ADDRESS:PORT, with an IPv6 address in brackets. No name is ever looked up. */
bool listener_open(struct listener *listener, const char *where, bool loopback_only,
		   GError **error);
