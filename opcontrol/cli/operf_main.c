// SPDX-License-Identifier: GPL-2.0-or-later
/* operf: opcontrol's command forms, with the options of later versions of OProfile. */
#include "opcontrol/cli/command_line.h"
#include "opcontrol/cli/foreground.h"
#include "opcontrol/cli/program.h"

#include <stdlib.h>

/* The kernel's own limit, unless perf_event_max_stack was changed, less the sampled frame. */
#define CALLGRAPH_DEPTH "126"

struct operf {
	struct front front;
	struct target *target;
	struct foreground_manner manner;
	bool by_thread, by_cpu;
};

static const struct poptOption options[] = {
	FRONT_OPTION("pid", 'p', "PID", "profile a running process, until it ends or Ctrl-C"),
	FRONT_OPTION("system-wide", 's', NULL, "profile everything, until Ctrl-C"),
	FRONT_OPTION("events", 'e', "SPEC,...",
		     "NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]; up to 32"),
	FRONT_OPTION("vmlinux", 'k', "FILE", "take the kernel's names from FILE"),
	FRONT_OPTION("callgraph", 'g', NULL, "record call stacks"),
	FRONT_OPTION("separate-thread", 't', NULL, "report each thread by itself"),
	FRONT_OPTION("separate-cpu", 'c', NULL, "report each CPU by itself"),
	FRONT_OPTION("session-dir", 'd', "DIR", "keep the samples in DIR (./oprofile_data)"),
	FRONT_OPTION("append", 'a', NULL, "add to the current session"),
	FRONT_OPTION("lazy-conversion", 'l', NULL, "has no effect"),
	FRONT_OPTION("verbose", 'V', "LEVEL", "show the sets and slots, whatever the level"),
	POPT_TABLEEND,
};

static bool take(struct front *front, int letter, const char *value, GError **error)
{
	struct operf *self = (struct operf *)front;

	switch (letter) {
	case 'p':
		return options_take_pid(self->target, value, error);
	case 's':
		target_choose(self->target, TARGET_SYSTEM);
		return true;
	case 'e':
		return front_set(front, "event", value, error);
	case 'k':
		return front_set(front, "vmlinux", value, error);
	case 'g':
		return front_set(front, "callgraph", CALLGRAPH_DEPTH, error);
	case 'd':
		return front_set(front, "session-dir", value, error);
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

	target->command = self->front.command;
	if (!target_is_given(target))
		return op_fail(error, OP_ERROR_INPUT,
			       "nothing to profile; give a command, --pid or --system-wide");
	return target_check(target, error) &&
	       front_set(&self->front, "separate", separation, error) &&
	       front_set(&self->front, "engine", "perf", error);
}

static int run(int argc, char **argv, GError **error)
{
	g_auto(owned_target) target = { 0 };
	struct operf self = {
		.front = { options, "[OPTION...] [COMMAND... | --pid=PID | --system-wide]", take },
		.target = &target,
		.manner.announces = true,
	};

	if (!front_parse(&self.front, argc, argv, error))
		return EXIT_FAILURE;
	if (self.front.answered)
		return EXIT_SUCCESS;
	if (!complete(&self, error))
		return EXIT_FAILURE;
	return foreground_profile(&self.front.settings, &target, self.manner, error);
}

int main(int argc, char **argv)
{
	return program_main("operf", run, argc, argv);
}
