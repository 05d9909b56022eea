// SPDX-License-Identifier: GPL-2.0-or-later
/* ophelp: lists this machine's events, and answers questions about them. */
#include "libop/base/help.h"
#include "libop/base/options.h"
#include "libop/events/cpu_id.h"
#include "libop/events/spec.h"
#include "opcontrol/cli/event_listing.h"
#include "opcontrol/cli/program.h"
#include "opcontrol/settings/setup.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define X86_EXTRA_BITS UINT64_C(0xffa40000)

/* What popt returns. */
enum option {
	ASK_LIST_OR_CODE,
	ASK_SLOTS,
	ASK_UNIT_MASK,
	ASK_EXTRA_MASK,
	ASK_DEFAULT_EVENT,
	ASK_CPU_TYPE,
	ASK_SEARCH,
	ASK_METRICS,
	ASK_CODES,
	ASK_HELP,
	ASK_VERSION,
	OPTION_IGNORE_COUNT,
	OPTION_CALLGRAPH,
	OPTION_COUNTERS,
	OPTION_CPU_TYPE,
	OPTION_XML,
	OPTION_CPU_ID,
};

struct request {
	enum option question;
	bool ignores_count;
	const char *const *words; /* never NULL */
	struct settings settings;
};

static const struct poptOption option_table[] = {
	{ "search", 's', POPT_ARG_NONE, NULL, ASK_SEARCH,
	  "search, even if a word is an event's name", NULL },
	{ "metrics", 'm', POPT_ARG_NONE, NULL, ASK_METRICS, "list or search the vendor's metrics",
	  NULL },
	{ "codes", 0, POPT_ARG_NONE, NULL, ASK_CODES, "list or search the events, with their codes",
	  NULL },
	{ "cpu-id", 0, POPT_ARG_STRING, NULL, OPTION_CPU_ID,
	  "answer for another CPU, as perf names it", "ID" },
	{ "check-events", 'e', POPT_ARG_NONE, NULL, ASK_SLOTS,
	  "check the events, and print the slot of each", NULL },
	{ "ignore-count", 'i', POPT_ARG_NONE, NULL, OPTION_IGNORE_COUNT,
	  "do not check their counts", NULL },
	{ "counters", 0, POPT_ARG_STRING, NULL, OPTION_COUNTERS,
	  "map them as opcontrol --counters does", "N" },
	{ "callgraph", 0, POPT_ARG_STRING, NULL, OPTION_CALLGRAPH,
	  "check this depth of call stacks too", "DEPTH" },
	{ "unit-mask", 'u', POPT_ARG_NONE, NULL, ASK_UNIT_MASK,
	  "print the event's default unit mask", NULL },
	{ "extra-mask", 'E', POPT_ARG_NONE, NULL, ASK_EXTRA_MASK, "print the event's extra bits",
	  NULL },
	{ "get-default-event", 'd', POPT_ARG_NONE, NULL, ASK_DEFAULT_EVENT,
	  "print the daemon's default event", NULL },
	{ "get-cpu-type", 'r', POPT_ARG_NONE, NULL, ASK_CPU_TYPE, "print the type of the CPU",
	  NULL },
	{ "help", '?', POPT_ARG_NONE, NULL, ASK_HELP, "show this help", NULL },
	{ "version", 'v', POPT_ARG_NONE, NULL, ASK_VERSION, "show the version", NULL },
	{ "cpu-type", 'c', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_CPU_TYPE, NULL,
	  NULL },
	{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_XML, NULL, NULL },
	POPT_TABLEEND,
};

static const struct op_help_section help_sections[] = {
	{ "Finding events and metrics", .options = "search metrics codes cpu-id" },
	{ "Checking a list of events", .options = "check-events ignore-count counters callgraph" },
	{ "Answers for scripts", .options = "unit-mask extra-mask get-default-event get-cpu-type" },
	{ "Other options", .options = OP_HELP_REST },
	{ "Examples", .text = "  ophelp cache miss        events and metrics with both words\n"
			      "  ophelp 'trace.sched.*'   those whose names match a glob\n"
			      "  ophelp '*'               all of them\n" },
	{ NULL },
};

static const struct op_help help = { "ophelp [OPTION...] [WORD... | EVENT...]", option_table,
				     help_sections };

