// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/daemon_actions.h"

#include "opcontrol/cli/listing.h"
#include "opcontrol/cli/program.h"
#include "opcontrol/daemon/client.h"
#include "opcontrol/daemon/daemon.h"
#include "opcontrol/daemon/state.h"
#include "opcontrol/daemon/status.h"
#include "opcontrol/engine/driver/oprofilefs.h"
#include "opcontrol/host/session_lock.h"
#include "opcontrol/host/watch_target.h"

#include <errno.h>
#include <unistd.h>

struct call {
	const struct options *options;
	struct daemon_state *state;
	struct daemon_client *client; /* for --session-dir, or else the stored directory */
	struct daemon_reply reply;
};

static bool ask(struct call *call, enum request_kind kind, GError **error)
{
	return daemon_client_ask(call->client, kind, call->options->save_name, &call->reply, error);
}

static const char *canonical_events(const struct op_event *events, unsigned int length)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned int i = 0; i < length; i++) {
		g_autofree char *spec = op_event_spell(&events[i], OP_SPELL_SPEC);

		g_string_append_printf(list, "%s%s", i ? "," : "", spec);
	}
	return g_intern_string(list->str);
}

/* The stored settings with this call's changes. */
static bool gather_settings(const struct call *call, struct settings *settings, GError **error)
{
	if (call->state->damage)
		return op_fail(error, OP_ERROR_INPUT, "%s", call->state->damage->message);
	*settings = call->state->next.settings;
	settings_merge(settings, &call->options->settings);
	return true;
}

