// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/marks/inbox.h"

#include "libop/model/record.h"
#include "libop/store/session_access.h"

#include <inttypes.h>
#include <string.h>

#define MAX_KEPT_NAMES 65536
#define MAX_KEPT_NAMES_OF_A_STRANGER (MAX_KEPT_NAMES / 2)

/* About the most that a mark takes in a run, apart from its name. */
#define MARK_COST 16

static const char *const refusal_texts[OPMARK_NR_REFUSALS] = {
	[OPMARK_REFUSED_STREAM] = "for a bad stream; use streams 0 to 3",
	[OPMARK_REFUSED_EVENT] = "for an event over 48 bits; mask it, or send it in two marks",
	[OPMARK_REFUSED_NAME] = "for a bad name; give 1 to 255 bytes",
	[OPMARK_REFUSED_NO_RING] = "for too many threads; mark from at most 1024 in a process",
	[OPMARK_REFUSED_ADAPTER] =
		"for want of the adapter; check its name and the program's rights",
};

void mark_batch_free(struct mark_batch *batch)
{
	g_array_unref(batch->marks);
	g_string_chunk_free(batch->names);
	g_ptr_array_unref(batch->notes);
	g_free(batch);
}

static struct mark_batch *open_batch(struct mark_inbox *self)
{
	if (!self->batch) {
		self->batch = g_new0(struct mark_batch, 1);
		self->batch->marks = g_array_new(false, false, sizeof(struct op_mark));
		self->batch->names = g_string_chunk_new(1 << 14);
		self->batch->notes = g_ptr_array_new_with_free_func(g_free);
	}
	return self->batch;
}

void mark_inbox_init(struct mark_inbox *self)
{
	*self = (struct mark_inbox){
		.told = g_hash_table_new(NULL, NULL),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	mark_shares_init(&self->shares);
	mark_clock_add(&self->clock, mark_clock_read());
}

void mark_inbox_clear(struct mark_inbox *self)
{
	g_clear_pointer(&self->batch, mark_batch_free);
	g_clear_pointer(&self->told, g_hash_table_unref);
	g_clear_pointer(&self->names, g_hash_table_unref);
	mark_shares_clear(&self->shares);
}

static void repeat_name(void *name, void *payer, void *data)
{
	struct mark_inbox *self = data;
	struct op_mark mark = { .time = self->start, .name = name, .kind = OP_MARK_NAME };

	self->payer = payer;
	if (!mark_share_is_spent(payer))
		mark_inbox_add(self, &mark);
	self->payer = NULL;
}

void mark_inbox_begin_run(struct mark_inbox *self, uint64_t start, uint64_t room)
{
	g_clear_pointer(&self->batch, mark_batch_free);
	g_hash_table_remove_all(self->told);
	mark_clock_add(&self->clock, mark_clock_read());
	mark_shares_begin_run(&self->shares, room);
	self->start = start;
	self->told_refused = 0;
	g_hash_table_foreach(self->names, repeat_name, self);
}

static void keep_name(struct mark_inbox *self, const char *name)
{
	if (g_hash_table_size(self->names) >= MAX_KEPT_NAMES ||
	    (self->payer && self->payer->nr_names >= MAX_KEPT_NAMES_OF_A_STRANGER) ||
	    g_hash_table_contains(self->names, name))
		return;
	g_hash_table_insert(self->names, g_strdup(name), self->payer);
	if (self->payer)
		self->payer->nr_names++;
}

void mark_inbox_add(struct mark_inbox *self, const struct op_mark *mark)
{
	struct mark_batch *batch = open_batch(self);
	size_t name_size = mark->name ? strlen(mark->name) : 0;
	struct op_mark copy = *mark;

	if (mark->name)
		copy.name = g_string_chunk_insert(batch->names, mark->name);
	if (mark->kind == OP_MARK_NAME)
		keep_name(self, mark->name);
	g_array_append_val(batch->marks, copy);
	batch->bytes += sizeof(copy) + name_size;
	mark_share_spend(self->payer, MARK_COST + name_size);
}

bool mark_inbox_is_full(const struct mark_inbox *self)
{
	return (self->batch && self->batch->bytes >= MARK_MAX_BATCH_BYTES) ||
	       mark_share_is_spent(self->payer);
}

static void add_note(struct mark_inbox *self, char *text)
{
	g_ptr_array_add(open_batch(self)->notes, op_record_note(0, 0, text));
	g_free(text);
}

void mark_inbox_note(struct mark_inbox *self, const char *format, ...)
{
	va_list arguments;

	if (!g_hash_table_add(self->told, (void *)format))
		return;
	va_start(arguments, format);
	add_note(self, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

static char *describe_refusal(const struct mark_inbox *self, enum opmark_refusal cause)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64 "%s %s refused %s", self->refused[cause],
			self->told_refused & OP_BIT(cause) ? " more" : "",
			self->refused[cause] == 1 ? "mark was" : "marks were",
			refusal_texts[cause]);
	/* Unlike g_strerror(), this keeps nothing for a number that a program made up. */
	if (cause == OPMARK_REFUSED_ADAPTER)
		g_string_append_printf(text, " (%s)",
				       strerrordesc_np(self->adapter_errno) ?: "unknown error");
	return g_string_free(text, false);
}

void mark_inbox_report_refusals(struct mark_inbox *self)
{
	for (unsigned int cause = 0; cause < OPMARK_NR_REFUSALS; cause++) {
		if (!self->refused[cause])
			continue;
		add_note(self, describe_refusal(self, cause));
		self->refused[cause] = 0;
		self->told_refused |= OP_BIT(cause);
	}
}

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
