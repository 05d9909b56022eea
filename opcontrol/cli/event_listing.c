// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/event_listing.h"

#include "libop/events/probe.h"
#include "libop/events/spec.h"
#include "opreport/format/layout.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#define LINE_WIDTH 99
#define TAB_WIDTH 8
#define NAMES_IN_OVERVIEW 10

struct listing {
	FILE *out;
	const struct op_machine *machine;
	const char *const *words; /* NULL for OProfile's layout of everything */
	unsigned int kinds, found;
};

static void print_wrapped(FILE *out, const char *text)
{
	g_autofree char *printable = op_printable(text);
	g_auto(GStrv) words = g_strsplit(printable, " ", -1);
	size_t column = TAB_WIDTH, width = MIN(terminal_width(out) ?: LINE_WIDTH, LINE_WIDTH);

	fputc('\t', out);
	for (char **word = words; *word; word++) {
		if (column > TAB_WIDTH && column + 1 + strlen(*word) > width) {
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

/* The general counters that the vendor's table allows, as OProfile lists them. */
static char *counters_of(const struct op_event *event)
{
	GString *list = g_string_new(NULL);

	op_for_each_bit(counter, event->counters & OP_LOW_BITS(OP_FIRST_FIXED_COUNTER))
		g_string_append_printf(list, "%s%u", list->len ? ", " : "", counter);
	return g_string_free(
		list->len ? list : g_string_assign(list, event->counters ? "fixed" : "all"), false);
}

static void print_entry(const struct op_event *event, const GArray *masks, FILE *out)
{
	g_autofree char *counters = counters_of(event);
	g_autofree char *name = op_printable(event->name);
	g_autofree char *text = g_strdup_printf("%s (min count: %" PRIu64 ")", event->description,
						op_event_min_count(event));

	fprintf(out, "%s: (counter: %s)\n", name, counters);
	print_wrapped(out, text);
	if (masks)
		print_masks(out, event, masks);
}

static bool is_wanted(const struct listing *listing, const char *name, const char *description)
{
	for (const char *const *word = listing->words; word && *word; word++)
		if (strpbrk(*word, "*?[")
			    ? fnmatch(*word, name, FNM_CASEFOLD) != 0
			    : !strcasestr(name, *word) && !strcasestr(description, *word))
			return false;
	return true;
}

static void print_match(struct listing *listing, const char *name, const char *description)
{
	g_autofree char *safe = op_printable(name);

	fprintf(listing->out, "%s\n", safe);
	print_wrapped(listing->out, description);
}

static void print_codes(FILE *out, const struct op_event *event)
{
	static const char *const precisions[] = { "-", "offered", "needed" };
	g_autofree char *name = op_printable(event->name);

	fprintf(out,
		"%s type=%u config=0x%" PRIx64 " config1=0x%" PRIx64 " counters=0x%x count=%" PRIu64
		" precision=%s\n",
		name, event->type, event->config, event->config1, event->counters, event->count,
		precisions[event->precision]);
}

/* Only a trial shows which of the kernel's generic events a CPU has. */
static bool is_present(const struct op_machine *machine, const struct op_event *event)
{
	bool generic = event->kind == OP_EVENT_HARDWARE &&
		       (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE);
	struct op_event unprivileged = *event;

	unprivileged.kernel = false;
	return !generic || op_probe_presence(machine, &unprivileged);
}

static void offer_event(const struct op_event *event, const GArray *masks, void *data)
{
	struct listing *listing = data;

	if (!is_wanted(listing, event->name, event->description) ||
	    !is_present(listing->machine, event))
		return;
	listing->found++;
	if (!listing->words)
		print_entry(event, masks, listing->out);
	else if (listing->kinds & LIST_CODES)
		print_codes(listing->out, event);
	else
		print_match(listing, event->name, event->description);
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
	op_catalogue_foreach(catalogue, offer_event,
			     &(struct listing){ .out = out, .machine = machine });
}

static const char *const kind_titles[] = {
	[OP_EVENT_HARDWARE] = "Hardware events",
	[OP_EVENT_SOFTWARE] = "Software events",
	[OP_EVENT_TRACEPOINT] = "Tracepoints",
	[OP_EVENT_DEVICE] = "Events of other PMUs",
};

struct overview {
	struct op_machine machine;
	struct {
		unsigned int count;
		const char *names[NAMES_IN_OVERVIEW + 1];
	} kinds[G_N_ELEMENTS(kind_titles)];
};

static void tally_event(const struct op_event *event, const GArray *masks, void *data)
{
	struct overview *overview = data;
	unsigned int *count = &overview->kinds[event->kind].count;

	if (!is_present(&overview->machine, event))
		return;
	if (*count < NAMES_IN_OVERVIEW)
		overview->kinds[event->kind].names[*count] = event->name;
	++*count;
}

void event_listing_print_overview(FILE *out, op_catalogue *catalogue)
{
	struct overview overview = { .machine = op_catalogue_machine(catalogue) };

	op_catalogue_foreach(catalogue, tally_event, &overview);
	for (size_t kind = 0; kind < G_N_ELEMENTS(kind_titles); kind++) {
		unsigned int count = overview.kinds[kind].count;
		g_autofree char *names = g_strjoinv(", ", (char **)overview.kinds[kind].names);

		if (!kind_titles[kind])
			continue;
		fprintf(out, "%s: %u%s\n", kind_titles[kind], count,
			count > NAMES_IN_OVERVIEW ? ", such as" : "");
		if (count)
			print_wrapped(out, names);
	}
	fputs("Writes to a variable:\n"
	      "\twatch.SYMBOL, watch.0xADDRESS\n\n"
	      "ophelp WORD...          search names and descriptions\n"
	      "ophelp 'trace.sched.*'  list the names that match a glob\n"
	      "ophelp --metrics        list the metrics of the CPU's vendor\n"
	      "ophelp | less           list every event\n",
	      out);
}

static void offer_metric(struct listing *listing, const struct op_table_metric *metric)
{
	const struct op_formula *formula = &metric->formula;
	g_autofree char *groups = g_strjoinv(", ", (char **)metric->groups);
	g_autofree char *text =
		g_strdup_printf("Metric%s%s: %s%s%s", *formula->unit ? ", in " : "", formula->unit,
				metric->description, *groups ? ". Groups: " : "", groups);

	if (!is_wanted(listing, formula->name, text))
		return;
	listing->found++;
	print_match(listing, formula->name, text);
}

unsigned int event_listing_search(FILE *out, op_catalogue *catalogue, const char *const *words,
				  unsigned int kinds)
{
	struct op_machine machine = op_catalogue_machine(catalogue);
	struct listing listing = { out, &machine, words, kinds, 0 };
	const op_table *table = kinds & LIST_METRICS && op_catalogue_has_pmu(catalogue)
					? op_catalogue_table(catalogue, NULL)
					: NULL;

	if (kinds & LIST_EVENTS)
		op_catalogue_foreach(catalogue, offer_event, &listing);
	for (unsigned int i = 0; table && i < table->nr_metrics; i++)
		offer_metric(&listing, &table->metrics[i]);
	return listing.found;
}
