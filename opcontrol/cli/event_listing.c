// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/event_listing.h"

#include "libop/events/probe.h"
#include "libop/events/spec.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#define LINE_WIDTH 99
#define TAB_WIDTH 8

struct listing {
	FILE *out;
	const struct op_machine *machine;
};

static void print_wrapped(FILE *out, const char *text)
{
	g_autofree char *printable = op_printable(text);
	g_auto(GStrv) words = g_strsplit(printable, " ", -1);
	size_t column = TAB_WIDTH;

	fputc('\t', out);
	for (char **word = words; *word; word++) {
		if (column > TAB_WIDTH && column + 1 + strlen(*word) > LINE_WIDTH) {
			fputs("\n\t", out);
			column = TAB_WIDTH;
		}
		column += fprintf(out, "%s%s", column > TAB_WIDTH ? " " : "", *word);
	}
	fputc('\n', out);
}

static void print_masks(FILE *out, const struct op_event *event, const GArray *masks)
{
	fprintf(out, "\tUnit masks (default 0x%" PRIx64 ")\n\t----------\n", event->unit_mask);
	for (unsigned int i = 0; i < masks->len; i++) {
		const struct op_unit_mask *mask = &g_array_index(masks, struct op_unit_mask, i);
		g_autofree char *row = g_strdup_printf("0x%02" PRIx64 ": (name=%s) %s", mask->value,
						       mask->name, mask->description);

		print_wrapped(out, row);
	}
}

static void print_event(const struct op_event *event, const GArray *masks, FILE *out)
{
	g_autofree char *name = op_printable(event->name);
	g_autofree char *text = g_strdup_printf("%s (min count: %" PRIu64 ")", event->description,
						op_event_min_count(event));

	fprintf(out, "%s: (counter: all)\n", name);
	print_wrapped(out, text);
	if (masks)
		print_masks(out, event, masks);
}

/* Only a trial shows which of the kernel's generic events a CPU has. */
static void offer_event(const struct op_event *event, const GArray *masks, void *data)
{
	const struct listing *listing = data;
	bool generic = event->kind == OP_EVENT_HARDWARE &&
		       (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE);
	struct op_event unprivileged = *event;

	unprivileged.kernel = false;
	if (!generic || op_probe_presence(listing->machine, &unprivileged))
		print_event(event, masks, listing->out);
}

void event_listing_print(FILE *out, op_catalogue *catalogue, const struct op_machine *machine)
{
	fprintf(out, "oprofile: available events for CPU type \"%s\"\n\n",
		op_catalogue_cpu_type(catalogue));
	if (op_catalogue_has_pmu(catalogue))
		fputs("A raw code is written as r01c2. opcontrol --plan shows which counters an event gets.\n",
		      out);
	else
		fputs("Using timer interrupt.\nThis machine has no hardware counters.\n", out);
	fputs("watch.SYMBOL and watch.0xADDRESS count the writes to a variable.\n\n", out);
	op_catalogue_foreach(catalogue, offer_event, &(struct listing){ out, machine });
}
