// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * opserve: one more reader of sessions, for browsers and scrapers. A request passes through http.c,
 * reporter.c, job.c, routes.c and query.c, and ends as a report of opreport's.
 */
#include "libop/base/sandbox.h"
#include "libop/base/util.h"
#include "libop/store/session.h"
#include "opreport/cli/report_steps.h"
#include "opreport/format/output.h"
#include "opserve/http.h"
#include "opserve/token.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>

static bool check_dir(const char *path, GError **error)
{
	struct op_session_dir dir;

	if (!op_session_dir_open(&dir, path, error))
		return false;
	op_session_dir_close(&dir);
	return true;
}

/* Before there are threads, so that they all leave these signals to the descriptor. */
static int catch_stop_signals(void)
{
	sigset_t signals;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool serve(const struct site *site, bool shows_token, GError **error)
{
	op_autoclose int stop = catch_stop_signals();
	struct pollfd ends[] = { { .fd = stop, .events = POLLIN },
				 { .fd = reporter_fd(site->reporter) } };

	if (stop < 0 || !op_sandbox_drop_privileges())
		return op_fail_errno(error, "cannot prepare the server's process");

	g_autoptr(http_server) server = http_start(site, error);

	if (!server)
		return false;
	printf("%s%s%s\n", site->listener.url, shows_token ? "?token=" : "",
	       shows_token ? site->token : "");
	if (fflush(stdout))
		return op_fail_errno(error, "cannot print the URL");
	TEMP_FAILURE_RETRY(poll(ends, G_N_ELEMENTS(ends), -1));
	return ends[0].revents ||
	       op_fail(error, OP_ERROR_SYSTEM,
		       "the process that makes reports has died; start opserve again");
}

/* A token from a file is not printed, since the output of a service goes to its log. */
static bool run(const struct serve_options *options, GError **error)
{
	if (!check_dir(options->dir, error))
		return false;

	g_autoptr(reporter) reports = reporter_start(options, error);
	struct site site = { .hosts = options->hosts, .reporter = reports };

	if (!reports)
		return false;

	g_autofree char *token = options->no_token ? NULL : token_get(options->token_file, error);

	site.token = token;
	return (token || options->no_token) &&
	       listener_open(&site.listener, options->listen, !token, error) &&
	       serve(&site, token && !options->token_file, error);
}

int main(int argc, const char **argv)
{
	struct serve_options options = { 0 };
	g_autoptr(GError) error = NULL;
	bool ok = serve_options_parse(&options, argc, argv, &error);

	if (ok && options.answered)
		ok = output_close_stream(stdout, "standard output", &error);
	else if (ok)
		ok = run(&options, &error);
	serve_options_clear(&options);
	return ok ? EXIT_SUCCESS : report_failure("opserve", error);
}
