/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gathers the marks of a recording, on a thread of its own so that no ring waits for a symbol.
 *
 * A marking program calls at the door with an arena of shared memory, which has a ring for each of
 * its threads. The door decides whether it belongs to the target; sources reads the admitted arenas
 * into the inbox, from which the recorder takes batches. Nothing that a program sends is trusted.
 * Start with server.c, then door.c.
 */
#pragma once

#include "opcontrol/host/target.h"
#include "opcontrol/marks/inbox.h"
#include "opcontrol/marks/marking.h"

typedef struct mark_server mark_server;

/* Opens the adapter. Fork helpers first, or they would inherit the right to its port. */
mark_server *mark_server_new(const struct marking *marking, const struct target *target,
			     GError **error);
void mark_server_free(mark_server *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(mark_server, mark_server_free)

/* Of the @room bytes that the run may take, other users' marks get a share if it is system-wide. */
bool mark_server_start(mark_server *self, uint64_t start, uint64_t room, GError **error);

/* Give it all of the engine's records: they tell who is profiled, and who has called exec. */
void mark_server_learn(mark_server *self, const GPtrArray *records);

/* Gathers what has been marked so far. Returns false if a batch could not hold it all. */
bool mark_server_flush(mark_server *self);

/*
 * A run ends in three steps. Programs stop marking while the engine still runs. Once its last
 * records are learnt, the last callers are heard. After the last flush, we let go of the programs.
 */
void mark_server_shut_gates(mark_server *self);
void mark_server_stop(mark_server *self);
void mark_server_finish(mark_server *self);

/* What has been gathered since the last call, or NULL. */
struct mark_batch *mark_server_take(mark_server *self);
