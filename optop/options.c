// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/options.h"

#include "libop/base/time_text.h"
#include "libop/store/session.h"
#include "libop/store/state_dir.h"
#include "opcontrol/cli/options.h"
#include "opreport/model/groups.h"
#include "optop/source.h"

#include <unistd.h>

#define SHORTEST_NS (100 * OP_NS_PER_MS)
#define LONGEST_NS OP_NS_PER_HOUR
#define DEFAULT_WINDOW_NS (5 * OP_NS_PER_S)
#define DEFAULT_LINES 20
/* How long a pause can last before its seconds are gone. */
#define PAUSE_NS (5 * OP_NS_PER_MINUTE)
#define SCRATCH_SIZE "256M"

static const struct poptOption options[] = {
	COMMAND_LINE_OPTION("session-dir", 'D', "DIR", "show what is being recorded into DIR"),
	COMMAND_LINE_OPTION("system-wide", 'a', NULL, "record everything, even beside a daemon"),
	COMMAND_LINE_OPTION("pid", 'p', "PID", "record a running process"),
	COMMAND_LINE_OPTION("cgroup", 'G', "CGROUP", "record a cgroup, systemd unit or container"),
	COMMAND_LINE_OPTION("event", 'e', "SPEC,...", "events, as for opcontrol; up to 32"),
	COMMAND_LINE_OPTION("preset", 'P', "NAME", "a group of events (overview)"),
	COMMAND_LINE_OPTION("metric", 'M', "NAME[=EXPRESSION]", "a vendor's metric, or your own"),
	COMMAND_LINE_OPTION("callgraph", 'c', "DEPTH",
			    "record stacks this deep (" FULL_CALLGRAPH "); 0 for none"),
	COMMAND_LINE_OPTION("overhead", 'O', "PERCENT",
			    "what recording may cost (" DAEMON_OVERHEAD ")"),
	COMMAND_LINE_OPTION("by", 'B', "function|process|cgroup", "what the rows are"),
	COMMAND_LINE_OPTION("sort", 's', "NAME", "the event or metric to sort by (the first)"),
	COMMAND_LINE_OPTION("filter", 'f', "TEXT", "keep only the rows that contain TEXT"),
	COMMAND_LINE_OPTION("window", 'w', "TIME", "how far back a frame reaches (5s)"),
	COMMAND_LINE_OPTION("delay", 'd', "TIME", "the time between frames (1s)"),
	COMMAND_LINE_OPTION("batch", 'b', NULL, "print plain frames, with every event"),
	COMMAND_LINE_OPTION("frames", 'n', "N", "end after N frames"),
	COMMAND_LINE_OPTION("lines", 'l', "N", "rows in a frame (20); 0 for all"),
	POPT_TABLEEND,
};

static const struct op_help_section help_sections[] = {
	{ "What to watch, other than the daemon or else the system",
	  .options = "session-dir system-wide pid cgroup" },
	{ "What to measure, in a recording of its own",
	  .options = "event preset metric callgraph overhead mux-interval counters pin" },
	{ "What to show", .options = "by sort filter window delay" },
	{ "For scripts", .options = "batch frames lines" },
	{ "Other options", .options = OP_HELP_REST },
	{ "Examples", .text = "  optop                         the whole system; ? lists the keys\n"
			      "  optop -p 1234 -e faults       where a process has page faults\n"
			      "  optop -b -n 1 --by=process    one frame of processes, as text\n" },
	{ NULL },
};

static const struct op_help help = { "optop [OPTION...]", options, help_sections };

static const char *option_name(int letter)
{
	const struct poptOption *option = options;

	while (option->val != letter)
		option++;
	return option->longName;
}

static bool take_time(uint64_t *ns, int letter, const char *value, GError **error)
{
	return (op_parse_duration(value, ns) && *ns >= SHORTEST_NS && *ns <= LONGEST_NS) ||
	       op_fail(error, OP_ERROR_INPUT, "bad time '%s' for --%s; give one from 100ms to 1h",
		       value, option_name(letter));
}

static bool take_number(unsigned int *number, int letter, const char *value, GError **error)
{
	guint64 parsed;

	if (!g_ascii_string_to_unsigned(value, 10, 0, INT_MAX, &parsed, NULL))
		return op_fail(error, OP_ERROR_INPUT,
			       "bad number '%s' for --%s; give a whole one, or 0 for no limit",
			       value, option_name(letter));
	*number = parsed;
	return true;
}

