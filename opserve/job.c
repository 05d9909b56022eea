// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/job.h"

#include "libop/base/time_text.h"
#include "opserve/routes.h"

#include <inttypes.h>
#include <jansson.h>
#include <microhttpd.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)
#define LOWEST_PRIORITY 19
#define UNPROCESSABLE 422 /* the library's name for it depends on its version */

/* Worded beforehand, since they are sent from handlers. */
static struct verdict too_slow, too_long, too_hungry;
static int verdict_fd;

static G_NORETURN void finish(const struct verdict *verdict)
{
	_exit(write(verdict_fd, verdict, sizeof(*verdict)) < 0);
}

static void on_signal(int number)
{
	finish(number == SIGALRM ? &too_slow : &too_long);
}

static void on_log(const char *domain, GLogLevelFlags level, const char *message, void *unused)
{
	if (level & G_LOG_LEVEL_ERROR && strstr(message, "failed to allocate"))
		finish(&too_hungry);
	g_log_default_handler(domain, level, message, NULL);
}

static void word_refusal(struct verdict *verdict, const char *amount, const char *option)
{
	verdict->status = UNPROCESSABLE;
	snprintf(
		verdict->cause, sizeof(verdict->cause),
		"the report takes over %s; choose a shorter time or fewer events, or raise opserve's %s",
		amount, option);
}

static void catch_excesses(const struct limits *limits)
{
	g_autofree char *time = op_format_step(limits->time_ns);
	g_autofree char *size = g_strdup_printf("%" PRIu64 " MiB to send", limits->size_mib);
	g_autofree char *memory = g_strdup_printf("%" PRIu64 " MiB of memory", limits->memory_mib);

	word_refusal(&too_slow, time, "--max-time");
	word_refusal(&too_long, size, "--max-answer");
	word_refusal(&too_hungry, memory, "--max-memory");
	signal(SIGALRM, on_signal);
	signal(SIGXFSZ, on_signal);
	g_log_set_default_handler(on_log, NULL);
	/* Jansson would carry on without the value, and the report would lack it. */
	json_set_alloc_funcs(g_malloc, g_free);
}

static bool lower_limit(int resource, uint64_t value)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return false;
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, value);
	return !setrlimit(resource, &limit);
}

/* The memory is beyond what is mapped already, which under a sanitizer is terabytes. */
static bool impose(const struct limits *limits, GError **error)
{
	g_autofree char *pages = op_read_text("/proc/self/statm");
	uint64_t mapped = pages ? g_ascii_strtoull(pages, NULL, 10) * getpagesize() : 0;
	struct itimerval timer = { .it_value = { (time_t)(limits->time_ns / OP_NS_PER_S),
						 (suseconds_t)(limits->time_ns % OP_NS_PER_S /
							       OP_NS_PER_US) } };

	catch_excesses(limits);
	if (setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY) ||
	    !lower_limit(RLIMIT_AS, mapped + limits->memory_mib * MIB) ||
	    !lower_limit(RLIMIT_FSIZE, limits->size_mib * MIB) || !lower_limit(RLIMIT_CORE, 0) ||
	    setitimer(ITIMER_REAL, &timer, NULL))
		return op_fail_errno(error, "cannot limit the report's cost");
	return true;
}

static bool write_body(const struct job *job, GError **error)
{
	const struct route *route = job->words[0] ? route_find(job->words[0]) : NULL;

	if (!route || !route->write)
		return op_fail(error, OP_ERROR_SYSTEM, "the server asked for an unknown report");

	FILE *out = fdopen(job->body_fd, "w");

	if (!out)
		return op_fail_errno(error, "cannot begin the report");

	bool made = route->write(route, job->dir, job->words + 1, out, error);
	bool lost = ferror(out);

	lost |= fclose(out) != 0;
	return made && (!lost || op_fail(error, OP_ERROR_SYSTEM, "cannot store the report"));
}

void job_run(const struct job *job)
{
	struct verdict verdict = { .status = MHD_HTTP_OK };
	GError *error = NULL;

	verdict_fd = job->verdict_fd;
	if (!impose(job->limits, &error) || !write_body(job, &error)) {
		verdict.status = error->code == OP_ERROR_INPUT ? MHD_HTTP_BAD_REQUEST
							       : MHD_HTTP_INTERNAL_SERVER_ERROR;
		g_strlcpy(verdict.cause, error->message, sizeof(verdict.cause));
	}
	finish(&verdict);
}
