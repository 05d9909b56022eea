// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/perf/ledger.h"

#include <sys/ioctl.h>

#define WORDS_PER_MEMBER 2

struct teller_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t length, enabled_ns, running_ns;
	uint64_t words[]; /* each member's count and id */
};

struct switch_record {
	struct perf_event_header header;
	uint32_t other_pid, other_tid;
	uint32_t pid, tid;
};

struct ledger *ledger_new(size_t ring_size, perf_ring_reader *read_other, void *context)
{
	struct ledger *self = g_new0(struct ledger, 1);

	self->ring.size = ring_size;
	self->groups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	self->accounts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	self->read_other = read_other;
	self->context = context;
	return self;
}

void ledger_free(struct ledger *self)
{
	perf_ring_close(&self->ring);
	g_hash_table_unref(self->accounts);
	g_hash_table_unref(self->groups);
	g_free(self);
}

void ledger_prepare_teller(const struct ledger *self, struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	attr->exclude_kernel = false;
	attr->sample_period = 1;
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ;
	attr->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			    PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
	attr->sample_id_all = attr->context_switch = !self->ring.control;
}

bool ledger_add_teller(struct ledger *self, struct perf_group *group, GError **error)
{
	uint64_t id;

	if (ioctl(perf_group_leader(group), PERF_EVENT_IOC_ID, &id))
		return op_fail_errno(error, "cannot identify an event");
	g_hash_table_insert(self->groups, g_memdup2(&id, sizeof(id)), group);
	return perf_ring_attach(&self->ring, group->fds[group->length - 1], error);
}

static struct meter *account_of(struct ledger *self, uint32_t tid)
{
	struct meter *account = g_hash_table_lookup(self->accounts, GUINT_TO_POINTER(tid));

	if (!account) {
		account = g_new0(struct meter, 1);
		g_hash_table_insert(self->accounts, GUINT_TO_POINTER(tid), account);
	}
	return account;
}

/* A thread has lost its id by the time of its last switch, so the one that it came with is used. */
static void read_teller(struct ledger *self, const struct teller_record *record)
{
	struct perf_group *group = g_hash_table_lookup(self->groups, &record->words[1]);
	struct group_values now, increase;

	if (!group || record->length != group->length)
		return;
	now.enabled_ns = record->enabled_ns;
	now.running_ns = record->running_ns;
	for (size_t i = 0; i < group->length; i++) {
		now.counts[i] = record->words[i * WORDS_PER_MEMBER];
		now.lost[i] = 0;
	}
	perf_group_advance(group, &now, &increase);
	meter_book(account_of(self, self->knows_runner ? self->runner : record->tid), group,
		   &increase);
}

/* Both sides report a switch, but some kernels leave out one of them. */
static void read_switch(struct ledger *self, const struct switch_record *record)
{
	bool leaving = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;

	self->runner = leaving ? record->other_tid : record->tid;
	self->knows_runner = true;
}

static void read_record(void *context, const struct perf_event_header *header)
{
	struct ledger *self = context;
	const void *record = header;

	if (header->type == PERF_RECORD_SAMPLE) {
		read_teller(self, record);
	} else if (header->type == PERF_RECORD_LOST) {
		self->incomplete = true;
		self->knows_runner = false;
	} else if (header->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		read_switch(self, record);
	} else {
		self->read_other(self->context, header);
	}
}

void ledger_drain(struct ledger *self)
{
	perf_ring_drain(&self->ring, read_record, self);
}

/* If a switch comes between the read and the drain, its sample has passed the values read. */
void ledger_read(struct ledger *self, struct perf_group *group, struct group_values *increase)
{
	struct group_values now;
	bool fetched = perf_group_fetch(group, &now);

	*increase = (struct group_values){ 0 };
	ledger_drain(self);
	if (!fetched || !self->knows_runner)
		return;
	perf_group_advance(group, &now, increase);
	meter_book(account_of(self, self->runner), group, increase);
}

bool ledger_has_any(const struct ledger *self, const struct sieve *sieve)
{
	GHashTableIter each;
	void *tid;

	g_hash_table_iter_init(&each, self->accounts);
	while (g_hash_table_iter_next(&each, &tid, NULL))
		if (sieve_knows(sieve, GPOINTER_TO_UINT(tid)))
			return true;
	return self->knows_runner && sieve_knows(sieve, self->runner);
}

void ledger_settle(struct ledger *self, const struct sieve *sieve, struct meter *meter)
{
	GHashTableIter each;
	void *tid, *account;

	g_hash_table_iter_init(&each, self->accounts);
	while (g_hash_table_iter_next(&each, &tid, &account))
		if (sieve_knows(sieve, GPOINTER_TO_UINT(tid)))
			meter_add(meter, account);
	g_hash_table_remove_all(self->accounts);
}
