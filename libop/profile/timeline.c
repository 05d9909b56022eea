// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/timeline.h"

#include "libop/base/time_text.h"

/* With fewer turns than this, an estimate has no useful interval. */
#define MIN_ROUNDS 4

void op_timeline_clear(struct op_timeline *timeline)
{
	for (unsigned int i = 0; i < timeline->nr_bins; i++) {
		g_free(timeline->bins[i].figures);
		g_free(timeline->bins[i].patchy);
	}
	g_free(timeline->bins);
}

uint64_t op_timeline_count_bins(const GArray *recorded, uint64_t origin, uint64_t step_ns)
{
	uint64_t count = 0, next = 0;

	for (guint i = 0; i < recorded->len; i++) {
		struct op_stretch stretch = op_stretch_at(recorded, i);
		uint64_t first = MAX((stretch.start - origin) / step_ns, next);

		next = (stretch.end - 1 - origin) / step_ns + 1;
		count += next - first;
	}
	return count;
}

static uint64_t next_round_step(uint64_t step_ns)
{
	static const struct {
		uint64_t unit;
		unsigned int multiples[9];
	} ladders[] = {
		{ OP_NS_PER_MS, { 1, 2, 5, 10, 20, 50, 100, 200, 500 } },
		{ OP_NS_PER_S, { 1, 2, 5, 10, 15, 30 } },
		{ OP_NS_PER_MINUTE, { 1, 2, 5, 10, 15, 30 } },
		{ OP_NS_PER_HOUR, { 1, 2, 3, 6, 12, 24 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(ladders); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(ladders[i].multiples); j++)
			if (ladders[i].unit * ladders[i].multiples[j] > step_ns)
				return ladders[i].unit * ladders[i].multiples[j];
	return 2 * step_ns;
}

uint64_t op_timeline_step(const GArray *recorded, uint64_t origin, uint64_t round_ns,
			  unsigned int max_bins)
{
	uint64_t step_ns = next_round_step(0);

	while (step_ns <= UINT64_MAX / 2 &&
	       (step_ns / MIN_ROUNDS < round_ns ||
		op_timeline_count_bins(recorded, origin, step_ns) > max_bins))
		step_ns = next_round_step(step_ns);
	return step_ns;
}
