// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/options.h"

#include "libop/base/help.h"
#include "libop/base/options.h"
#include "libop/base/util.h"
#include "libop/events/cpu_id.h"

#include <limits.h>
#include <string.h>

#define MAX_REPEAT 1000

/* What popt returns: an action, one of these, or OPTION_SETTING plus a place in setting_table. */
enum {
	OPTION_PID = NR_ACTIONS,
	OPTION_SYSTEM_WIDE,
	OPTION_REPEAT,
	OPTION_VERBOSE,
	OPTION_CPU_ID,
	OPTION_FORMAT,
	OPTION_SETTING,
};

#define FLAG(name, letter, value, help)                                                            \
	{                                                                                          \
		name, letter, POPT_ARG_NONE, NULL, value, help, NULL                               \
	}
#define INCLUDE(table)                                                                             \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, NULL, NULL                    \
	}

static const struct poptOption target_options[] = {
	{ "pid", 0, POPT_ARG_STRING, NULL, OPTION_PID, "a running process, until it ends or Ctrl-C",
	  "PID" },
	FLAG("system-wide", 0, OPTION_SYSTEM_WIDE, "everything, until COMMAND ends or Ctrl-C"),
	{ "repeat", 0, POPT_ARG_STRING, NULL, OPTION_REPEAT,
	  "record N runs of COMMAND, for opreport --diff", "N" },
	POPT_TABLEEND,
};

static const struct poptOption action_options[] = {
	FLAG("list-events", 'l', ACTION_LIST_EVENTS, "list this machine's events"),
	FLAG("plan", 0, ACTION_PLAN, "show the sets and slots; start nothing"),
	{ "cpu-id", 0, POPT_ARG_STRING, NULL, OPTION_CPU_ID,
	  "list or plan for another CPU, as perf names it", "ID" },
	FLAG("self-test", 0, ACTION_SELF_TEST, "check what can be trusted on this machine"),
	FLAG("init", 0, ACTION_INIT, "load the driver and mount /dev/oprofile"),
	FLAG("setup", 0, ACTION_SETUP, "store settings for the daemon"),
	FLAG("start-daemon", 0, ACTION_START_DAEMON, "start the daemon, with profiling off"),
	FLAG("start", 's', ACTION_START, "start the daemon if need be, and profiling"),
	FLAG("dump", 'd', ACTION_DUMP, "make all samples so far readable"),
	FLAG("stop", 't', ACTION_STOP, "stop profiling; the daemon stays"),
	FLAG("reset", 0, ACTION_RESET, "erase the current session"),
	{ "save", 0, POPT_ARG_STRING, NULL, ACTION_SAVE, "rename the current session", "NAME" },
	{ "prune", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, ACTION_PRUNE,
	  "remove the sessions older than previous, or those named", "LIST" },
	FLAG("shutdown", 'h', ACTION_SHUTDOWN, "stop profiling and end the daemon"),
	FLAG("deinit", 0, ACTION_DEINIT, "shut down, unmount and unload the driver"),
	{ "mark-begin", 0, POPT_ARG_STRING, NULL, ACTION_MARK_BEGIN, "begin a phase of all tasks",
	  "NAME" },
	{ "mark-end", 0, POPT_ARG_STRING, NULL, ACTION_MARK_END, "end that phase", "NAME" },
	FLAG("status", 0, ACTION_STATUS, "show the daemon's state and settings"),
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT,
	  "of --status; JSON adds the size and the losses", "text|json" },
	{ "verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OPTION_VERBOSE,
	  "with a start: log the settings and each dump", "LIST" },
	FLAG("help", '?', ACTION_HELP, "show this help"),
	FLAG("version", 'v', ACTION_VERSION, "show the version"),
	POPT_TABLEEND,
};

#define NO_XEN "is obsolete: Xen domains are not profiled; leave it out"
#define OLD_KERNEL "is obsolete: it was for Linux 2.4; "
#define ANDROID "belongs to Android's opcontrol; "

