/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libop/model holds the types that the other folders share. In the order in which data flows:
 * event.h is what to count, this file what an engine tells the collector, run.h, sample.h and
 * mark.h what a session keeps, and place.h where a report says that a sample fell.
 *
 * Times here are CLOCK_MONOTONIC nanoseconds. A lane is a stream of slices with a clock of its own:
 * one CPU when the whole system is measured, or the running time of all the target's tasks together
 * on one type of core. Start at struct op_slice.
 */
#pragma once

#include "libop/model/event.h"

#define OP_MAX_BUILD_ID 20
#define OP_MAX_STACK_DEPTH 256
#define OP_COMM_SIZE 16

enum op_loss_cause {
	OP_LOSS_BUFFER_FULL, /* the kernel's buffer overflowed */
	OP_LOSS_COLLECTOR_BEHIND,
	OP_LOSS_OUTSIDE_SLICE, /* its event was on in neither its slice nor the next */
	OP_LOSS_TASK_RECORDS,  /* mapping or task records, not samples: names are in doubt */
	OP_NR_LOSS_CAUSES,
};

struct op_reading {
	uint64_t count;
	uint64_t running_ns; /* on the lane's clock; may pass the slice's ns by a little */
};

/*
 * Paces are counters of the program's progress, which stay on while the sets rotate: measuring
 * slows the program, but does not change what it does. One that is not counted reads 0.
 */
enum op_pace {
	OP_PACE_USER_WORK, /* instructions or cycles in user mode */
	OP_PACE_FAULTS,
	OP_PACE_SYSTEM_CALLS,
	OP_NR_PACES,
};

#define OP_NR_GAUGES (2 * OP_NR_PACES + 8)

/* What a slice tells of the program's progress, and of what measuring cost it. All add up. */
struct op_gauges {
	union {
		struct {
			uint64_t paces[OP_NR_PACES];
			/* Their part in the time for which the rotating set was on; or all 0. */
			uint64_t set_paces[OP_NR_PACES], set_ns;
			uint64_t traps_ns;	  /* for watchpoint hits and sampling interrupts */
			uint64_t trap_doubt_ns;	  /* by how much that may be wrong */
			uint64_t hits_ns;	  /* roughly, for software events and tracepoints */
			uint64_t between_sets_ns; /* on the lane's clock; credited to the set */
			uint64_t turns;		  /* 1 if the sets rotated at its end */
			uint64_t switching_ns;	  /* CPU time that ending a slice last took */
			uint64_t recorder_ns;	  /* of all our threads, since the last slice of any
						     lane */
		};
		uint64_t values[OP_NR_GAUGES];
	};
};

/* A stretch of one lane during which the same events were on. */
struct op_slice {
	uint32_t lane;
	uint32_t active;
	uint32_t throttled;
	uint64_t start, end;
	uint64_t ns;		 /* its length on the lane's clock: the time that it stands for */
	struct op_gauges gauges; /* the feed prices traps and hits, and adds the recorder's time */
	struct op_reading readings[OP_MAX_EVENTS]; /* valid for active events */
	uint32_t overflows[OP_MAX_EVENTS]; /* samples that the kernel took, kept or not; not stored
					    */
};

struct op_user_registers {
	uint64_t ip, sp, fp;
	uint64_t lr; /* arm64's link register; 0 elsewhere */
};

/* A 64-bit task as it last was in user mode. The copy holds its secrets: never store it. */
struct op_user_stack {
	struct op_user_registers registers; /* all 0 if the sample has none */
	uint32_t size;			    /* may be less than was asked for, even 0 */
	const uint8_t *bytes;		    /* from the stack pointer upwards */
};

struct op_raw_sample {
	uint32_t lane, event, cpu, pid, tid;
	uint64_t period;
	uint64_t cgroup;       /* its id in the cgroup2 hierarchy; 0 if unknown */
	uint32_t depth;	       /* at least 1 */
	uint32_t kernel_depth; /* this many of the frames, the first, are in the kernel */
	uint64_t *frames;      /* the sampled address, then return addresses, innermost first */
	/* If it has registers, what is unwound from it replaces the frames in user space. */
	struct op_user_stack user;
};

/* Executable memory appeared in a process, replacing whatever was there. */
struct op_mapping {
	uint32_t pid, tid;
	uint64_t start, length, file_offset;
	/* The kernel gives the build id or else the inode. */
	uint64_t device, inode;
	uint32_t build_id_size;
	uint8_t build_id[OP_MAX_BUILD_ID];
	char *path; /* as the process saw it; "//anon" and "[vdso]" are no files */
};

enum op_task_change {
	OP_TASK_FORK, /* a thread if pid == parent_pid */
	OP_TASK_EXEC,
	OP_TASK_RENAME,
	OP_TASK_EXIT,
	OP_TASK_PRESENT, /* a thread that was there before the recording */
};

struct op_task_event {
	enum op_task_change change;
	uint32_t pid, tid, parent_pid, parent_tid;
	char comm[OP_COMM_SIZE];
};

/* A cgroup was made. */
struct op_new_cgroup {
	uint64_t id;
	char *path; /* from the root of the hierarchy, whatever our cgroup namespace */
};

struct op_loss {
	enum op_loss_cause cause;
	uint64_t count;
};

/* How counts differ from the truth, even those of an event that never left its counter. */
struct op_flaw {
	bool lacks;	 /* an unknown amount is missing */
	uint64_t excess; /* up to this many are of our own making */
};

/* Something that readers of the report must be told. */
struct op_note {
	uint32_t events; /* those it concerns; 0 for the whole recording */
	char *text;
	struct op_flaw flaw;
};

enum op_record_type {
	OP_RECORD_SLICE,
	OP_RECORD_SAMPLE,
	OP_RECORD_MAPPING,
	OP_RECORD_TASK,
	OP_RECORD_CGROUP,
	OP_RECORD_LOSS,
	OP_RECORD_NOTE,
};

/* One allocation holds a record and all that it points to: release it with g_free(). */
struct op_record {
	enum op_record_type type;
	uint64_t time; /* of a slice, its end */
	union {
		struct op_slice *slice;
		struct op_raw_sample sample;
		struct op_mapping mapping;
		struct op_task_event task;
		struct op_new_cgroup cgroup;
		struct op_loss loss;
		struct op_note note;
	};
};

/* Each makes a deep copy of its argument. */
struct op_record *op_record_slice(const struct op_slice *slice);
struct op_record *op_record_sample(uint64_t time, const struct op_raw_sample *sample);
struct op_record *op_record_mapping(uint64_t time, const struct op_mapping *mapping);
struct op_record *op_record_task(uint64_t time, const struct op_task_event *task);
struct op_record *op_record_cgroup(uint64_t time, uint64_t id, const char *path);
struct op_record *op_record_loss(uint64_t time, enum op_loss_cause cause, uint64_t count);
struct op_record *op_record_note(uint64_t time, uint32_t events, const char *text);
struct op_record *op_record_flaw(uint32_t events, struct op_flaw flaw, const char *text);

/* A note that all figures lack an unknown amount. */
G_GNUC_PRINTF(1, 2) struct op_record *op_record_lack(const char *format, ...);

/* By time; those of one time keep their order. */
void op_records_sort(GPtrArray *records);

/* The bytes of its allocation. */
size_t op_record_size(const struct op_record *record);

/* The first OP_MAX_BUILD_ID bytes at most, in hexadecimal. */
char *op_build_id_text(const uint8_t *id, size_t size);
