/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A machine whose counters are known, for checking what planning finds out about them. */
#pragma once

#include "libop/events/perf.h"
#include "libop/events/plan.h"

#include <errno.h>

#define PRETEND_DEBUG_REGISTERS 4
#define PRETEND_DEVICE_COUNTERS 2

/* The configs of hardware events that some pretend PMU treats specially. */
enum {
	CYCLES = PERF_COUNT_HW_CPU_CYCLES,
	INSTRUCTIONS = PERF_COUNT_HW_INSTRUCTIONS,
	REF_CYCLES = PERF_COUNT_HW_REF_CPU_CYCLES,
	CYCLES_ALIAS = 16,
	NARROW,
	NARROW_TOO,
	RIVAL,
	RIVAL_TOO,
	ORDINARY, /* and all above */
};

struct pretend_pmu {
	struct op_machine machine;
	uint32_t general;	  /* the counters of most events; 0 if there is no PMU */
	uint32_t masks[ORDINARY]; /* those of the others, by config */
	uint32_t held;		  /* by someone else */
	bool rivals_conflict;	  /* as over one extra register */
	bool no_generic_events;
	unsigned int *nr_trials;
};

static inline bool pretend_fit(const uint32_t *masks, unsigned int length, uint32_t used)
{
	if (!length)
		return true;
	op_for_each_bit(counter, masks[0] & ~used) {
		if (pretend_fit(masks + 1, length - 1, used | OP_BIT(counter)))
			return true;
	}
	return false;
}

static inline enum op_trial pretend_refuse(int cause)
{
	errno = cause;
	return OP_TRIAL_REFUSED;
}

/* Like the kernel, it accepts whatever would fit an empty PMU. */
static inline enum op_trial pretend_trial(const struct op_machine *machine,
					  const struct op_event *const *events, unsigned int length)
{
	const struct pretend_pmu *pmu = (const struct pretend_pmu *)machine;
	uint32_t masks[OP_MAX_TRIAL_EVENTS], rivals = 0;

	if (pmu->nr_trials)
		++*pmu->nr_trials;
	if (events[0]->kind == OP_EVENT_WATCH)
		return length <= PRETEND_DEBUG_REGISTERS ? OP_TRIAL_RAN : pretend_refuse(ENOSPC);
	if (events[0]->kind == OP_EVENT_DEVICE)
		return length <= PRETEND_DEVICE_COUNTERS ? OP_TRIAL_RAN : pretend_refuse(EINVAL);

	for (unsigned int i = 0; i < length; i++) {
		uint64_t config = events[i]->config;

		if (!pmu->general || (pmu->no_generic_events && config < PERF_COUNT_HW_MAX))
			return pretend_refuse(ENOENT);
		masks[i] = (config < ORDINARY ? pmu->masks[config] : 0) ?: pmu->general;
		if (config == RIVAL || config == RIVAL_TOO)
			rivals |= OP_BIT(config - RIVAL);
	}
	if (!pretend_fit(masks, length, 0))
		return pretend_refuse(EINVAL);
	if (!pretend_fit(masks, length, pmu->held) || (pmu->rivals_conflict && rivals == 3))
		return OP_TRIAL_STARVED;
	return OP_TRIAL_RAN;
}

static inline struct pretend_pmu pretend_plain(unsigned int counters)
{
	return (struct pretend_pmu){
		.machine = { .trial = pretend_trial, .may_count_kernel = true },
		.general = OP_LOW_BITS(counters),
	};
}

/* Six general counters and one for cycles. */
static inline struct pretend_pmu pretend_arm(void)
{
	struct pretend_pmu pmu = pretend_plain(6);

	pmu.masks[CYCLES] = pmu.masks[CYCLES_ALIAS] = 0x7f;
	return pmu;
}

/* Four general counters and three fixed ones, of which the watchdog takes that for cycles. */
static inline struct pretend_pmu pretend_intel(bool watchdog)
{
	struct pretend_pmu pmu = pretend_plain(4);

	pmu.masks[INSTRUCTIONS] = 0x1f;
	pmu.masks[CYCLES] = 0x2f;
	pmu.masks[REF_CYCLES] = 0x40;
	pmu.masks[NARROW] = pmu.masks[NARROW_TOO] = 0x03;
	pmu.machine.nmi_watchdog = watchdog;
	pmu.held = watchdog ? 0x20 : 0;
	return pmu;
}

static inline struct op_event *add_event(struct op_event_list *events, enum op_event_kind kind,
					 uint64_t config)
{
	g_autofree char *name = g_strdup_printf("e%u", events->length);
	struct op_event *event = &events->at[events->length++];

	*event = (struct op_event){
		.name = g_intern_string(name),
		.kind = kind,
		.type = kind == OP_EVENT_SOFTWARE ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
		.config = config,
		.pmu = "pretend",
		.kernel = true,
		.user = true,
	};
	return event;
}

/* Adds @number events with different, ordinary configs. */
static inline void add_events(struct op_event_list *events, enum op_event_kind kind,
			      unsigned int number)
{
	while (number--)
		add_event(events, kind, ORDINARY + events->length);
}
