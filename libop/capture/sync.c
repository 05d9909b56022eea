// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/capture/sync.h"

#include "libop/base/util.h"
#include "libop/capture/clock.h"

#include <math.h>

static GHashTable *index_by_value(const struct op_syncs *syncs)
{
	GHashTable *index = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (unsigned int i = 0; i < syncs->count; i++)
		g_hash_table_insert(index, &syncs->list[i].value, &syncs->list[i]);
	return index;
}

bool op_syncs_find_window(const struct op_syncs *syncs, const GArray *writes, uint64_t *window)
{
	g_autoptr(GHashTable) index = index_by_value(syncs);

	for (unsigned int i = 0; i < writes->len; i++) {
		const struct op_write *write = &g_array_index(writes, struct op_write, i);
		uint64_t offset = write->address % OPMARK_BUS_WINDOW;

		if (offset / 8 / OPMARK_NR_STREAMS == OPMARK_KIND_SYNC &&
		    g_hash_table_contains(index, &write->value)) {
			*window = write->address - offset;
			return true;
		}
	}
	return false;
}

void op_syncs_match(struct op_syncs *syncs, const GArray *signals)
{
	g_autoptr(GHashTable) index = index_by_value(syncs);

	for (unsigned int i = 0; i < signals->len; i++) {
		const struct op_signal *signal = op_signal_at(signals, i);
		struct op_sync *sync = NULL;

		if (signal->kind == OPMARK_KIND_SYNC)
			sync = g_hash_table_lookup(index, &signal->value);
		if (sync && sync->signal == OP_NOT_FOUND)
			sync->signal = i;
	}
}

/*
 * A direct sync has 6 bits, so its code comes again every 64 syncs, in other runs and in stray
 * writes. But no two runs space their syncs alike. So find a seed, a few codes in the right order
 * and at the right distances, and follow its clock through the whole run. The best fit wins.
 */
#define SEED_SIZE 12
#define MIN_SEED_SIZE 4
#define SYNCS_PER_STRIDE 1000
#define MAX_STRAYS_IN_A_ROW 32
#define ON_TIME (2.0 * OP_NS_PER_MS)
#define MAX_LATENESS (250.0 * OP_NS_PER_MS)
#define MAX_RATE_ERROR 0.1

struct code {
	double seen;
	unsigned int value, signal;
};

struct search {
	const struct op_syncs *syncs;
	const struct code *codes;
	int nr_codes;
	double unit;
};

/* A sync that is on time, with the clock around it. */
struct seed {
	int sync, code;
	double rate, span, tolerance;
};

struct fit {
	unsigned int *signals; /* for each sync */
	unsigned int nr_found, nr_on_time;
};

static bool is_most(unsigned int part, unsigned int whole)
{
	return part * 3 > whole * 2;
}

static bool is_code_of(const struct search *search, int code, int sync)
{
	return search->codes[code].value ==
	       (search->syncs->list[sync].value & OPMARK_DIRECT_SYNC_MASK);
}

/* The syncs from @first on whose codes follow @code in order. Returns how many. */
static unsigned int chain(const struct search *search, int first, int size, int code,
			  struct op_shared_moment *moments, struct seed *links)
{
	unsigned int count = 0;

	for (int sync = first; sync < first + size; sync++) {
		int end = MIN(code + MAX_STRAYS_IN_A_ROW, search->nr_codes), next = code;

		while (next < end && !is_code_of(search, next, sync))
			next++;
		if (next == end)
			continue;
		moments[count] = (struct op_shared_moment){ search->codes[next].seen,
							    search->syncs->list[sync].sent };
		links[count++] = (struct seed){ .sync = sync, .code = next };
		code = next + 1;
	}
	return count;
}

static bool find_seed(const struct search *search, int first, int size, int code, struct seed *seed)
{
	struct op_shared_moment moments[SEED_SIZE];
	struct seed links[SEED_SIZE];
	unsigned int count = chain(search, first, size, code, moments, links), nr_on_time = 0;
	double span, tolerance, best = INFINITY;
	struct op_line line;

	if (count < MIN_SEED_SIZE)
		return false;
	line = op_line_fit(moments, count, search->unit);
	if (line.rate <= 0 || (search->unit && fabs(line.rate / search->unit - 1) > MAX_RATE_ERROR))
		return false;
	span = moments[count - 1].sent - moments[0].sent;
	tolerance = fmin(ON_TIME, span / 20);
	for (unsigned int i = 0; i < count; i++) {
		double distance = fabs(op_line_at(line, moments[i].seen) - moments[i].sent);

		nr_on_time += distance <= tolerance;
		if (distance <= best) {
			best = distance;
			*seed = (struct seed){ links[i].sync, links[i].code, line.rate, span,
					       tolerance };
		}
	}
	return nr_on_time >= MIN_SEED_SIZE && is_most(nr_on_time, size);
}

