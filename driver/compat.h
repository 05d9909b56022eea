/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every version test is here. The other files are written for the newest kernel. */
#ifndef OP_COMPAT_H
#define OP_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/version.h>

#define OP_KERNEL_BEFORE(major, minor) \
	(LINUX_VERSION_MAJOR * 1000 + LINUX_VERSION_PATCHLEVEL < (major) * 1000 + (minor))

#if OP_KERNEL_BEFORE(6, 1)
#error "oprofile needs Linux 6.1 or later"
#endif

#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "oprofile needs x86-64 or arm64"
#endif

#if !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_CGROUPS)
#error "oprofile needs a kernel with tracepoints and cgroups"
#endif

#if OP_KERNEL_BEFORE(6, 7)
static inline void op_compat_init_times(struct inode *inode)
{
	struct timespec64 now = current_time(inode);

	inode->i_atime = now;
	inode->i_mtime = now;
}

#define simple_inode_init_ts op_compat_init_times
#endif

#if OP_KERNEL_BEFORE(6, 13)
static inline void op_compat_hrtimer_setup(struct hrtimer *timer,
					   enum hrtimer_restart (*function)(struct hrtimer *),
					   clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup op_compat_hrtimer_setup
#endif

/* Workqueues were per CPU unless they said otherwise. */
#if OP_KERNEL_BEFORE(6, 17)
#define OP_WQ_PERCPU 0
#else
#define OP_WQ_PERCPU WQ_PERCPU
#endif

#if OP_KERNEL_BEFORE(6, 18)
#define op_clone_flags_t unsigned long
#else
#define op_clone_flags_t u64
#endif

/* A dentry used to be pinned by a leaked reference, which kill_litter_super() took back. */
#if OP_KERNEL_BEFORE(6, 19)
#define d_make_persistent(dentry, inode) d_add(dget(dentry), inode)
#define kill_anon_super kill_litter_super
#endif

#endif