static bool take_option(void *context, int option, const char *value, GError **error)
{
	struct request *request = context;

	switch (option) {
	case OPTION_XML:
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "--xml is not supported; read the plain list");
	case OPTION_CPU_TYPE:
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"--cpu-type is not supported; name the CPU as perf does, with --cpu-id");
	case OPTION_CPU_ID:
		return (request->settings.cpu_id = op_cpu_id_parse(value, error));
	case OPTION_CALLGRAPH:
		return settings_set(&request->settings, setting_find("callgraph"), value, error);
	case OPTION_COUNTERS:
		return settings_set(&request->settings, setting_find("counters"), value, error);
	case OPTION_IGNORE_COUNT:
		request->ignores_count = true;
		return true;
	default:
		if (request->question && request->question != (enum option)option)
			return op_fail(error, OP_ERROR_INPUT,
				       "the options ask two questions; ask one in each call");
		request->question = option;
		return true;
	}
}

static char *without_counts(const char *list)
{
	g_auto(GStrv) specs = g_strsplit(list, ",", -1);

	for (char **spec = specs; *spec; spec++) {
		char *count = strchr(*spec, ':');
		char *rest = count ? strchrnul(count + 1, ':') : NULL;

		/* A word in that place is the name of a tracepoint. */
		if (count && g_ascii_isdigit(count[1]))
			memmove(count + 1, rest, strlen(rest) + 1);
	}
	return g_strjoinv(",", specs);
}

static bool parse(struct request *request, poptContext context, GError **error)
{
	struct op_option_walk walk = { "ophelp", take_option, .context = request,
				       .options = option_table };
	static const char *const none[] = { NULL };

	if (!op_walk_options(context, &walk, error))
		return false;
	request->words = poptGetArgs(context) ?: none;
	for (const char *const *word = request->words; *word; word++) {
		g_autofree char *specs =
			request->ignores_count ? without_counts(*word) : g_strdup(*word);

		if (!settings_set(&request->settings, setting_find("event"), specs, error))
			return false;
	}
	return true;
}

/* An event that needs no counter has no slot, so its directory stands in. */
static bool print_slots(const struct settings *settings, GError **error)
{
	g_auto(setup) planned = { 0 };

	if (!settings->events)
		return op_fail(error, OP_ERROR_INPUT,
			       "there is nothing to check; name some events");
	if (!setup_init(&planned, settings, &(struct target){ 0 }, error))
		return false;
	for (unsigned int i = 0; i < planned.plan.events.length; i++) {
		const struct op_placement *placement = &planned.plan.placements[i];

		printf("%u ",
		       placement->pool == OP_NO_POOL ? placement->directory : placement->slot);
	}
	putchar('\n');
	return true;
}

static bool print_default_event(op_catalogue *catalogue, GError **error)
{
	struct op_event_list events = { 0 };
	const struct op_event *event = &events.at[0];

	if (!op_event_list_add(&events, catalogue, "default", error))
		return false;
	op_event_list_relax(&events);
	printf("%s:%" PRIu64 ":%" PRIu64 ":1:1\n", event->name, event->count, event->unit_mask);
	return true;
}

