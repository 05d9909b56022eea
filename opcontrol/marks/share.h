/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What other users' marks may add to a run: a quarter of its room each, and half together. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mark_shares {
	GHashTable *by_user;
	uint64_t room, spent; /* bytes, in this run */
};

struct mark_share {
	struct mark_shares *all;
	uint64_t spent;
	unsigned int nr_names; /* that the inbox keeps from run to run */
};

void mark_shares_init(struct mark_shares *self);
void mark_shares_clear(struct mark_shares *self);
void mark_shares_begin_run(struct mark_shares *self, uint64_t room);

/* It lasts as long as @self. Root and whoever records have NULL, which is never spent. */
struct mark_share *mark_shares_get(struct mark_shares *self, uid_t uid);

void mark_share_spend(struct mark_share *self, uint64_t bytes);
bool mark_share_is_spent(const struct mark_share *self);
