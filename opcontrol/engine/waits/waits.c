// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/waits/waits.h"

#include "libop/model/waits.h"

/* An open wait is booked in pieces, so that time windows get their parts. Many get longer ones. */
#define PIECE_NS (10 * OP_NS_PER_MS)
#define PIECE_NS_PER_WAIT (OP_NS_PER_MS / 2)

/* Samples of automatic counts that one window may have at the default budget, before thinning. */
#define WINDOW_NS (100 * OP_NS_PER_MS)
#define SAMPLES_PER_WINDOW 1000
#define MAX_DOUBLINGS 16

/* A task is reported to exit before its last switch, which begins no wait. */
#define LONGEST_EXIT_NS (30 * OP_NS_PER_S)

struct account {
	int event;		/* or -1 if it is not recorded */
	unsigned int doublings; /* of its count */
	uint64_t samples;	/* in the window */
};

/* Of the open slice. */
struct lane {
	uint64_t ns[2], switches;
	uint64_t cut_at;
};

struct waits {
	const struct op_event_list *events;
	double switch_ns;
	struct account accounts[2]; /* blocked, and preempted */
	uint64_t allowance, window_start;
	GHashTable
		*open; /* by thread: the record of its leaving, timed at what is not yet booked */
	GHashTable *lanes;
	GHashTable *exited, *exited_before;
	uint64_t exited_since, settle_at, end;
	bool told_of_loss;
	GPtrArray *out;
};

struct waits *waits_new(const struct op_event_list *events, uint32_t budget, double switch_ns)
{
	struct waits *self = g_new0(struct waits, 1);

	self->events = events;
	self->switch_ns = switch_ns;
	self->accounts[0].event = __builtin_ffs((int)op_events_named(events, OP_OFF_CPU)) - 1;
	self->accounts[1].event = __builtin_ffs((int)op_events_named(events, OP_CPU_WAIT)) - 1;
	self->allowance =
		(uint64_t)SAMPLES_PER_WINDOW * (budget ?: OP_DEFAULT_BUDGET) / OP_DEFAULT_BUDGET;
	self->open = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	self->lanes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	self->exited = g_hash_table_new(NULL, NULL);
	self->exited_before = g_hash_table_new(NULL, NULL);
	self->end = UINT64_MAX;
	return self;
}

void waits_free(struct waits *self)
{
	g_hash_table_unref(self->open);
	g_hash_table_unref(self->lanes);
	g_hash_table_unref(self->exited);
	g_hash_table_unref(self->exited_before);
	g_free(self);
}

void waits_settle(struct waits *self, uint64_t time)
{
	self->settle_at = time;
}

void waits_end(struct waits *self, uint64_t time)
{
	self->settle_at = self->end = time;
}

static struct lane *lane_of(struct waits *self, uint32_t number)
{
	struct lane *lane = g_hash_table_lookup(self->lanes, GUINT_TO_POINTER(number));

	if (!lane) {
		lane = g_new0(struct lane, 1);
		g_hash_table_insert(self->lanes, GUINT_TO_POINTER(number), lane);
	}
	return lane;
}

/* A wait below the threshold is kept by chance, in proportion to its length: 0 if it is not. */
static uint64_t draw_period(const struct waits *self, const struct account *account, uint64_t ns)
{
	uint64_t threshold = self->events->at[account->event].count << account->doublings;

	if (ns >= threshold)
		return ns;
	return g_random_double() * (double)threshold < (double)ns ? threshold : 0;
}

static void book(struct waits *self, struct op_record *wait, uint64_t time)
{
	struct op_raw_sample sample = wait->sample;
	unsigned int kind = sample.event - SWITCH_BLOCKED;
	struct account *account = &self->accounts[kind];
	uint64_t until = MAX(MIN(time, self->end), wait->time), ns = until - wait->time;

	wait->time = until;
	if (account->event < 0)
		return;
	lane_of(self, sample.lane)->ns[kind] += ns;
	sample.event = account->event;
	sample.period = draw_period(self, account, ns);
	if (!sample.period)
		return;
	account->samples++;
	g_ptr_array_add(self->out, op_record_sample(time, &sample));
}

/* A second leaving with no arrival between ends the first wait too. Takes @record. */
static void add_switch(struct waits *self, struct op_record *record)
{
	const struct op_raw_sample *sample = &record->sample;
	void *thread = GUINT_TO_POINTER(sample->tid);
	struct op_record *wait = g_hash_table_lookup(self->open, thread);

	if (record->time > self->end) {
		g_free(record);
		return;
	}
	if (wait)
		book(self, wait, record->time);
	lane_of(self, sample->lane)->switches += sample->event != SWITCH_IN;
	if (sample->event != SWITCH_IN && !g_hash_table_contains(self->exited, thread) &&
	    !g_hash_table_contains(self->exited_before, thread)) {
		g_hash_table_insert(self->open, thread, record);
		return;
	}
	g_hash_table_remove(self->open, thread);
	g_free(record);
}