static const struct op_refusal refusals[] = {
	{ "--xen", NO_XEN },
	{ "--active-domains", NO_XEN },
	{ "--s390hwsampbufsize", "is obsolete: the System z sampler is not used; leave it out" },
	{ "--note-table-size", OLD_KERNEL "leave it out" },
	{ "--ctr*-*", OLD_KERNEL "use --event" },
	{ "--rtc-value", OLD_KERNEL "use --event=cpu-clock" },
	{ "--timer", ANDROID "use --event=cpu-clock" },
	{ "--quick", ANDROID "use --event=default" },
	{ "--verbose-log", ANDROID "use --verbose" },
	{ NULL },
};

struct parser {
	struct options *options;
	uint32_t actions;
	bool has_format;
};

static const struct op_help_section help_sections[] = {
	{ "What to profile, other than COMMAND and its children",
	  .options = "pid system-wide cgroup image" },
	{ "What to measure", .options = "event event-file preset metric repeat separate marks" },
	{ "Call stacks and names",
	  .options = "stacks callgraph unwind stack-bytes vmlinux no-vmlinux" },
	{ "What this machine can do", .options = "list-events plan cpu-id self-test" },
	{ "Sessions", .options = "session-dir max-size keep share save reset prune" },
	{ "The daemon",
	  .options =
		  "setup start-daemon start status format dump stop shutdown mark-begin mark-end verbose" },
	{ "Rotation and cost", .options = "overhead mux-interval counters pin engine" },
	{ "The driver", .options = "init deinit buffer-size buffer-watershed cpu-buffer-size" },
	{ "Other options", .options = OP_HELP_REST },
	{ "Examples",
	  .text = "  opcontrol -g -- ./app                      profile a command, with stacks\n"
		  "  opcontrol -e cycles:u,faults --pid=1234    two events of a running process\n"
		  "  opcontrol -g -e off-cpu -- ./app           what it waits for\n"
		  "  opcontrol --preset=os --start              profile the system until --stop\n" },
	{ NULL },
};

static const struct poptOption *all_options(void)
{
	static struct poptOption setting_options[MAX_SETTINGS + 1];
	static const struct poptOption groups[] = {
		INCLUDE(setting_options),
		INCLUDE(target_options),
		INCLUDE(action_options),
		POPT_TABLEEND,
	};

	for (unsigned int i = 0; i < nr_settings; i++) {
		const struct setting *setting = &setting_table[i];

		setting_options[i] = (struct poptOption){
			.longName = setting->option,
			.shortName = setting->letter,
			.argInfo = setting->argument ? POPT_ARG_STRING : POPT_ARG_NONE,
			.val = OPTION_SETTING + (int)i,
			.descrip = setting->help,
			.argDescrip = setting->argument,
		};
	}
	return groups;
}

void options_print_help(FILE *out)
{
	op_help_print(out, &(struct op_help){ "opcontrol [SETTING...] [ACTION | -- COMMAND...]",
					      all_options(), help_sections });
}

static const char *action_name(enum action action)
{
	const struct poptOption *option = action_options;

	while (option->longName && option->val != (int)action)
		option++;
	return option->longName;
}

bool options_take_pid(struct target *target, const char *text, GError **error)
{
	guint64 pid;

	if (!g_ascii_string_to_unsigned(text, 10, 1, INT_MAX, &pid, NULL))
		return op_fail(error, OP_ERROR_INPUT, "bad --pid '%s'; give one process id", text);
	if (target->ids)
		return op_fail(error, OP_ERROR_INPUT, "--pid is given twice; give one process id");
	target_add(target, TARGET_PROCESSES, (pid_t)pid);
	return true;
}

