// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/ocount_options.h"

#include "libop/events/spec.h"

#include <limits.h>

#define MIN_PERIOD_S 0.01
#define MAX_PERIOD_S 1e6

static const struct poptOption options[] = {
	COMMAND_LINE_OPTION("system-wide", 's', NULL, "count everything, until Ctrl-C"),
	COMMAND_LINE_OPTION("process-list", 'p', "PID,...",
			    "count running processes and their children"),
	COMMAND_LINE_OPTION("thread-list", 'r', "TID,...", "count these threads alone"),
	COMMAND_LINE_OPTION("cpu-list", 'C', "CPU,...",
			    "count all that runs on these CPUs, as in 0-3,8"),
	COMMAND_LINE_OPTION("cgroup", 'G', "CGROUP", "count a cgroup, systemd unit or container"),
	COMMAND_LINE_OPTION("events", 'e', "SPEC,...", "NAME[:UNITMASK[:KERNEL[:USER]]]; up to 32"),
	COMMAND_LINE_OPTION("separate-thread", 't', NULL, "show each thread's counts"),
	COMMAND_LINE_OPTION("separate-cpu", 'c', NULL, "show each CPU's counts"),
	COMMAND_LINE_OPTION("time-interval", 'i', "SECS[:N]",
			    "report every SECS seconds, at most N times"),
	COMMAND_LINE_OPTION("brief-format", 'b', NULL, "print comma-separated rows"),
	COMMAND_LINE_OPTION("output-file", 'f', "FILE", "write to FILE instead of standard output"),
	COMMAND_LINE_OPTION("verbose", 'V', NULL, "show the sets and slots"),
	POPT_TABLEEND,
};

static const struct op_help_section help_sections[] = {
	{ "What to count, other than COMMAND",
	  .options = "system-wide process-list thread-list cpu-list cgroup" },
	{ "What to measure", .options = "events separate-thread separate-cpu" },
	{ "Output", .options = "time-interval brief-format output-file" },
	{ "Rotation", .options = "mux-interval counters pin verbose" },
	{ "Other options", .options = OP_HELP_REST },
	{ "Examples",
	  .text = "  ocount -e faults,cs ./app   count two events of a command\n"
		  "  ocount -s -i 1              count everything, and report each second\n" },
	{ NULL },
};

static const struct op_help help = { "ocount [OPTION...] [COMMAND... | -s | -G CGROUP | -p PIDS |\n"
				     "                           -r TIDS | -C CPUS]",
				     options, help_sections };

static bool holds(const GArray *list, int number)
{
	for (unsigned int i = 0; i < list->len; i++)
		if (g_array_index(list, int, i) == number)
			return true;
	return false;
}

static bool take_ids(struct target *target, enum target_kind kind, const char *option,
		     const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	pid_t id;

	for (char **word = words; *word; word++) {
		if (!command_line_parse_id(option, g_strstrip(*word), &id, error))
			return false;
		target_add(target, kind, id);
	}
	return *text || op_fail(error, OP_ERROR_INPUT, "--%s is empty; give it a value", option);
}

static bool take_cpus(struct target *target, const char *text, GError **error)
{
	g_autoptr(GArray) listed = op_parse_cpu_list(text);
	g_autoptr(GArray) online = op_online_cpus();

	if (!listed || !listed->len)
		return op_fail(error, OP_ERROR_INPUT,
			       "bad --cpu-list '%s'; give numbers and ranges, as in 0-3,8", text);
	for (unsigned int i = 0; i < listed->len; i++) {
		int cpu = g_array_index(listed, int, i);

		if (!holds(online, cpu))
			return op_fail(error, OP_ERROR_INPUT,
				       "CPU %d is not online; lscpu lists those that are", cpu);
		target_add(target, TARGET_CPUS, cpu);
	}
	return true;
}

static bool take_period(struct ocount_options *self, const char *text, GError **error)
{
	char *rest;
	double seconds = g_ascii_strtod(text, &rest);
	guint64 limit = 0;

	if (!(seconds >= MIN_PERIOD_S && seconds <= MAX_PERIOD_S) ||
	    (*rest && (*rest != ':' ||
		       !g_ascii_string_to_unsigned(rest + 1, 10, 1, UINT_MAX, &limit, NULL))))
		return op_fail(
			error, OP_ERROR_INPUT,
			"bad --time-interval '%s'; give seconds from %g to %.0f, and perhaps a number of reports, as in 0.5:10",
			text, MIN_PERIOD_S, MAX_PERIOD_S);
	self->period_ns = (uint64_t)(seconds * OP_NS_PER_S);
	self->nr_periods = limit;
	return true;
}

static bool take_events(struct command_line *line, const char *text, GError **error)
{
	g_autoptr(op_catalogue) catalogue = op_catalogue_new("");
	g_autofree char *specs = op_event_specs_add_counts(catalogue, text, error);

	return specs && command_line_set(line, "event", specs, error);
}

static bool take(struct command_line *line, int letter, const char *value, GError **error)
{
	struct ocount_options *self = (struct ocount_options *)line;

	switch (letter) {
	case 'p':
		return take_ids(&self->target, TARGET_PROCESSES, "process-list", value, error);
	case 'r':
		return take_ids(&self->target, TARGET_THREADS, "thread-list", value, error);
	case 'C':
		return take_cpus(&self->target, value, error);
	case 's':
		target_choose(&self->target, TARGET_SYSTEM);
		return true;
	case 'G':
		return command_line_set(line, "cgroup", value, error);
	case 'e':
		return take_events(line, value, error);
	case 'i':
		return take_period(self, value, error);
	case 'f':
		self->output_file = g_intern_string(value);
		return true;
	default:
		self->by_thread |= letter == 't';
		self->by_cpu |= letter == 'c';
		self->brief |= letter == 'b';
		self->verbose |= letter == 'V';
		return true;
	}
}

static bool check(struct ocount_options *self, GError **error)
{
	struct target *target = &self->target;
	const char *cgroup = self->line.settings.cgroup;
	bool several =
		target->is_mixed || ((self->line.command || cgroup) && target_is_given(target));

	target->command = self->line.command;
	if (cgroup && !several && !target_choose_cgroup(target, cgroup, error))
		return false;
	if (several || !target_is_given(target))
		return op_fail(
			error, OP_ERROR_INPUT,
			"%s to count; give one of a command, --system-wide, --cgroup, --process-list, --thread-list and --cpu-list",
			several ? "more than one thing" : "nothing");
	if (self->by_thread && self->by_cpu)
		return op_fail(error, OP_ERROR_INPUT,
			       "counts are separated by thread or by CPU, not both; leave one out");
	if (self->by_thread && (target->command || target_is_cpus(target)))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--separate-thread can count only threads that already run; give --process-list or --thread-list, or sample with operf --separate-thread");
	return true;
}

bool ocount_options_parse(struct ocount_options *self, int argc, char **argv, GError **error)
{
	*self = (struct ocount_options){
		.line = { &help, take },
	};
	return command_line_parse(&self->line, argc, argv, error) &&
	       (self->line.answered || check(self, error));
}

void ocount_options_clear(struct ocount_options *self)
{
	target_clear(&self->target);
}
