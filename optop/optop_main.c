// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * optop: a live view of a session that is being recorded (source.h). Each frame.h is a report on
 * its last few seconds, which sheet.h puts into words. Those are printed, or else go to the screen
 * (viewer.h, draw.h).
 */
#include "libop/base/time_text.h"
#include "opcontrol/cli/program.h"
#include "opcontrol/host/signals.h"
#include "optop/draw.h"
#include "optop/options.h"
#include "optop/screen.h"
#include "optop/sheet.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum wake {
	WAKE_END,
	WAKE_NEWS,
	WAKE_OTHER, /* by keys, or a change of size */
};

struct top {
	const struct top_options *options;
	struct source *source;
	struct viewer *viewer;
	int signal_fd;
};

static enum wake await(const struct top *self)
{
	struct pollfd fds[] = {
		{ .fd = self->signal_fd, .events = POLLIN },
		{ .fd = self->options->batch ? -1 : STDIN_FILENO, .events = POLLIN },
		{ .fd = self->source->ended ? -1 : self->source->fd, .events = POLLIN },
	};
	struct signalfd_siginfo info;

	poll(fds, G_N_ELEMENTS(fds), -1);
	while (fds[0].revents && read(self->signal_fd, &info, sizeof(info)) == sizeof(info))
		if (info.ssi_signo != SIGCHLD)
			return WAKE_END;
	if (fds[1].revents & ~POLLIN)
		return WAKE_END;
	return fds[2].revents ? WAKE_NEWS : WAKE_OTHER;
}

/* The names are known only once there is a frame. */
static bool check_sort(const struct top *self, GError **error)
{
	const frame *f = self->viewer->frame;
	const char *name = self->options->sort;
	g_autoptr(GString) names = g_string_new(NULL);

	if (!f || !name || name != self->viewer->choice.measure || frame_find_measure(f, name) >= 0)
		return true;
	for (unsigned int i = 0; i < frame_nr_measures(f); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", frame_measure_name(f, i));
	return op_fail(error, OP_ERROR_INPUT, "unknown --sort '%s'; use one of %s", name,
		       names->str);
}

static bool advance(struct top *self, GError **error)
{
	if (!source_advance(self->source, error))
		return false;
	viewer_refresh(self->viewer);
	return check_sort(self, error);
}

static void print_frame(const struct viewer *v, unsigned int lines)
{
	if (!v->frame) {
		printf("optop: no samples: %s\nwarning: %s\n\n", v->source->title, v->message);
		return;
	}

	g_autofree char *title = sheet_title(v->frame, &v->choice);
	g_autoptr(GPtrArray) sheet = sheet_of_lines(v->frame, &v->choice, 0, lines ?: UINT_MAX, 0);
	g_autoptr(GPtrArray) warnings = sheet_of_warnings(v->frame);

	printf("optop: %s: %s\n", title, v->source->title);
	for (guint i = 0; i < sheet->len; i++)
		puts(sheet->pdata[i]);
	for (guint i = 0; i < warnings->len; i++)
		printf("warning: %s\n", (char *)warnings->pdata[i]);
	putchar('\n');
}

static bool run_batch(struct top *self, GError **error)
{
	unsigned int limit = self->options->frames, printed = 0;

	while (!self->source->ended && (!limit || printed < limit)) {
		enum wake wake = await(self);

		if (wake == WAKE_END)
			break;
		if (wake != WAKE_NEWS)
			continue;
		if (!advance(self, error))
			return false;
		print_frame(self->viewer, self->options->lines);
		printed++;
		if (fflush(stdout))
			return errno == EPIPE ||
			       op_fail_errno(error, "cannot write to standard output");
	}
	return true;
}

static bool interact(struct top *self, GError **error)
{
	while (!self->viewer->quits) {
		draw(self->viewer);

		int key = screen_key();

		if (key != PRESSED_NOTHING) {
			viewer_press(self->viewer, key);
			continue;
		}

		enum wake wake = await(self);

		if (wake == WAKE_END)
			break;
		if (wake == WAKE_NEWS && !advance(self, error))
			return false;
	}
	return true;
}

static bool run_on_screen(struct top *self, GError **error)
{
	bool ok = screen_open(error) && interact(self, error);

	screen_close();
	return ok;
}

static bool watch(const struct top_options *options, struct source *shown, GError **error)
{
	g_autofree char *length = op_format_step(options->window_ns);
	g_autofree char *latest = g_strconcat("now-", length, NULL);
	g_auto(viewer) v = {
		.source = shown,
		.latest = latest,
		.choice = { options->group_by, options->sort, g_string_new(options->filter) },
	};
	op_autoclose int signal_fd = signals_open(error);
	struct top self = { options, shown, &v, signal_fd };

	return signal_fd >= 0 && (options->batch ? run_batch : run_on_screen)(&self, error);
}

static int run(int argc, char **argv, GError **error)
{
	g_auto(owned_target) target = { 0 };
	g_auto(source) shown = SOURCE_INIT;
	struct top_options options;

	if (!top_options_parse(&options, &target, argc, argv, error))
		return EXIT_FAILURE;
	if (options.line.answered)
		return EXIT_SUCCESS;

	bool ok = options.follows ? source_follow(&shown, options.follows, options.delay_ns, error)
				  : source_record(&shown, &options.line.settings, &target,
						  options.delay_ns, error);

	return ok && watch(&options, &shown, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	return program_main("optop", run, argc, argv);
}