/* OProfile's topics are parts of its own daemon, so all of them mean the same here. */
static bool take_verbose(struct options *self, const char *list, GError **error)
{
	static const char *const known[] = { "",       "all",  "sfile", "arcs", "samples",
					     "module", "misc", "ext",	NULL };
	g_autofree char *lower = g_ascii_strdown(list ?: "", -1);
	g_auto(GStrv) topics = g_strsplit(lower, ",", -1);

	for (char **topic = topics; *topic; topic++)
		if (!g_strv_contains(known, g_strstrip(*topic)))
			return op_fail(
				error, OP_ERROR_INPUT,
				"bad --verbose '%s'; give a comma list of all, sfile, arcs, samples, module, misc and ext",
				*topic);
	self->verbose = true;
	return true;
}

static bool take_format(struct parser *parser, const char *name, GError **error)
{
	parser->has_format = true;
	parser->options->json = g_str_equal(name, "json");
	return parser->options->json || g_str_equal(name, "text") ||
	       op_fail(error, OP_ERROR_INPUT, "bad --format '%s'; give text or json", name);
}

static bool take_repeat(struct options *self, const char *text, GError **error)
{
	guint64 runs;

	if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_REPEAT, &runs, NULL))
		return op_fail(error, OP_ERROR_INPUT, "bad --repeat '%s'; give 1 to %d runs", text,
			       MAX_REPEAT);
	self->repeat = runs;
	return true;
}

static bool take_mark(struct options *self, const char *name, GError **error)
{
	if (self->mark_name)
		return op_fail(error, OP_ERROR_INPUT, "two marks are given; give one in each call");
	self->mark_name = g_intern_string(name);
	return true;
}

static bool take_option(void *context, int option, const char *value, GError **error)
{
	struct parser *parser = context;
	struct options *self = parser->options;

	if (option >= OPTION_SETTING) {
		const struct setting *setting = &setting_table[option - OPTION_SETTING];

		return settings_set(&self->settings, setting, value ? value : setting->implied,
				    error);
	}
	if (option == OPTION_PID)
		return options_take_pid(&self->target, value, error);
	if (option == OPTION_REPEAT)
		return take_repeat(self, value, error);
	if (option == OPTION_CPU_ID)
		return (self->settings.cpu_id = op_cpu_id_parse(value, error));
	if (option == OPTION_FORMAT)
		return take_format(parser, value, error);
	if (option == OPTION_VERBOSE)
		return take_verbose(self, value, error);
	if (option == ACTION_PRUNE && parser->actions & OP_BIT(option))
		return op_fail(error, OP_ERROR_INPUT,
			       "--prune is given twice; give one comma list");
	if (option == ACTION_PRUNE)
		self->prune_list = g_intern_string(value);
	if (option == OPTION_SYSTEM_WIDE)
		target_choose(&self->target, TARGET_SYSTEM);
	else
		parser->actions |= OP_BIT(option);
	if (option == ACTION_SAVE)
		self->save_name = g_intern_string(value);
	if (option == ACTION_MARK_BEGIN || option == ACTION_MARK_END)
		return take_mark(self, value, error);
	return true;
}

bool target_complete(struct target *target, const char *cgroup, GError **error)
{
	if (target->is_mixed || (target->ids && target->command))
		return op_fail(error, OP_ERROR_INPUT,
			       "--pid goes with neither a command nor --system-wide; choose one");
	if (cgroup && target->kind != TARGET_COMMAND)
		return op_fail(error, OP_ERROR_INPUT,
			       "--cgroup goes with neither --pid nor --system-wide; choose one");
	return !cgroup || target_choose_cgroup(target, cgroup, error);
}

static bool check_target(struct options *self, GError **error)
{
	struct target *target = &self->target;
	bool is_for_daemon = self->action != ACTION_PROFILE && self->action != ACTION_PLAN;

	if (target->command && !target->command[0])
		return op_fail(error, OP_ERROR_INPUT, "nothing follows --; give a command to run");
	if (!target_complete(target, is_for_daemon ? NULL : self->settings.cgroup, error))
		return false;
	if (target_is_given(target) && is_for_daemon)
		return op_fail(error, OP_ERROR_INPUT,
			       "--%s takes no command, --pid or --system-wide; leave one out",
			       action_name(self->action));
	return true;
}

