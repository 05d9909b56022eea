// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/share.h"

#include "libop/store/session_access.h"

#define PARTS_FOR_ONE 4
#define PARTS_FOR_ALL 2

void mark_shares_init(struct mark_shares *self)
{
	*self = (struct mark_shares){ .by_user = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void mark_shares_clear(struct mark_shares *self)
{
	g_clear_pointer(&self->by_user, g_hash_table_unref);
}

static void renew(void *uid, void *value, void *unused)
{
	struct mark_share *share = value;

	share->spent = 0;
}

void mark_shares_begin_run(struct mark_shares *self, uint64_t room)
{
	self->room = room;
	self->spent = 0;
	g_hash_table_foreach(self->by_user, renew, NULL);
}

struct mark_share *mark_shares_get(struct mark_shares *self, uid_t uid)
{
	struct mark_share *share = g_hash_table_lookup(self->by_user, GUINT_TO_POINTER(uid));

	if (!share && op_access_is_stranger(uid)) {
		share = g_new0(struct mark_share, 1);
		share->all = self;
		g_hash_table_insert(self->by_user, GUINT_TO_POINTER(uid), share);
	}
	return share;
}

void mark_share_spend(struct mark_share *self, uint64_t bytes)
{
	if (!self)
		return;
	self->spent += bytes;
	self->all->spent += bytes;
}

bool mark_share_is_spent(const struct mark_share *self)
{
	return self && (self->spent > self->all->room / PARTS_FOR_ONE ||
			self->all->spent > self->all->room / PARTS_FOR_ALL);
}
