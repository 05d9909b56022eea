// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/daemon/daemon.h"

#include "libop/store/session_access.h"
#include "opcontrol/daemon/server.h"
#include "opcontrol/daemon/state.h"
#include "opcontrol/daemon/status.h"
#include "opcontrol/host/session_lock.h"
#include "opcontrol/host/signals.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DUMP_MARK_NAME "complete_dump"
#define PAUSED_TICK_MS 1000
#define REPORT_FD (STDERR_FILENO + 1)

struct daemon {
	const struct settings *settings;
	struct locked_dir locked;
	struct daemon_server server;
	recorder *recorder;
	int signal_fd;
	int session_fd;	 /* open exactly while profiling is on */
	GError *failure; /* why profiling went off by itself; kept until the next start */
	bool verbose, ending;
};

static void log_line(const char *text)
{
	g_autofree char *printable = op_printable(text);
	time_t now = time(NULL);
	struct tm calendar;
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%FT%TZ", gmtime_r(&now, &calendar));
	fprintf(stderr, "%s %s\n", stamp, printable);
}

static void log_settings(const struct daemon *self)
{
	g_autofree char *text =
		daemon_status_describe(self->settings, recorder_engine_name(self->recorder));
	g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

	for (char **line = lines; *line; line++)
		log_line(*line);
}

static void log_progress(const struct daemon *self)
{
	struct collector_progress progress = recorder_progress(self->recorder);
	g_autofree char *line = g_strdup_printf("this run: %" PRIu64 " samples, %" PRIu64
						" lost, %" PRIu64 " bytes",
						progress.samples, progress.lost, progress.bytes);

	log_line(line);
}

static bool is_running(const struct daemon *self)
{
	return self->session_fd >= 0;
}

static bool is_out_of_room(const struct daemon *self)
{
	return g_error_matches(self->failure, OP_ERROR, OP_ERROR_FULL);
}

static void add_remedy_if_full(GError *error)
{
	g_autofree char *start = NULL;

	if (!g_error_matches(error, OP_ERROR, OP_ERROR_FULL))
		return;
	start = error->message;
	error->message = g_strconcat(
		start, " (after --shutdown), or begin anew with opcontrol --reset or --save=NAME",
		NULL);
}

static bool start(struct daemon *self, GError **error)
{
	if (is_running(self))
		return true;
	self->session_fd = op_session_create(&self->locked.dir, OP_CURRENT_SESSION, error);
	if (self->session_fd < 0 || !recorder_start(self->recorder, self->session_fd, error)) {
		op_close(&self->session_fd);
		add_remedy_if_full(*error);
		return false;
	}
	g_clear_error(&self->failure);
	log_line("profiling started");
	return true;
}

static bool stop(struct daemon *self, GError **error)
{
	bool ok;

	if (!is_running(self))
		return true;
	ok = recorder_stop(self->recorder, error) &&
	     op_session_sync(&self->locked.dir, self->session_fd, error);
	op_close(&self->session_fd);
	log_line("profiling stopped");
	return ok;
}

static void give_up_run(struct daemon *self)
{
	g_autoptr(GError) error = NULL;

	/* Running out of room loses nothing that was recorded, unless the last write fails. */
	if (!stop(self, &error) && is_out_of_room(self)) {
		g_error_free(self->failure);
		self->failure = g_steal_pointer(&error);
	}
	g_prefix_error(&self->failure, "profiling has stopped: ");
	log_line(self->failure->message);
}

static void collect(struct daemon *self)
{
	if (recorder_collect(self->recorder, &self->failure) &&
	    recorder_has_room(self->recorder, &self->failure))
		return;
	add_remedy_if_full(self->failure);
	give_up_run(self);
}

static bool has_not_failed(const struct daemon *self, GError **error)
{
	return !self->failure || op_fail(error, OP_ERROR_SYSTEM, "%s", self->failure->message);
}

static bool flush(struct daemon *self, bool to_disk)
{
	return recorder_dump(self->recorder, &self->failure) &&
	       (!to_disk || op_session_sync(&self->locked.dir, self->session_fd, &self->failure));
}

/* Any user may ask for dumps, and must not keep the disk busy or fill the log that way. */
static bool dump(struct daemon *self, bool by_owner, GError **error)
{
	op_autoclose int mark = -1;

	unlinkat(self->locked.dir.fd, DUMP_MARK_NAME, 0);
	if (is_running(self) && !flush(self, by_owner))
		give_up_run(self);
	if (!has_not_failed(self, error))
		return false;
	if (self->verbose && by_owner)
		log_progress(self);
	mark = openat(self->locked.dir.fd, DUMP_MARK_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		      0644);
	if (mark < 0 || !op_write_all(mark, "1\n", 2))
		return op_fail_errno(error, "cannot write %s/" DUMP_MARK_NAME,
				     self->locked.dir.path);
	return true;
}