/* The names under which x86's PMU shows what it counts for the kernel's generic events. */
static const char *const sysfs_names[PERF_COUNT_HW_MAX] = {
	[PERF_COUNT_HW_CPU_CYCLES] = "cpu-cycles",
	[PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
	[PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
	[PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branch-instructions",
	[PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
	[PERF_COUNT_HW_BUS_CYCLES] = "bus-cycles",
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stalled-cycles-frontend",
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stalled-cycles-backend",
	[PERF_COUNT_HW_REF_CPU_CYCLES] = "ref-cycles",
};

static bool is_generic(const struct op_event *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

static bool has_x86_layout(const struct op_event *event)
{
	return event->pmu && g_str_has_prefix(event->pmu, "cpu") &&
	       event->kind == OP_EVENT_HARDWARE && !is_generic(event);
}

static bool generic_code(const struct op_event *event, uint64_t *code)
{
	uint32_t id = (uint32_t)event->config; /* above it, a hybrid CPU names its PMU */
	const char *name = event->type == PERF_TYPE_HARDWARE && id < PERF_COUNT_HW_MAX
				   ? sysfs_names[id]
				   : NULL;
	g_autofree char *text = name && event->pmu
					? op_read_text("/sys/bus/event_source/devices/%s/events/%s",
						       event->pmu, name)
					: NULL;
	g_auto(GStrv) terms = g_strsplit_set(text ?: "", "=,", -1);

	return g_strv_length(terms) >= 2 && g_str_equal(terms[0], "event") &&
	       op_parse_u64(terms[1], code);
}

/* The CPU's code for a hardware event, and the kernel's number for any other. */
static bool event_code(const struct op_event *event, uint64_t *code, GError **error)
{
	if (is_generic(event))
		return generic_code(event, code) ||
		       op_fail(error, OP_ERROR_UNSUPPORTED,
			       "the kernel does not show which code it uses for %s; ask for one of the CPU's own events",
			       event->name);
	/* AMD keeps four more bits of the code at bit 32. */
	*code = has_x86_layout(event) ? (event->config & 0xff) | (event->config >> 24 & 0xf00)
				      : event->config;
	return true;
}

/* The edge, any-thread, invert and counter-mask bits of an x86 event; otherwise 0. */
static uint64_t event_extra_mask(const struct op_event *event)
{
	return has_x86_layout(event) ? event->config & X86_EXTRA_BITS : 0;
}

static bool print_number(const struct request *request, op_catalogue *catalogue, GError **error)
{
	struct op_event_list events = { 0 };
	uint64_t number;

	if (request->settings.events &&
	    !op_event_list_add(&events, catalogue, request->settings.events, error))
		return false;
	if (events.length != 1)
		return op_fail(error, OP_ERROR_INPUT, "%u events are named; name one",
			       events.length);
	if (request->question == ASK_UNIT_MASK)
		number = events.at[0].unit_mask;
	else if (request->question == ASK_EXTRA_MASK)
		number = event_extra_mask(&events.at[0]);
	else if (!event_code(&events.at[0], &number, error))
		return false;
	printf("%" PRIu64 "\n", number);
	return true;
}

static bool search(const struct request *request, op_catalogue *catalogue, unsigned int kinds,
		   GError **error)
{
	g_autofree char *words = g_strjoinv(" ", (char **)request->words);
	g_autoptr(GError) unknown = NULL;

	if (kinds == LIST_METRICS && !op_catalogue_has_pmu(catalogue))
		return op_fail(
			error, OP_ERROR_UNSUPPORTED,
			"this machine has no PMU, and so no vendor's metrics; name another CPU with --cpu-id");
	if (kinds == LIST_METRICS && !op_catalogue_table(catalogue, error))
		return false;
	if (event_listing_search(stdout, catalogue, request->words, kinds))
		return true;
	if (kinds & LIST_EVENTS && !strpbrk(words, " *?[") &&
	    !op_event_list_add(&(struct op_event_list){ 0 }, catalogue, words, &unknown))
		return op_fail(error, unknown->code, "%s", unknown->message);
	return op_fail(
		error, OP_ERROR_INPUT,
		"nothing matches '%s'; try fewer or shorter words, or a glob such as '*miss*'",
		words);
}

/* Scripts name an event to get its code, and must be told if it has none here. */
static bool asks_for_code(const struct request *request, op_catalogue *catalogue)
{
	const char *word = request->words[0];
	g_autofree char *name = g_strndup(word, strcspn(word, ":,"));

	if (isatty(STDOUT_FILENO))
		return strchr(word, ':') && !strpbrk(word, "*?[");
	return !strpbrk(word, "*?[") && (word[strlen(name)] || op_catalogue_knows(catalogue, name));
}

static bool answer(const struct request *request, GError **error)
{
	g_autoptr(op_catalogue) catalogue = op_catalogue_for_cpu(request->settings.cpu_id, error);

	if (!catalogue)
		return false;

	struct op_machine machine = op_catalogue_machine(catalogue);

	switch (request->question) {
	case ASK_HELP:
		op_help_print(stdout, &help);
		return true;
	case ASK_VERSION:
		puts("ophelp: opmux " OP_VERSION);
		return true;
	case ASK_CPU_TYPE:
		puts(op_catalogue_cpu_type(catalogue));
		return true;
	case ASK_DEFAULT_EVENT:
		return print_default_event(catalogue, error);
	case ASK_SLOTS:
		return print_slots(&request->settings, error);
	case ASK_SEARCH:
		return search(request, catalogue, LIST_EVENTS | LIST_METRICS, error);
	case ASK_METRICS:
		return search(request, catalogue, LIST_METRICS, error);
	case ASK_CODES:
		return search(request, catalogue, LIST_EVENTS | LIST_CODES, error);
	default:
		if (request->question || (*request->words && asks_for_code(request, catalogue)))
			return print_number(request, catalogue, error);
		if (*request->words)
			return search(request, catalogue, LIST_EVENTS | LIST_METRICS, error);
		if (isatty(STDOUT_FILENO))
			event_listing_print_overview(stdout, catalogue);
		else
			event_listing_print(stdout, catalogue, &machine);
		return true;
	}
}

static int run(int argc, char **argv, GError **error)
{
	g_auto(poptContext) context =
		poptGetContext(NULL, argc, (const char **)argv, option_table, POPT_CONTEXT_NO_EXEC);
	struct request request = { 0 };

	if (!parse(&request, context, error) || !answer(&request, error))
		return EXIT_FAILURE;
	return program_flush_output(error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	return program_main("ophelp", run, argc, argv);
}
