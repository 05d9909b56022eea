/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The server: it checks who asks, and hands each request to the page or the reporter. */
#pragma once

#include "opserve/listener.h"
#include "opserve/reporter.h"

struct site {
	struct listener listener;
	const char *token;	/* NULL if none is needed */
	const GPtrArray *hosts; /* names to answer to, beside localhost and addresses */
	reporter *reporter;
};

typedef struct MHD_Daemon http_server;

/* Serves on threads of its own, and takes over the socket. @site must outlive the result. */
http_server *http_start(const struct site *site, GError **error);
void http_stop(http_server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(http_server, http_stop)