/* The code of @sync that is nearest to @due, going by @step from @code; or -1. */
static int nearest(const struct search *search, int sync, int code, int step, double due,
		   double reach)
{
	int best = -1;

	for (; code >= 0 && code < search->nr_codes; code += step) {
		double lateness = search->codes[code].seen - due;

		if (lateness * step > reach)
			break;
		if (fabs(lateness) <= reach && is_code_of(search, code, sync)) {
			best = code;
			reach = fabs(lateness);
		}
	}
	return best;
}

/* Each sync is expected from the last one that was on time, so that drift never adds up. */
static void follow(const struct search *search, const struct seed *seed, int step, struct fit *fit)
{
	const struct op_sync *syncs = search->syncs->list;
	struct op_shared_moment start = { search->codes[seed->code].seen, syncs[seed->sync].sent };
	struct op_shared_moment last = start;
	double rate = seed->rate;
	int from = seed->code;

	for (int i = seed->sync + step; i >= 0 && i < (int)search->syncs->count; i += step) {
		double due = last.seen + (syncs[i].sent - last.sent) / rate;
		int code = nearest(search, i, from + step, step, due, MAX_LATENESS / rate);

		if (code < 0)
			continue;
		fit->signals[i] = search->codes[code].signal;
		fit->nr_found++;
		if (fabs(search->codes[code].seen - due) * rate > seed->tolerance)
			continue;
		fit->nr_on_time++;
		from = code;
		last = (struct op_shared_moment){ search->codes[code].seen, syncs[i].sent };
		if (fabs(last.sent - start.sent) > seed->span)
			rate = (last.sent - start.sent) / (last.seen - start.seen);
	}
}

static struct fit grow(const struct search *search, const struct seed *seed)
{
	struct fit fit = { g_new(unsigned int, search->syncs->count), 1, 1 };

	for (unsigned int i = 0; i < search->syncs->count; i++)
		fit.signals[i] = OP_NOT_FOUND;
	fit.signals[seed->sync] = search->codes[seed->code].signal;
	follow(search, seed, 1, &fit);
	follow(search, seed, -1, &fit);
	return fit;
}

static bool overlaps(const struct fit *fit, const struct op_syncs *syncs)
{
	for (unsigned int i = 0; i < syncs->count; i++)
		if (fit->signals[i] != OP_NOT_FOUND && fit->signals[i] == syncs->list[i].signal)
			return true;
	return false;
}

struct verdict {
	unsigned int nr_on_time;
	bool tied;
};

static void try_seed(const struct search *search, const struct seed *seed, struct op_syncs *syncs,
		     struct verdict *verdict)
{
	struct fit fit = grow(search, seed);
	bool plausible = is_most(fit.nr_on_time, fit.nr_found);

	if (plausible && fit.nr_on_time > verdict->nr_on_time) {
		*verdict = (struct verdict){ .nr_on_time = fit.nr_on_time };
		for (unsigned int i = 0; i < syncs->count; i++)
			syncs->list[i].signal = fit.signals[i];
	} else if (plausible && fit.nr_on_time == verdict->nr_on_time && !overlaps(&fit, syncs)) {
		verdict->tied = true;
	}
	g_free(fit.signals);
}

static GArray *list_codes(const GArray *signals)
{
	GArray *codes = g_array_new(false, false, sizeof(struct code));

	for (unsigned int i = 0; i < signals->len; i++) {
		const struct op_signal *signal = op_signal_at(signals, i);
		struct code code = { signal->time, signal->value, i };

		if (signal->kind == OPMARK_KIND_SYNC && !signal->flaw)
			g_array_append_val(codes, code);
	}
	return codes;
}

bool op_syncs_match_narrow(struct op_syncs *syncs, const GArray *signals, double unit)
{
	g_autoptr(GArray) codes = list_codes(signals);
	struct search search = { syncs, (struct code *)codes->data, (int)codes->len, unit };
	int count = (int)syncs->count, size = MIN(count, SEED_SIZE);
	/* A long capture of a long run holds seeds to spare; trying all would be quadratic. */
	int stride = 1 + MIN(count, search.nr_codes) / SYNCS_PER_STRIDE;
	struct verdict verdict = { 0 };
	struct seed seed = { 0 };

	for (int first = 0; first + size <= count; first += stride) {
		if (syncs->list[first].signal != OP_NOT_FOUND)
			continue;
		for (int code = 0; code < search.nr_codes; code++)
			if (is_code_of(&search, code, first) &&
			    find_seed(&search, first, size, code, &seed))
				try_seed(&search, &seed, syncs, &verdict);
	}
	return !verdict.tied;
}
