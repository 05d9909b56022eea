// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/cli/foreground.h"

#include "libop/store/session_history.h"
#include "opcontrol/cli/lifetime.h"
#include "opcontrol/cli/listing.h"
#include "opcontrol/cli/program.h"
#include "opcontrol/cli/prune.h"
#include "opcontrol/host/session_lock.h"
#include "opcontrol/settings/setup.h"
#include "opreport/text/summary.h"

#include <stdlib.h>

typedef struct foreground {
	struct target *target;
	struct foreground_manner manner;
	struct setup setup;
	struct locked_dir locked;
	struct lifetime lifetime;
	recorder *recorder;
	char *title;
	int session_fd;
	unsigned int run; /* from 1 */
} foreground;

static void foreground_clear(struct foreground *self)
{
	lifetime_clear(&self->lifetime);
	g_clear_pointer(&self->recorder, recorder_free);
	op_close(&self->session_fd);
	locked_dir_close(&self->locked);
	setup_clear(&self->setup);
	g_free(self->title);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(foreground, foreground_clear)

static char *title_of(const struct target *target)
{
	if (target->kind == TARGET_PROCESSES)
		return op_read_text("/proc/%d/comm", target_id(target, 0));
	return target->command ? g_strjoinv(" ", target->command) : NULL;
}

/* Everything that can be refused, done before any earlier session is touched. */
static bool prepare(struct foreground *self, const struct settings *settings, GError **error)
{
	struct recording *recording = &self->setup.recording;

	if (!setup_init(&self->setup, settings, self->target, error))
		return false;
	self->lifetime.launch.environment = marking_environment(&recording->marking);
	if (!lifetime_follow(&self->lifetime, self->target, error) ||
	    !locked_dir_create(&self->locked, settings->session_dir ?: OP_COMMAND_DIR,
			       settings_readers(settings, target_is_cpus(self->target)), error))
		return false;

	recording->info.command = self->title = title_of(self->target);
	self->recorder = recorder_new(recording, error);
	return self->recorder && lifetime_load(&self->lifetime, &self->setup.plan, error);
}

static bool start(struct foreground *self, GError **error)
{
	if (self->run == 1 && !self->manner.appends && !op_history_retire(&self->locked.dir, error))
		return false;
	self->session_fd = op_session_create(&self->locked.dir, OP_CURRENT_SESSION, error);
	if (self->session_fd < 0 || !recorder_start(self->recorder, self->session_fd, error))
		return false;
	if (self->run == 1)
		plan_listing_print_notes(&self->setup);
	if (!self->target->command)
		plan_listing_print_adapter_advice(&self->setup);
	if (self->manner.shows_plan)
		plan_listing_print(stderr, &self->setup.plan,
				   self->setup.recording.job.interval_ns);
	if (self->manner.announces)
		program_say("Profiler started");
	launch_release(&self->lifetime.launch);
	return true;
}

/* The command runs on without our counters. */
static void let_finish(struct foreground *self, const char *why)
{
	g_clear_pointer(&self->recorder, recorder_free);
	lifetime_let_finish(&self->lifetime, why);
}

static bool collect_until_end(struct foreground *self, GError **error)
{
	g_autoptr(GError) failure = NULL;
	struct status_line line;
	bool ok = true;

	status_line_init(&line);
	while (ok && !lifetime_wait(&self->lifetime, FEED_TICK_MS)) {
		ok = recorder_collect(self->recorder, &failure) &&
		     recorder_has_room(self->recorder, &failure);
		status_line_update(&line, recorder_progress(self->recorder));
	}
	status_line_erase(&line);
	if (!ok && !g_error_matches(failure, OP_ERROR, OP_ERROR_FULL)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	if (!recorder_stop(self->recorder, error))
		return false;
	if (failure)
		let_finish(self, "there is no room to record more");
	return true;
}

static bool goes_on(struct foreground *self)
{
	const char *obstacle = NULL;

	if (self->manner.runs <= 1)
		return false;
	if (lifetime_was_interrupted(&self->lifetime))
		obstacle = "was interrupted";
	else if (self->lifetime.launch.status)
		obstacle = "failed";
	else if (!self->recorder)
		obstacle = "found no room";
	if (obstacle)
		program_say("run %u of %u %s; it is kept, as the session's last", self->run,
			    self->manner.runs, obstacle);
	return !obstacle && self->run < self->manner.runs;
}

/* *@run becomes the number of the next, or 0 after the last. */
static int record_run(const struct settings *settings, struct target *target,
		      struct foreground_manner manner, unsigned int *run, GError **error)
{
	g_auto(foreground) self = {
		.target = target,
		.locked = LOCKED_DIR_INIT,
		.manner = manner,
		.session_fd = -1,
		.run = *run,
	};

	lifetime_init(&self.lifetime);

	bool ok = prepare(&self, settings, error) && start(&self, error);

	if (ok && !collect_until_end(&self, error)) {
		let_finish(&self, "recording has failed");
		ok = false;
	}
	*run = ok && goes_on(&self) ? *run + 1 : 0;
	if (*run)
		return EXIT_SUCCESS;
	if (ok && manner.announces)
		fputs("\nProfiling done.\n", stderr);
	ok = ok && summary_print_session(stderr, self.locked.dir.path, OP_CURRENT_SESSION, error);
	if (ok)
		prune_suggest(&self.locked.dir);
	return lifetime_status(&self.lifetime, ok);
}

int foreground_profile(const struct settings *settings, struct target *target,
		       struct foreground_manner manner, GError **error)
{
	int status = EXIT_SUCCESS;

	for (unsigned int run = 1; run;)
		status = record_run(settings, target, manner, &run, error);
	return status;
}