static bool try_plan(const struct call *call, const struct settings *settings,
		     struct setup *planned, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (setup_init(planned, settings, NULL, &failure))
		return true;
	/* The counters that the live daemon holds will be free for the next one. */
	if (call->state->daemon && g_error_matches(failure, OP_ERROR, OP_ERROR_BUSY))
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

static bool changes_events(const struct settings *changes)
{
	return changes->events || changes->presets || changes->pins || changes->metrics;
}

/* Also spells the events of @settings as they are to be stored. */
static bool plan_events(const struct call *call, struct settings *settings, struct setup *planned,
			GError **error)
{
	if (!settings_check_vmlinux(settings, error))
		return false;
	if (!try_plan(call, settings, planned, error) ||
	    !watch_refuse_names(&planned->asked.events, "the daemon follows no one program",
				error)) {
		if (settings->events && !changes_events(&call->options->settings))
			g_prefix_error(error, "in the stored events: ");
		return false;
	}
	if (event_choice_uses_default_event(settings) && !settings->presets)
		settings->events = NULL;
	else if (settings->events)
		settings->events =
			canonical_events(planned->asked.events.at, planned->asked.nr_listed);
	settings->presets = planned->asked.presets;
	return true;
}

/* It is stored all the same: a service may be set up before it first runs. */
static void warn_of_missing_cgroup(const struct settings *changes)
{
	g_auto(owned_target) target = { 0 };
	g_autoptr(GError) problem = NULL;

	if (changes->cgroup && !target_choose_cgroup(&target, changes->cgroup, &problem))
		program_say("stored, but the daemon could not start now: %s", problem->message);
}

static bool store_changes(struct call *call, GError **error)
{
	g_auto(setup) planned = { 0 };
	struct settings settings;

	if (!call->options->settings.given)
		return true;
	if (!gather_settings(call, &settings, error) || !setup_check_buffers(&settings, error) ||
	    !settings_check_vmlinux(&call->options->settings, error))
		return false;
	if (changes_events(&call->options->settings) &&
	    !plan_events(call, &settings, &planned, error))
		return false;
	if (call->state->daemon && settings_equal(&settings, &call->state->next.settings))
		return true;
	if (!daemon_state_store(call->state, &settings, error))
		return false;
	warn_of_missing_cgroup(&call->options->settings);
	if (call->state->daemon)
		puts("The running daemon keeps its settings.\n"
		     "The new ones are stored, and take effect after opcontrol --shutdown.");
	return true;
}

static bool enable(struct call *call, GError **error)
{
	return call->options->action != ACTION_START || ask(call, REQUEST_START, error);
}

static void announce_daemon(const struct settings *settings, const struct setup *planned)
{
	g_autofree char *dir = op_printable(settings->session_dir);

	plan_listing_print_notes(planned);
	plan_listing_print_adapter_advice(planned);
	if (event_choice_uses_default_event(settings))
		printf("Using default event: %s\n", canonical_events(planned->plan.events.at, 1));
	printf("Using log file %s/samples/" DAEMON_LOG_NAME "\nDaemon started.\n", dir);
}

static bool start_new_daemon(struct call *call, GError **error)
{
	g_auto(setup) planned = { 0 };
	struct settings settings;

	if (!gather_settings(call, &settings, error) ||
	    !plan_events(call, &settings, &planned, error) ||
	    !daemon_spawn(&settings, &planned, call->options->verbose, call->state, error) ||
	    !daemon_client_open(call->client, settings.session_dir, error))
		return false;
	if (!enable(call, error) || !daemon_state_store(call->state, &settings, error)) {
		daemon_client_shut_down(call->client, &call->reply, NULL);
		return false;
	}
	announce_daemon(&settings, &planned);
	return true;
}

static bool start(struct call *call, GError **error)
{
	const struct daemon_state *state = call->state;
	bool ok;

	if (state->daemon && state->daemon != call->client->pid)
		return op_fail(error, OP_ERROR_BUSY,
			       "a daemon (pid %d) is already running in %s; end it first with "
			       "opcontrol --shutdown",
			       state->daemon, state->session_dir);
	if (!state->daemon && call->client->found)
		return op_fail(error, OP_ERROR_BUSY,
			       "a daemon (pid %d) with other stored settings is already running in "
			       "%s; shut it down, or choose another --session-dir",
			       call->client->pid, call->client->path);
	if (state->daemon)
		ok = store_changes(call, error) && enable(call, error);
	else
		ok = start_new_daemon(call, error);
	if (ok && call->options->action == ACTION_START)
		puts("Profiler running.");
	return ok;
}

static bool show_status(struct call *call, GError **error)
{
	struct settings settings = call->state->next.settings;
	g_autofree char *lines = NULL;

	if (!call->client->found) {
		settings.session_dir = call->client->path;
		lines = daemon_status_describe(&settings, NULL);
		printf("Daemon not running\n%s", lines);
		return true;
	}
	if (!ask(call, REQUEST_STATUS, error))
		return false;
	printf("Daemon %s: pid %d\n%s", call->reply.was_running ? "running" : "paused",
	       call->client->pid, call->reply.text);
	if (call->state->has_pending)
		puts("Other settings are stored for the next daemon.");
	return true;
}

/* Of the current session: 0 if there is none, and null if we may not read it. */
static json_t *session_size(const char *path)
{
	g_autoptr(GError) failure = NULL;
	struct op_session_dir dir;
	op_autoclose int fd = op_session_dir_open(&dir, path, &failure)
				      ? op_session_open(&dir, OP_CURRENT_SESSION, &failure)
				      : -1;

	op_session_dir_close(&dir);
	if (fd >= 0)
		return json_integer((json_int_t)op_session_size(fd));
	return failure->code == OP_ERROR_INPUT ? json_integer(0) : json_null();
}

/* The members that a daemon knows best: settings, run and error. */
static json_t *ask_for_json(struct call *call, GError **error)
{
	struct settings stored = call->state->next.settings;
	json_t *answer;

	stored.session_dir = call->client->path;
	if (!call->client->found)
		return json_pack("{sosnso}", "settings", daemon_status_settings(&stored, NULL),
				 "run", "error",
				 daemon_status_text(call->state->damage
							    ? call->state->damage->message
							    : NULL));
	if (!ask(call, REQUEST_STATUS_JSON, error))
		return NULL;
	answer = json_loads(call->reply.text, 0, NULL);
	if (!answer)
		g_set_error(error, OP_ERROR, OP_ERROR_SYSTEM,
			    "the daemon's status is not JSON; restart the daemon");
	return answer;
}

static bool show_status_in_json(struct call *call, GError **error)
{
	const struct daemon_client *client = call->client;
	json_auto_t *answer = ask_for_json(call, error);

	if (!answer)
		return false;

	const char *state = call->reply.was_running ? "running" : "paused";
	json_auto_t *status =
		json_pack("{sssososb}", "state", client->found ? state : "stopped", "pid",
			  client->pid ? json_integer(client->pid) : json_null(), "session_bytes",
			  session_size(client->path), "settings_pending", call->state->has_pending);

	json_object_update_missing(status, answer);
	json_dumpf(status, stdout, JSON_INDENT(2));
	putchar('\n');
	return true;
}

static bool dump(struct call *call, GError **error)
{
	if (call->client->found)
		return ask(call, REQUEST_DUMP, error);
	return op_fail(error, OP_ERROR_INPUT,
		       "no daemon is running in %s; start one with opcontrol --start",
		       call->client->path);
}

static bool stop(struct call *call, bool shut_down, GError **error)
{
	if (!call->client->found) {
		if (call->options->action != ACTION_DEINIT)
			fputs("Daemon not running\n", stderr);
		return true;
	}
	if (shut_down ? !daemon_client_shut_down(call->client, &call->reply, error)
		      : !ask(call, REQUEST_STOP, error))
		return false;
	if (*call->reply.text)
		program_say("%s", call->reply.text);
	if (call->reply.was_running)
		puts("Stopping profiling.");
	if (shut_down)
		puts("Killing daemon.");
	return true;
}

/* --save if there is a name, else --reset. */
static bool replace_session(struct call *call, GError **error)
{
	g_autofree char *samples = g_build_filename(call->client->path, "samples", NULL);
	g_auto(locked_dir) locked = LOCKED_DIR_INIT;
	const char *name = call->options->save_name;

	if (call->client->found) {
		if (!ask(call, name ? REQUEST_SAVE : REQUEST_RESET, error))
			return false;
		puts("Signalling daemon... done");
		return true;
	}
	if (access(samples, F_OK) < 0 && errno == ENOENT)
		return true;
	if (!locked_dir_open(&locked, call->client->path, error))
		return false;
	return name ? op_session_save(&locked.dir, name, error)
		    : op_session_reset(&locked.dir, error);
}

static void mention_original_samples(const struct call *call)
{
	g_autofree char *current =
		g_build_filename(call->client->path, "samples", OP_CURRENT_SESSION, NULL);
	g_autofree char *user = g_build_filename(current, "{root}", NULL);
	g_autofree char *kernel = g_build_filename(current, "{kern}", NULL);
	g_autofree char *shown = op_printable(current);

	if (access(user, F_OK) == 0 || access(kernel, F_OK) == 0)
		fprintf(stderr,
			"opcontrol: the samples of the original OProfile in %s are left as they are\n",
			shown);
}

static bool init(const struct call *call, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (call->state->next.settings.engine == ENGINE_DRIVER)
		return oprofilefs_load(error);
	if (!oprofilefs_load(&failure)) {
		g_autofree char *reason = op_printable(failure->message);

		printf("The perf engine will be used: %s.\n", reason);
	}
	return true;
}

bool daemon_act(const struct options *options, GError **error)
{
	g_auto(daemon_state) state = DAEMON_STATE_INIT;
	g_auto(daemon_client) client = DAEMON_CLIENT_INIT;
	struct call call = { .options = options, .state = &state, .client = &client };
	enum action action = options->action;
	bool starts = action == ACTION_START || action == ACTION_START_DAEMON;

	if (!daemon_state_open(&state, starts || action == ACTION_SETUP, error))
		return false;
	if (action == ACTION_SETUP)
		return store_changes(&call, error);
	if (!daemon_client_open(&client, options->settings.session_dir ?: state.session_dir, error))
		return false;

	switch (action) {
	case ACTION_START:
	case ACTION_START_DAEMON:
		return start(&call, error);
	case ACTION_STATUS:
		return options->json ? show_status_in_json(&call, error)
				     : show_status(&call, error);
	case ACTION_DUMP:
		return dump(&call, error);
	case ACTION_RESET:
	case ACTION_SAVE:
		if (!replace_session(&call, error))
			return false;
		mention_original_samples(&call);
		return true;
	case ACTION_STOP:
	case ACTION_SHUTDOWN:
		return stop(&call, action == ACTION_SHUTDOWN, error);
	case ACTION_DEINIT:
		return stop(&call, true, error) && oprofilefs_unload(error);
	default:
		return init(&call, error);
	}
}