static bool take_grouping(unsigned int *by, const char *value, GError **error)
{
	*by = g_str_equal(value, "process")  ? BY_PROCESS
	      : g_str_equal(value, "cgroup") ? BY_CGROUP
					     : 0;
	return *by || g_str_equal(value, "function") ||
	       op_fail(error, OP_ERROR_INPUT, "unknown --by '%s'; use function, process or cgroup",
		       value);
}

static bool take(struct command_line *line, int letter, const char *value, GError **error)
{
	struct top_options *self = (struct top_options *)line;

	switch (letter) {
	case 'p':
		return options_take_pid(self->target, value, error);
	case 'B':
		return take_grouping(&self->group_by, value, error);
	case 'w':
		return take_time(&self->window_ns, letter, value, error);
	case 'd':
		return take_time(&self->delay_ns, letter, value, error);
	case 'n':
		self->batch = true;
		return take_number(&self->frames, letter, value, error);
	case 'l':
		self->batch = true;
		return take_number(&self->lines, letter, value, error);
	case 'a':
		target_choose(self->target, TARGET_SYSTEM);
		return true;
	case 'D':
		self->follows = g_intern_string(value);
		return true;
	case 's':
		self->sort = g_intern_string(value);
		return true;
	case 'f':
		self->filter = g_intern_string(value);
		return true;
	case 'b':
		self->batch = true;
		return true;
	default:
		return command_line_set(line, option_name(letter), value, error);
	}
}

static bool is_given(const struct settings *settings, const char *option)
{
	return settings->given & OP_BIT(setting_find(option) - setting_table);
}

/* It costs as little as a daemon, and leaves the driver and the marks to one that may come. */
static bool complete_recording(struct top_options *self, GError **error)
{
	struct command_line *line = &self->line;
	const struct settings *settings = &line->settings;
	uint64_t seconds = (self->window_ns + self->delay_ns + PAUSE_NS) / OP_NS_PER_S;
	g_autofree char *keep = op_format_step(seconds * OP_NS_PER_S);

	if (!target_is_given(self->target) && !settings->cgroup)
		target_choose(self->target, TARGET_SYSTEM);
	return target_complete(self->target, settings->cgroup, error) &&
	       (settings->events || settings->presets ||
		command_line_set(line, "preset", "overview", error)) &&
	       (is_given(settings, "callgraph") ||
		command_line_set(line, "callgraph", FULL_CALLGRAPH, error)) &&
	       command_line_set(line, "keep", keep, error) &&
	       (settings->overhead || command_line_set(line, "overhead", DAEMON_OVERHEAD, error)) &&
	       command_line_set(line, "max-size", SCRATCH_SIZE, error) &&
	       command_line_set(line, "engine", "perf", error) &&
	       command_line_set(line, "marks", "none", error);
}

static bool choose_source(struct top_options *self, GError **error)
{
	const char *daemon_dir = op_state_session_dir() ?: OP_DAEMON_DIR;
	bool records = self->line.settings.given || target_is_given(self->target);

	if (self->follows && records)
		return op_fail(
			error, OP_ERROR_INPUT,
			"--session-dir shows a recording as it is; leave it out to choose what to record");
	if (!self->follows && !records && source_is_live(daemon_dir))
		self->follows = daemon_dir;
	return self->follows || complete_recording(self, error);
}

bool top_options_parse(struct top_options *self, struct target *target, int argc, char **argv,
		       GError **error)
{
	*self = (struct top_options){
		.line = { &help, take },
		.target = target,
		.window_ns = DEFAULT_WINDOW_NS,
		.delay_ns = OP_NS_PER_S,
		.lines = DEFAULT_LINES,
	};
	if (!command_line_parse(&self->line, argc, argv, error))
		return false;
	if (self->line.answered)
		return true;
	if (self->line.command)
		return op_fail(error, OP_ERROR_INPUT,
			       "unexpected argument '%s'; start the command, and give its --pid",
			       self->line.command[0]);
	if (!self->batch && !(isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)))
		return op_fail(error, OP_ERROR_INPUT,
			       "there is no terminal to draw on; use --batch");
	return choose_source(self, error);
}
