// SPDX-License-Identifier: GPL-2.0-or-later
/* opcontrol: records a profile, by itself or through the daemon. */
#include "opcontrol/cli/daemon_actions.h"
#include "opcontrol/cli/event_listing.h"
#include "opcontrol/cli/foreground.h"
#include "opcontrol/cli/listing.h"
#include "opcontrol/cli/program.h"
#include "opcontrol/cli/prune.h"
#include "opcontrol/engine/driver/oprofilefs.h"
#include "opcontrol/marks/socket.h"
#include "opcontrol/selftest/loops.h"
#include "opcontrol/selftest/self_test.h"
#include "opcontrol/settings/setup.h"

#include <stdlib.h>

static bool list_events(const struct settings *settings, GError **error)
{
	g_autoptr(op_catalogue) catalogue = op_catalogue_for_cpu(settings->cpu_id, error);

	if (!catalogue)
		return false;

	struct op_machine machine = op_catalogue_machine(catalogue);

	/* Scripts written for OProfile list the events to get /dev/oprofile mounted. */
	if (!settings->cpu_id)
		oprofilefs_load(NULL);
	event_listing_print(stdout, catalogue, &machine);
	return true;
}

static bool show_plan(const struct options *options, GError **error)
{
	g_auto(setup) planned = { 0 };

	if (!setup_init(&planned, &options->settings, &options->target, error))
		return false;
	plan_listing_print_notes(&planned);
	plan_listing_print(stdout, &planned.plan, planned.recording.job.interval_ns);
	return true;
}

static bool send_mark(enum op_mark_kind kind, const char *name, GError **error)
{
	bool taken;

	if (!mark_socket_send(kind, name, &taken, error))
		return false;
	if (!taken)
		program_say("nobody is recording marks, so '%s' is not marked", name);
	return true;
}

static bool act(const struct options *options, GError **error)
{
	switch (options->action) {
	case ACTION_NONE:
	case ACTION_HELP:
		options_print_help(stderr);
		return true;
	case ACTION_VERSION:
		puts("opcontrol: opmux " OP_VERSION);
		return true;
	case ACTION_LIST_EVENTS:
		return list_events(&options->settings, error);
	case ACTION_SELF_TEST:
		return self_test_run(stdout, error);
	case ACTION_PLAN:
		return show_plan(options, error);
	case ACTION_PRUNE:
		return prune_sessions(options->settings.session_dir, options->prune_list, error);
	case ACTION_MARK_BEGIN:
		return send_mark(OP_MARK_BEGIN, options->mark_name, error);
	case ACTION_MARK_END:
		return send_mark(OP_MARK_END, options->mark_name, error);
	default:
		return daemon_act(options, error);
	}
}

static int run(int argc, char **argv, GError **error)
{
	struct options options;
	bool parsed = options_parse(&options, argc, argv, error);
	int status = EXIT_FAILURE;

	if (parsed && options.action == ACTION_PROFILE)
		status = foreground_profile(&options.settings, &options.target,
					    (struct foreground_manner){ .runs = options.repeat },
					    error);
	else if (parsed && act(&options, error) && program_flush_output(error))
		status = EXIT_SUCCESS;
	target_clear(&options.target);
	return status;
}

int main(int argc, char **argv)
{
	if (argc == 3 && g_str_equal(argv[1], LOOP_OPTION))
		return loop_run(argv[2]);
	return program_main("opcontrol", run, argc, argv);
}
