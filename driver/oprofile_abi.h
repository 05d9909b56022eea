/* SPDX-License-Identifier: GPL-2.0-or-later WITH Linux-syscall-note */
/*
 * The records that /dev/oprofile/buffer yields.
 *
 * A read returns whole records in native byte order. One CPU's records are in order, but for
 * samples that interrupted one another; CPUs are not merged. Times are CLOCK_MONOTONIC nanoseconds.
 * An event is known by the number of its directory.
 *
 * Skip records of unknown type, and bytes past the fields that you know: adding either does not
 * change OPROFILE_ABI_VERSION.
 */
#ifndef OPROFILE_ABI_H
#define OPROFILE_ABI_H

#include <linux/types.h>

#define OPROFILE_ABI_VERSION 1
#define OPROFILE_MAGIC 0x6f70726f

#define OPROFILE_MAX_EVENTS 32
#define OPROFILE_MAX_PACES 3
#define OPROFILE_MAX_DEPTH 255
#define OPROFILE_MAX_USER_STACK_SIZE 61440
/* A read must offer at least this many bytes, plus user_stack_size. */
#define OPROFILE_MAX_RECORD_SIZE 4096

enum oprofile_record_type {
	OPROFILE_RECORD_START = 1,
	OPROFILE_RECORD_SAMPLE = 2,
	OPROFILE_RECORD_SLICE = 3,
};

struct oprofile_record {
	__u16 type;
	__u16 size; /* of the whole record, in bytes; a multiple of 8 */
	__u32 cpu;
	__u64 time;
};

#define OPROFILE_START_CAME_ONLINE 1

/* Counting began on this CPU: at enable, or when the CPU came online. */
struct oprofile_start {
	struct oprofile_record head;
	__u32 version;
	__u32 flags;
};

struct oprofile_sample {
	struct oprofile_record head;
	__u32 pid; /* in the pid namespace of whoever opened the buffer; 0 outside it */
	__u32 tid;
	__u64 period; /* the events that it stands for */
	__u16 event;
	__u16 depth; /* at least 1 */
	__u16 kernel_depth; /* this many frames, the first, are in the kernel */
	__u16 reserved;
	__u64 frames[]; /* the sampled address, then return addresses, innermost first */
};

/* Follows a sample's frames, if its size leaves room. */
struct oprofile_sample_tail {
	__u64 cgroup; /* the task's, by its id in the cgroup2 hierarchy */
};

/*
 * Follows a sample's tail, if its size leaves room: only with user_stack_size, and for a 64-bit
 * task. The sample's only frame in user space is then ip, and its callers are left to the reader.
 */
struct oprofile_user_stack {
	__u64 ip, sp, fp; /* as the task was last in user mode */
	__u64 lr; /* arm64's link register; 0 elsewhere */
	__u32 size; /* a multiple of 8; less than user_stack_size if a page was unreadable */
	__u32 reserved;
	__u8 bytes[]; /* from sp upwards */
};

struct oprofile_reading {
	__u64 count;
	__u64 running_ns; /* the part of the slice's ns in which the event was counting */
};

/*
 * Ends a slice, at head.time. Slices that found the buffer full are summed into the next one, so
 * counts are never lost. With a target, counts and ns are the target's alone, and a slice in which
 * it did not run on the CPU is left out.
 */
struct oprofile_slice {
	struct oprofile_record head;
	__u64 start; /* the end of the slice before */
	__u64 ns; /* its length without the switch that began it, and without sleep */
	__u64 lost_samples; /* since the last slice record */
	__u32 active; /* a bit for each event that was on */
	__u32 throttled; /* of those, the ones that the kernel paused for sampling too fast */
	__u32 starved; /* of those, the ones that got no counter */
	__u32 reserved;
	struct oprofile_reading readings[]; /* one for each active event, lowest first */
};

/* The counts of the directories under paces/. One that is not counted reads 0. */
struct oprofile_paces {
	__u64 all[OPROFILE_MAX_PACES];
	/* Without what other tasks did during the switches, while a set was only partly on. */
	__u64 in_set[OPROFILE_MAX_PACES];
	__u64 set_ns;
};

/* Follows a slice's readings, if its size leaves room. */
struct oprofile_slice_tail {
	struct oprofile_paces paces;
	__u32 samples[]; /* taken, whether kept or not; one for each reading */
};

/* Follows the tail's samples at the next multiple of 8 bytes, if the slice's size leaves room. */
struct oprofile_slice_end {
	__u64 switching_ns; /* the CPU time that ending slices has taken since the last record */
	__u32 step; /* counts up; with a target, one step has the same events on every CPU */
	__u32 turns; /* that ended with it */
	__u32 slowed; /* events sampled less often than their count asks, to avoid a throttle */
	__u32 reserved;
};

#endif
