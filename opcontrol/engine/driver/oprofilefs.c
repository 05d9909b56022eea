// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/driver/oprofilefs.h"

#include "driver/oprofile_abi.h"
#include "libop/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MODULE "oprofile"

static bool is_forbidden(void)
{
	return g_strcmp0(g_getenv("OPROFILE_NO_DRIVER"), "1") == 0;
}

static bool is_mounted(void)
{
	struct statfs info;

	return statfs(OPROFILEFS, &info) == 0 && info.f_type == OPROFILE_MAGIC;
}

static bool is_loaded(void)
{
	return access("/sys/module/" MODULE, F_OK) == 0;
}

static bool run_modprobe(GError **error)
{
	g_autofree char *found = g_find_program_in_path("modprobe");
	const char *argv[] = { found ?: "/sbin/modprobe", MODULE, NULL };
	g_autofree char *complaint = NULL;

	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
			  &complaint, NULL, NULL))
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "cannot run modprobe to load the " MODULE " module; install kmod");
	if (is_loaded())
		return true;
	complaint[strcspn(complaint, "\n")] = '\0';
	return op_fail(error, OP_ERROR_UNSUPPORTED,
		       "cannot load the " MODULE " module (%s); install it for this kernel with "
		       "'make driver install-driver'",
		       *complaint ? complaint : "modprobe gives no reason");
}

static bool load_and_mount(GError **error)
{
	if (geteuid() != 0)
		return op_fail(error, OP_ERROR_PERMISSION,
			       "only root can load and mount the driver; run as root");
	if (!is_loaded() && !run_modprobe(error))
		return false;
	if (mkdir(OPROFILEFS, 0755) < 0 && errno != EEXIST)
		return op_fail_errno(error, "cannot create " OPROFILEFS);
	if (mount("nodev", OPROFILEFS, "oprofilefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0)
		return true;
	/* Another opcontrol may have been quicker. */
	return (errno == EBUSY && is_mounted()) || op_fail_errno(error, "cannot mount " OPROFILEFS);
}

static bool check_version(GError **error)
{
	g_autofree char *version = op_read_text(OPROFILEFS "/abi_version");

	return g_strcmp0(version, G_STRINGIFY(OPROFILE_ABI_VERSION)) == 0 ||
	       op_fail(error, OP_ERROR_UNSUPPORTED,
		       "the loaded " MODULE " module has ABI version %s, not %d; run opcontrol "
		       "--deinit and install the module of this release",
		       version ?: "0", OPROFILE_ABI_VERSION);
}

/* Additions keep the ABI version. This file is the last that we rely on. */
static bool check_age(GError **error)
{
	return access(OPROFILEFS "/user_stack_size", F_OK) == 0 ||
	       op_fail(error, OP_ERROR_UNSUPPORTED,
		       "the loaded " MODULE " module is of an earlier release; run opcontrol "
		       "--deinit and install the module of this release");
}

bool oprofilefs_load(GError **error)
{
	if (is_forbidden())
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "OPROFILE_NO_DRIVER forbids the driver; unset it");
	return (is_mounted() || load_and_mount(error)) && check_version(error) && check_age(error);
}

static bool fail_to_remove(const char *action, GError **error)
{
	if (errno == EBUSY || errno == EWOULDBLOCK)
		return op_fail(error, OP_ERROR_BUSY,
			       "cannot %s: it is busy; end the programs that use the driver's "
			       "files, and unmount any other oprofilefs",
			       action);
	if (errno == EPERM)
		return op_fail(error, OP_ERROR_PERMISSION, "no permission to %s; run as root",
			       action);
	return op_fail_errno(error, "cannot %s", action);
}

bool oprofilefs_unload(GError **error)
{
	if (is_forbidden() || !is_loaded())
		return true;
	while (is_mounted())
		if (umount(OPROFILEFS) < 0)
			return fail_to_remove("unmount " OPROFILEFS, error);
	rmdir(OPROFILEFS);
	return syscall(SYS_delete_module, MODULE, O_NONBLOCK) == 0 || errno == ENOENT ||
	       fail_to_remove("unload the " MODULE " module", error);
}

static bool fail_to_use(const char *action, const char *path, GError **error)
{
	if (errno == EBUSY)
		return op_fail(error, OP_ERROR_BUSY, "another profiler has the driver; end it");
	if (errno == EPERM || errno == EACCES)
		return op_fail(error, OP_ERROR_PERMISSION,
			       "no permission to use the driver; run as root");
	return op_fail_errno(error, "cannot %s %s", action, path);
}

int oprofilefs_open_buffer(GError **error)
{
	int fd = open(OPROFILEFS "/buffer", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 && (errno == ENOMEM || errno == EINVAL))
		op_fail(error, OP_ERROR_INPUT,
			"the driver cannot have buffers this large; lower --cpu-buffer-size");
	else if (fd < 0)
		fail_to_use("open", OPROFILEFS "/buffer", error);
	return fd;
}

bool oprofilefs_write(const char *name, uint64_t value, GError **error)
{
	g_autofree char *path = g_build_filename(OPROFILEFS, name, NULL);
	g_autofree char *text = g_strdup_printf("%" PRIu64, value);
	g_autofree char *action = g_strdup_printf("write %s to", text);
	op_autoclose int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd >= 0 && op_write_all(fd, text, strlen(text)))
		return true;
	if (errno == ESRCH)
		return op_fail(error, OP_ERROR_INPUT,
			       "process %s has ended; give the id of a running process", text);
	return fail_to_use(action, path, error);
}

bool oprofilefs_enable(GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (oprofilefs_write("enable", 1, &failure))
		return true;

	g_autofree char *reason = op_read_text(OPROFILEFS "/last_error");

	return op_fail(error, failure->code,
		       "the driver cannot start (%s); check the events with opcontrol --plan",
		       reason && *reason ? reason : failure->message);
}