/* From here on it lacks only a CPU. */
static void wake(struct waits *self, uint32_t tid, uint64_t time)
{
	struct op_record *wait = g_hash_table_lookup(self->open, GUINT_TO_POINTER(tid));

	if (!wait || time > self->end)
		return;
	book(self, wait, time);
	wait->sample.event = SWITCH_PREEMPTED;
}

static void follow_task(struct waits *self, const struct op_task_event *task, uint64_t time)
{
	void *thread = GUINT_TO_POINTER(task->tid);

	if (time > self->exited_since + LONGEST_EXIT_NS) {
		g_hash_table_unref(self->exited_before);
		self->exited_before = self->exited;
		self->exited = g_hash_table_new(NULL, NULL);
		self->exited_since = time;
	}
	if (task->change == OP_TASK_EXIT) {
		g_hash_table_remove(self->open, thread);
		g_hash_table_add(self->exited, thread);
	} else if (task->change == OP_TASK_FORK || task->change == OP_TASK_EXEC) {
		g_hash_table_remove(self->exited, thread);
		g_hash_table_remove(self->exited_before, thread);
	}
}

/* The end of any open wait may be among what was lost. */
static void forget_waits(struct waits *self)
{
	g_hash_table_remove_all(self->open);
	if (!self->told_of_loss)
		g_ptr_array_add(
			self->out,
			op_record_flaw(
				op_wait_events(self->events), (struct op_flaw){ .lacks = true },
				"records were lost, so some waits are missing; lighten the load, or record without call graphs"));
	self->told_of_loss = true;
}

/* Takes @record. */
static void add_report(struct waits *self, struct op_record *record)
{
	if (record->sample.event == SWITCH_WOKEN)
		wake(self, record->sample.tid, record->time);
	else if (record->sample.event == SWITCH_LOST)
		forget_waits(self);
	else
		add_switch(self, g_steal_pointer(&record));
	g_free(record);
}

static void follow_budget(struct waits *self, uint64_t time)
{
	if (time < self->window_start + WINDOW_NS)
		return;
	for (unsigned int kind = 0; kind < G_N_ELEMENTS(self->accounts); kind++) {
		struct account *account = &self->accounts[kind];

		if (account->event < 0 || !self->events->at[account->event].automatic_count)
			continue;
		if (account->samples > self->allowance && account->doublings < MAX_DOUBLINGS)
			account->doublings++;
		else if (account->samples < self->allowance / 4 && account->doublings)
			account->doublings--;
		account->samples = 0;
	}
	self->window_start = time;
}

static void cut_open_waits(struct waits *self, struct lane *lane, const struct op_slice *slice)
{
	uint64_t piece_ns = MAX(PIECE_NS, g_hash_table_size(self->open) * PIECE_NS_PER_WAIT);
	bool must_settle = lane->cut_at < self->settle_at && self->settle_at <= slice->end;
	struct op_record *wait;
	GHashTableIter each;

	if (!must_settle && slice->end < lane->cut_at + piece_ns)
		return;
	lane->cut_at = slice->end;
	g_hash_table_iter_init(&each, self->open);
	while (g_hash_table_iter_next(&each, NULL, (void **)&wait))
		if (wait->sample.lane == slice->lane)
			book(self, wait, slice->end);
}

static void fill_slice(struct waits *self, struct op_slice *slice)
{
	struct lane *lane = lane_of(self, slice->lane);

	cut_open_waits(self, lane, slice);
	for (unsigned int kind = 0; kind < G_N_ELEMENTS(self->accounts); kind++) {
		int event = self->accounts[kind].event;

		if (event < 0)
			continue;
		slice->active |= OP_BIT(event);
		slice->readings[event] = (struct op_reading){ lane->ns[kind], slice->ns };
	}
	slice->gauges.hits_ns += (uint64_t)((double)lane->switches * self->switch_ns);
	*lane = (struct lane){ .cut_at = lane->cut_at };
	follow_budget(self, slice->end);
}

GPtrArray *waits_pair(struct waits *self, GPtrArray *records)
{
	self->out = g_ptr_array_new_with_free_func(g_free);
	for (unsigned int i = 0; i < records->len; i++) {
		struct op_record *record = g_steal_pointer(&records->pdata[i]);

		if (record->type == OP_RECORD_SAMPLE && record->sample.event >= SWITCH_BLOCKED) {
			add_report(self, record);
			continue;
		}
		if (record->type == OP_RECORD_SLICE)
			fill_slice(self, record->slice);
		else if (record->type == OP_RECORD_TASK)
			follow_task(self, &record->task, record->time);
		else if (record->type == OP_RECORD_LOSS &&
			 record->loss.cause != OP_LOSS_BUFFER_FULL)
			forget_waits(self);
		g_ptr_array_add(self->out, record);
	}
	g_ptr_array_unref(records);
	return g_steal_pointer(&self->out);
}
