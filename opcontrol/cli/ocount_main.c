// SPDX-License-Identifier: GPL-2.0-or-later
/* ocount: counts events without sampling, and prints the totals. */
#include "libop/store/session_output.h"
#include "opcontrol/cli/lifetime.h"
#include "opcontrol/cli/listing.h"
#include "opcontrol/cli/ocount_options.h"
#include "opcontrol/cli/ocount_report.h"
#include "opcontrol/cli/program.h"
#include "opcontrol/settings/setup.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct ocount {
	struct ocount_options options;
	struct setup setup;
	struct lifetime lifetime;
	counter *counter;
	char *title;
	FILE *out;
} ocount;

static void ocount_clear(struct ocount *self)
{
	lifetime_clear(&self->lifetime);
	g_clear_pointer(&self->counter, counter_free);
	if (self->out && self->out != stdout)
		fclose(self->out);
	setup_clear(&self->setup);
	ocount_options_clear(&self->options);
	g_free(self->title);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ocount, ocount_clear)

static bool fail_to_write(const struct ocount *self, GError **error)
{
	return op_fail_errno(error, "cannot write to %s",
			     self->options.output_file ?: "standard output");
}

static bool open_output(struct ocount *self, GError **error)
{
	const char *path = self->options.output_file;
	int fd = path ? op_output_open(path, O_APPEND, OP_READERS_OWNER, error) : STDOUT_FILENO;

	if (fd < 0)
		return false;
	self->out = path ? fdopen(fd, "a") : stdout;
	if (self->out)
		return true;
	op_close(&fd);
	return fail_to_write(self, error);
}

/* Everything that can be refused, done before the output file is emptied. */
static bool prepare(struct ocount *self, GError **error)
{
	struct ocount_options *options = &self->options;
	struct engine_job *job = &self->setup.recording.job;

	options->line.settings.counts_only = true;
	if (!setup_init(&self->setup, &options->line.settings, &options->target, error))
		return false;
	if (!open_output(self, error) || !lifetime_follow(&self->lifetime, &options->target, error))
		return false;
	self->title = target_describe(&options->target);
	job->engine = ENGINE_PERF;
	job->counts_only = true;
	job->split = options->by_cpu	  ? SPLIT_BY_CPU
		     : options->by_thread ? SPLIT_BY_THREAD
					  : SPLIT_NONE;
	self->counter = counter_new(job, error);
	return self->counter && lifetime_load(&self->lifetime, &self->setup.plan, error);
}

static bool start(struct ocount *self, GError **error)
{
	const struct op_plan *plan = &self->setup.plan;

	plan_listing_print_notes(&self->setup);
	for (unsigned int i = 0; i < plan->notes->len; i++)
		program_say("%s", (const char *)plan->notes->pdata[i]);
	for (unsigned int i = 0; i < plan->events.length; i++)
		if (plan->events.at[i].unit)
			program_say("%s is in %s", plan->events.at[i].name,
				    plan->events.at[i].unit);
	if (self->options.by_thread && self->options.target.kind == TARGET_PROCESSES)
		program_say(
			"threads that start from now on are not counted; for a total with them, leave out --separate-thread");
	if (self->options.verbose)
		plan_listing_print(stderr, plan, self->setup.recording.job.interval_ns);
	if (!counter_start(self->counter, error))
		return false;
	/* A pipe or a terminal cannot be emptied, and need not be. */
	if (self->out != stdout && ftruncate(fileno(self->out), 0) != 0 && errno != EINVAL)
		return fail_to_write(self, error);
	launch_release(&self->lifetime.launch);
	return true;
}

static bool report(struct ocount *self, GError **error)
{
	const struct ocount_options *options = &self->options;
	g_auto(counts) taken = counter_take(self->counter);
	const struct count_layout layout = {
		.title = self->title,
		.events = &self->setup.asked.events,
		.group_word = options->by_cpu	   ? "CPU"
			      : options->by_thread ? "thread"
						   : NULL,
		.brief = options->brief,
		.timestamped = options->period_ns,
	};

	counts_print(self->out, &taken, &layout);
	return (fflush(self->out) == 0 && !ferror(self->out)) || fail_to_write(self, error);
}

/* Returns false if the run ends first. */
static bool count_until(struct ocount *self, uint64_t deadline)
{
	for (uint64_t now = op_now(); now < deadline; now = op_now()) {
		uint64_t left_ms = (deadline - now - 1) / OP_NS_PER_MS + 1;

		if (lifetime_wait(&self->lifetime, (int)MIN(left_ms, FEED_TICK_MS)))
			return false;
		counter_collect(self->counter);
	}
	return true;
}

static bool count(struct ocount *self, GError **error)
{
	uint64_t period_ns = self->options.period_ns, start_ns = op_now();

	for (uint64_t reports = 1;; reports++) {
		/* After a hold-up, the periods that were missed make one long report. */
		uint64_t now = op_now(),
			 deadline = period_ns ? now + period_ns - (now - start_ns) % period_ns
					      : UINT64_MAX;

		if (!count_until(self, deadline) || reports == self->options.nr_periods)
			break;
		if (!report(self, error))
			return false;
	}
	counter_stop(self->counter);
	return report(self, error);
}

static int run(int argc, char **argv, GError **error)
{
	g_auto(ocount) self = { 0 };

	lifetime_init(&self.lifetime);
	if (!ocount_options_parse(&self.options, argc, argv, error))
		return EXIT_FAILURE;
	if (self.options.line.answered)
		return EXIT_SUCCESS;
	if (!prepare(&self, error) || !start(&self, error))
		return lifetime_status(&self.lifetime, false);

	bool ok = count(&self, error);

	g_clear_pointer(&self.counter, counter_free);
	lifetime_let_finish(&self.lifetime,
			    ok ? "that was the last report" : "counting has failed");
	return lifetime_status(&self.lifetime, ok);
}

int main(int argc, char **argv)
{
	return program_main("ocount", run, argc, argv);
}
