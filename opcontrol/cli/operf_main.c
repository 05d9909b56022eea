// SPDX-License-Identifier: GPL-2.0-or-later
/* operf: opcontrol's command forms, with the options of later versions of OProfile. */
#include "opcontrol/cli/command_line.h"
#include "opcontrol/cli/foreground.h"
#include "opcontrol/cli/program.h"

#include <stdlib.h>

struct operf {
	struct command_line line;
	struct target *target;
	struct foreground_manner manner;
	bool by_thread, by_cpu;
};

static const struct poptOption options[] = {
	COMMAND_LINE_OPTION("pid", 'p', "PID",
			    "profile a running process, until it ends or Ctrl-C"),
	COMMAND_LINE_OPTION("system-wide", 's', NULL, "profile everything, until Ctrl-C"),
	COMMAND_LINE_OPTION("cgroup", 'G', "CGROUP", "profile a cgroup, systemd unit or container"),
	COMMAND_LINE_OPTION("events", 'e', "SPEC,...",
			    "NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]; up to 32"),
	COMMAND_LINE_OPTION("vmlinux", 'k', "FILE", "take the kernel's names from FILE"),
	COMMAND_LINE_OPTION("callgraph", 'g', NULL, "record call stacks"),
	COMMAND_LINE_OPTION("unwind", 'U', "auto|fp", "fp finds callers by frame pointers alone"),
	COMMAND_LINE_OPTION("stack-bytes", 'B', "BYTES", "how much of its stack a sample copies"),
	COMMAND_LINE_OPTION("separate-thread", 't', NULL, "report each thread by itself"),
	COMMAND_LINE_OPTION("separate-cpu", 'c', NULL, "report each CPU by itself"),
	COMMAND_LINE_OPTION("session-dir", 'd', "DIR", "keep the samples in DIR (./oprofile_data)"),
	COMMAND_LINE_OPTION("append", 'a', NULL, "add to the current session"),
	COMMAND_LINE_OPTION("share", 'S', OP_READERS_NAMES, "who else may read the session"),
	COMMAND_LINE_OPTION("lazy-conversion", 'l', NULL, "has no effect"),
	COMMAND_LINE_OPTION("verbose", 'V', "LEVEL", "show the sets and slots, whatever the level"),
	POPT_TABLEEND,
};

static const struct op_help_section help_sections[] = {
	{ "What to profile, other than COMMAND", .options = "pid system-wide cgroup" },
	{ "What to measure", .options = "events separate-thread separate-cpu" },
	{ "Call stacks and names", .options = "callgraph unwind stack-bytes vmlinux" },
	{ "Sessions", .options = "session-dir append share" },
	{ "Rotation", .options = "mux-interval counters pin verbose" },
	{ "Other options", .options = OP_HELP_REST },
	{ "Examples",
	  .text = "  operf -g ./app                    profile a command, with stacks\n"
		  "  operf -e cycles:u,faults -p 1234  two events of a running process\n" },
	{ NULL },
};

static const struct op_help help = { "operf [OPTION...] [COMMAND... | -p PID | -s | -G CGROUP]",
				     options, help_sections };

static bool take(struct command_line *line, int letter, const char *value, GError **error)
{
	struct operf *self = (struct operf *)line;

	switch (letter) {
	case 'p':
		return options_take_pid(self->target, value, error);
	case 's':
		target_choose(self->target, TARGET_SYSTEM);
		return true;
	case 'G':
		return command_line_set(line, "cgroup", value, error);
	case 'e':
		return command_line_set(line, "event", value, error);
	case 'k':
		return command_line_set(line, "vmlinux", value, error);
	case 'g':
		return command_line_set(line, "callgraph", FULL_CALLGRAPH, error);
	case 'U':
		return command_line_set(line, "unwind", value, error);
	case 'B':
		return command_line_set(line, "stack-bytes", value, error);
	case 'S':
		return command_line_set(line, "share", value, error);
	case 'd':
		return command_line_set(line, "session-dir", value, error);
	default:
		self->by_thread |= letter == 't';
		self->by_cpu |= letter == 'c';
		self->manner.appends |= letter == 'a';
		self->manner.shows_plan |= letter == 'V';
		return true;
	}
}

static bool complete(struct operf *self, GError **error)
{
	struct target *target = self->target;
	g_autofree char *separation =
		g_strconcat("library,kernel", self->by_thread ? ",thread" : "",
			    self->by_cpu ? ",cpu" : "", NULL);

	target->command = self->line.command;
	if (!target_is_given(target) && !self->line.settings.cgroup)
		return op_fail(
			error, OP_ERROR_INPUT,
			"nothing to profile; give a command, --pid, --cgroup or --system-wide");
	return target_complete(target, self->line.settings.cgroup, error) &&
	       command_line_set(&self->line, "separate", separation, error) &&
	       command_line_set(&self->line, "engine", "perf", error);
}

static int run(int argc, char **argv, GError **error)
{
	g_auto(owned_target) target = { 0 };
	struct operf self = {
		.line = { &help, take },
		.target = &target,
		.manner.announces = true,
	};

	if (!command_line_parse(&self.line, argc, argv, error))
		return EXIT_FAILURE;
	if (self.line.answered)
		return EXIT_SUCCESS;
	if (!complete(&self, error))
		return EXIT_FAILURE;
	return foreground_profile(&self.line.settings, &target, self.manner, error);
}

int main(int argc, char **argv)
{
	return program_main("operf", run, argc, argv);
}
