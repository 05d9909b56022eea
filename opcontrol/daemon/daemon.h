/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The daemon: a system-wide recording that opcontrol steers through a socket in the session
 * directory. client.c sends one request for each connection, server.c takes it, and daemon.c acts
 * on it. state.c keeps the settings and the daemon's pid between calls. Start with protocol.h.
 */
#pragma once

#include "opcontrol/daemon/state.h"
#include "opcontrol/settings/setup.h"

/*
 * Returns once the daemon takes requests, with profiling off, or with its start-up error. It is
 * entered in @state first, so that it can be found even if we are killed.
 */
bool daemon_spawn(const struct settings *settings, struct setup *planned, bool verbose,
		  struct daemon_state *state, GError **error);