static bool check_settings(const struct options *self, GError **error)
{
	if (self->settings.cpu_id && self->action != ACTION_PLAN &&
	    self->action != ACTION_LIST_EVENTS)
		return op_fail(
			error, OP_ERROR_INPUT,
			"--cpu-id is for a CPU that is not here, so it records nothing; add --plan or --list-events");
	if (self->action == ACTION_SETUP && !self->settings.given)
		return op_fail(error, OP_ERROR_INPUT,
			       "--setup has nothing to store; add a setting such as --event");
	if ((self->action == ACTION_INIT || self->action > ACTION_START) &&
	    settings_has_more_than_directory(&self->settings))
		return op_fail(error, OP_ERROR_INPUT,
			       "--%s takes no setting but --session-dir; store settings in a call "
			       "of their own",
			       action_name(self->action));
	return true;
}

static bool choose_action(struct options *self, uint32_t actions, GError **error)
{
	const uint32_t starts = OP_BIT(ACTION_START) | OP_BIT(ACTION_START_DAEMON);

	if (actions & starts)
		actions &= ~OP_BIT(ACTION_SETUP);
	if (actions)
		self->action = __builtin_ctz(actions);
	else if (target_is_given(&self->target) || self->settings.cgroup)
		self->action = ACTION_PROFILE;
	else if (self->settings.given || self->settings.cpu_id)
		self->action = ACTION_SETUP;

	if (self->repeat && !self->target.command)
		return op_fail(error, OP_ERROR_INPUT,
			       "--repeat needs a command to run; add -- COMMAND");
	if (self->verbose && !(actions & starts) && (!self->action || self->action > ACTION_STATUS))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--verbose is for the daemon's log; give it with --start or --start-daemon");
	/* Help, version and status override whatever else is asked for. */
	if (self->action <= ACTION_STATUS)
		return true;
	actions &= ~OP_BIT(self->action);
	if (actions)
		return op_fail(error, OP_ERROR_INPUT,
			       "--%s and --%s are both actions; give one in each call",
			       action_name(self->action), action_name(__builtin_ctz(actions)));
	return check_target(self, error) && check_settings(self, error);
}

bool options_parse(struct options *self, int argc, char **argv, GError **error)
{
	struct parser parser = { .options = self };
	struct op_option_walk walk = { "opcontrol",
				       take_option,
				       &parser,
				       .no_option_as_value = true,
				       .refusals = refusals,
				       .options = all_options() };
	g_auto(poptContext) popt = NULL;
	int ours = 1;

	*self = (struct options){ 0 };
	while (ours < argc && strcmp(argv[ours], "--") != 0)
		ours++;
	if (ours < argc)
		self->target.command = &argv[ours + 1];

	/* popt takes an empty optional value for none, and --prune="$unset" must not mean all. */
	for (int i = 1; i < ours; i++) {
		if (g_str_equal(argv[i], "--prune="))
			return op_fail(error, OP_ERROR_INPUT,
				       "--prune= names no session; see opreport --sessions");
		/* An --event-file before it is checked against that CPU too. */
		if (g_str_has_prefix(argv[i], "--cpu-id="))
			self->settings.cpu_id = op_cpu_id_parse(strchr(argv[i], '=') + 1, NULL);
	}
	popt = poptGetContext(NULL, ours, (const char **)argv, walk.options, POPT_CONTEXT_NO_EXEC);
	if (!op_walk_options(popt, &walk, error))
		return false;
	if (poptPeekArg(popt))
		return op_fail(error, OP_ERROR_INPUT,
			       "unexpected argument '%s'; put -- before a command to profile",
			       poptPeekArg(popt));
	if (parser.has_format && !(parser.actions & OP_BIT(ACTION_STATUS)))
		return op_fail(error, OP_ERROR_INPUT,
			       "--format is for --status; add that, or give it to opreport");
	return choose_action(self, parser.actions, error);
}