/* A session that ran out of room has ended cleanly, so here that is only a warning. */
static bool stop_and_dump(struct daemon *self, struct daemon_reply *reply, GError **error)
{
	if (is_out_of_room(self)) {
		g_strlcpy(reply->text, self->failure->message, sizeof(reply->text));
		g_clear_error(&self->failure);
		return true;
	}
	return stop(self, error) && dump(self, true, error);
}

/*
 * Saves "current" as @name, or with no name erases it. Profiling goes on even if that fails, and
 * resumes if it was only waiting for room.
 */
static bool replace_session(struct daemon *self, const char *name, GError **error)
{
	const struct op_session_dir *dir = &self->locked.dir;
	bool resume = is_running(self) || is_out_of_room(self);
	bool ok;

	if (resume)
		g_clear_error(&self->failure);
	if (name) {
		ok = stop(self, error) && op_session_save(dir, name, error);
	} else {
		/* That the last block cannot be written is no reason to keep a full disk full. */
		stop(self, NULL);
		ok = op_session_reset(dir, error);
	}
	if (resume && !start(self, &self->failure)) {
		give_up_run(self);
		return ok && has_not_failed(self, error);
	}
	return ok;
}

static void describe(const struct daemon *self, struct daemon_reply *reply)
{
	g_autofree char *lines =
		daemon_status_describe(self->settings, recorder_engine_name(self->recorder));
	g_autofree char *failure = self->failure ? op_printable(self->failure->message) : NULL;

	if (failure)
		snprintf(reply->text, sizeof(reply->text), "%sError: %s\n", lines, failure);
	else
		g_strlcpy(reply->text, lines, sizeof(reply->text));
}

/* Any user may ask, but the figures of a recording are as private as it is. */
static bool describe_in_json(const struct daemon *self, bool by_owner, struct daemon_reply *reply,
			     GError **error)
{
	struct collector_progress progress = recorder_progress(self->recorder);
	json_t *run =
		by_owner ? json_pack("{sIsIsI}", "samples", (json_int_t)progress.samples, "lost",
				     (json_int_t)progress.lost, "bytes", (json_int_t)progress.bytes)
			 : json_null();
	json_auto_t *status = json_pack(
		"{sososo}", "settings",
		daemon_status_settings(self->settings, recorder_engine_name(self->recorder)), "run",
		run, "error", daemon_status_text(self->failure ? self->failure->message : NULL));

	if (json_dumpb(status, reply->text, sizeof(reply->text) - 1, JSON_COMPACT) <
	    sizeof(reply->text))
		return true;
	return op_fail(error, OP_ERROR_UNSUPPORTED,
		       "the settings are too long to send as JSON; leave out --format");
}

static bool handle(void *context, const struct daemon_request *request, bool by_owner,
		   struct daemon_reply *reply, GError **error)
{
	struct daemon *self = context;

	reply->was_running = is_running(self);
	switch (request->kind) {
	case REQUEST_STATUS:
		describe(self, reply);
		return true;
	case REQUEST_STATUS_JSON:
		return describe_in_json(self, by_owner, reply, error);
	case REQUEST_DUMP:
		return dump(self, by_owner, error);
	case REQUEST_START:
		return start(self, error);
	case REQUEST_STOP:
	case REQUEST_SHUTDOWN:
		self->ending = request->kind == REQUEST_SHUTDOWN;
		return stop_and_dump(self, reply, error);
	case REQUEST_RESET:
		return replace_session(self, NULL, error);
	case REQUEST_SAVE:
		return replace_session(self, request->name, error);
	default:
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "the daemon is older than this opcontrol; restart it");
	}
}

static bool is_told_to_end(const struct daemon *self)
{
	struct signalfd_siginfo info;

	while (read(self->signal_fd, &info, sizeof(info)) == sizeof(info))
		if (info.ssi_signo != SIGCHLD)
			return true;
	return false;
}

/* A daemon whose directory has been deleted could never be reached again, so that ends it too. */
static void serve(struct daemon *self)
{
	g_autoptr(GError) error = NULL;

	log_line("daemon started");
	if (self->verbose)
		log_settings(self);
	while (!self->ending && !is_told_to_end(self) && locked_dir_is_intact(&self->locked)) {
		if (is_running(self))
			collect(self);
		daemon_server_serve(&self->server, self->signal_fd,
				    is_running(self) ? FEED_TICK_MS : PAUSED_TICK_MS);
	}
	if (!stop(self, &error))
		log_line(error->message);
	log_line("daemon ended");
}

