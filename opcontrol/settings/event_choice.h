/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to measure: --event, --preset, --pin and --metric, brought together. */
#pragma once

#include "libop/events/plan.h"
#include "opcontrol/settings/settings.h"

/* Strings are interned. */
typedef struct event_choice {
	struct op_event_list events;
	unsigned int nr_listed; /* the first ones, from --event or the default */
	const char *presets;	/* as in the settings, but with absolute paths */
	const char *metrics;	/* the user's, from the settings and from preset files; or NULL */
	struct op_formula_list formulas; /* the vendor's */
	bool shows_metrics;
	GPtrArray *notes; /* sentences on what was left out */
} event_choice;

/* Also sets the pinned events and the companions of @options. Clear it whatever the result. */
bool event_choice_init(struct event_choice *self, const struct settings *settings,
		       op_catalogue *catalogue, struct op_plan_options *options, GError **error);
void event_choice_clear(struct event_choice *self);

bool event_choice_uses_default_event(const struct settings *settings);

/* Planning may take kernel mode from events, and so change what a name in a metric stands for. */
bool event_choice_check_metrics(const struct event_choice *self,
				const struct op_event_list *planned, GError **error);
