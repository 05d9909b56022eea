// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/reader_rights.h"

#include "libop/store/session.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

static bool set_capabilities(uint32_t mask)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { { .permitted = mask,
									   .effective = mask } };

	return !syscall(SYS_capset, &header, sets);
}

/* Capabilities stay permitted, but are no longer in effect. */
static bool change_user(uid_t uid, gid_t gid)
{
	if (prctl(PR_SET_KEEPCAPS, 1))
		return false;
	/* EINVAL: a user namespace that maps one user, who is root only in name. */
	if (setresgid(gid, gid, gid))
		return errno == EINVAL;
	return !setgroups(0, NULL) && !setresuid(uid, uid, uid);
}

bool become_reader(const char *dir, GError **error)
{
	g_autofree char *session = g_build_filename(dir, "samples", OP_CURRENT_SESSION, NULL);
	struct stat owner = { 0 };

	if (geteuid())
		return true;
	if (lstat(session, &owner) && errno != ENOENT)
		return op_fail_errno(error, "cannot look at %s", session);
	if (!change_user(owner.st_uid ?: NOBODY, owner.st_gid ?: NOBODY) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return op_fail_errno(error, "cannot give up root's rights");

	uint32_t needed = access(session, R_OK | X_OK) ? CAP_TO_MASK(CAP_DAC_READ_SEARCH) : 0;

	return set_capabilities(needed) ||
	       op_fail(error, OP_ERROR_PERMISSION,
		       "only root can read %s, and it lacks CAP_DAC_READ_SEARCH; record with --share=oprofile",
		       session);
}