static bool open_log(const struct op_session_dir *dir, GError **error)
{
	g_autofree char *path = g_build_filename(dir->path, "samples", DAEMON_LOG_NAME, NULL);
	op_autoclose int fd = openat(dir->samples_fd, DAEMON_LOG_NAME,
				     O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0 || !S_ISREG(file.st_mode) || file.st_nlink != 1)
		return op_fail(error, OP_ERROR_PERMISSION,
			       "%s is not a plain, writable file; remove it", path);
	if (!op_access_check_owner(fd, dir->samples_fd, true, path, error))
		return false;
	if (!op_access_give(fd, dir->readers))
		return op_fail_errno(error, "cannot make %s private", path);
	dup2(fd, STDOUT_FILENO);
	dup2(fd, STDERR_FILENO);
	return true;
}

static bool set_up(struct daemon *self, struct setup *planned, GError **error)
{
	self->signal_fd = signals_open(error);
	if (self->signal_fd < 0 || !setup_aim_daemon(planned, self->settings, error) ||
	    !locked_dir_create(&self->locked, self->settings->session_dir,
			       settings_readers(self->settings, true), error))
		return false;
	self->recorder = recorder_new(&planned->recording, error);
	return self->recorder && open_log(&self->locked.dir, error) &&
	       daemon_server_listen(&self->server, self->locked.dir.fd, error);
}

static void tear_down(struct daemon *self)
{
	if (self->server.listener >= 0 && locked_dir_is_intact(&self->locked))
		unlinkat(self->locked.dir.fd, DAEMON_SOCKET_NAME, 0);
	daemon_server_close(&self->server);
	g_clear_pointer(&self->recorder, recorder_free);
	locked_dir_close(&self->locked);
}

/* Keeps nothing of the caller's: a pipe left open would hang the script that reads it. */
static void detach(int report_fd)
{
	int null;

	setsid();
	prctl(PR_SET_NAME, "oprofiled");
	signal(SIGHUP, SIG_IGN);
	dup2(report_fd, REPORT_FD);
	null = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	closefrom(REPORT_FD + 1);
}

/* Until it has reported, it dies with its caller: no later call could reach or replace it. */
static void await_go(void)
{
	char go;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (read(REPORT_FD, &go, 1) != 1)
		_exit(EXIT_FAILURE);
}

/* Reports one packet: its start-up error, or an empty string. */
static G_NORETURN void run_daemon(const struct settings *settings, struct setup *planned,
				  bool verbose)
{
	struct daemon self = {
		.verbose = verbose,
		.settings = settings,
		.locked = LOCKED_DIR_INIT,
		.server = { .handler = handle, .context = &self, .listener = -1 },
		.session_fd = -1,
	};
	g_autoptr(GError) error = NULL;
	const char *report = set_up(&self, planned, &error) ? "" : error->message;

	prctl(PR_SET_PDEATHSIG, 0);
	send(REPORT_FD, report, strlen(report) + 1, MSG_NOSIGNAL);
	close(REPORT_FD);
	if (!error && chdir("/") == 0)
		serve(&self);
	tear_down(&self);
	_exit(error ? EXIT_FAILURE : EXIT_SUCCESS);
}

static bool hear_report(int channel, const char *session_dir, GError **error)
{
	char report[4096] = "";

	send(channel, "", 1, MSG_NOSIGNAL);
	if (recv(channel, report, sizeof(report) - 1, 0) <= 0)
		return op_fail(error, OP_ERROR_SYSTEM,
			       "the daemon died while starting; see %s/samples/" DAEMON_LOG_NAME,
			       session_dir);
	return !*report || op_fail(error, OP_ERROR_SYSTEM, "%s", report);
}

bool daemon_spawn(const struct settings *settings, struct setup *planned, bool verbose,
		  struct daemon_state *state, GError **error)
{
	op_autoclose int channel = -1;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return op_fail_errno(error, "cannot start the daemon");
	fflush(stdout);
	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		detach(ends[1]);
		await_go();
		run_daemon(settings, planned, verbose);
	}
	channel = ends[0];
	op_close(&ends[1]);
	if (pid < 0)
		return op_fail_errno(error, "cannot start the daemon");
	if (daemon_state_store_daemon(state, pid, settings->session_dir, error) &&
	    hear_report(channel, settings->session_dir, error))
		return true;
	op_close(&channel);
	waitpid(pid, NULL, 0);
	daemon_state_forget_daemon(state);
	return false;
}
