/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A run is one stretch of recording, kept in one file; a session is a directory of runs. These are
 * the things that a run holds. docs/session-format.md describes the bytes.
 */
#pragma once

#include "libop/model/record.h"

#define OP_MAX_LANES 8192		   /* Linux's most CPUs */
#define OP_END_OF_TIME (UINT64_C(1) << 62) /* two earlier times add up without overflow */

enum op_scope {
	OP_SCOPE_COMMAND,
	OP_SCOPE_PROCESS,
	OP_SCOPE_SYSTEM,
	OP_SCOPE_CGROUP,
};

/* --separate. Every sample keeps all of these; the flags only say how reports lay them out. */
enum op_separation {
	OP_SEPARATE_LIBRARY = 1,
	OP_SEPARATE_KERNEL = 2,
	OP_SEPARATE_THREAD = 4,
	OP_SEPARATE_CPU = 8,
};

#define OP_MAX_FORMULAS 96
#define OP_ROOT_TOPIC "/"

/* A metric of a vendor's table, with this machine's constants filled in. It may name earlier ones.
 */
struct op_formula {
	const char *name, *expression, *unit;
	const char *topic; /* its place in the top-down tree, such as "backend/memory"; or "" */
	bool is_hint;	   /* it suggests a cause for that topic, and is no share of it */
	bool is_listed;	   /* it was asked for by name, so it is shown with the other metrics */
};

struct op_formula_list {
	unsigned int length;
	struct op_formula at[OP_MAX_FORMULAS];
};

/* Strings are interned. Of an event, a run keeps what reports show, not the kernel's codes. */
struct op_run_info {
	const char *engine, *command, *host, *cpu_model;
	unsigned int cpu_mhz; /* 0 if unknown */
	enum op_scope scope;
	const char *cgroup;   /* its path, in that scope; otherwise NULL */
	uint64_t start;	      /* on the records' clock */
	uint64_t wall_start;  /* the same moment, in nanoseconds since 1970 */
	uint64_t wall_origin; /* under --keep, when the session began; otherwise 0 */
	bool continues;	      /* it is a further segment of the previous run's recording */
	uint64_t overlap_ns;  /* if so, how far either reaches across the cut between them */
	uint64_t interval_ns; /* of a turn; 0 if their lengths followed the budget */
	unsigned int budget;  /* as in budget.h; 0 if the run had none */
	unsigned int nr_sets;
	unsigned int stack_depth;
	unsigned int separate;	  /* of enum op_separation */
	const char *image_filter; /* --image, a comma list; NULL if all samples were kept */
	const char *metrics;	  /* the user's definitions, or NULL */
	const char *marks;	  /* the hardware adapter of --marks, or NULL */
	bool shows_metrics;	  /* presets or metrics were asked for */
	struct op_formula_list formulas;
	struct op_event_list events;
	unsigned int sets[OP_MAX_EVENTS]; /* each event's set in the base plan */
};

/* If so, a lane's number is its CPU's. */
static inline bool op_lanes_are_cpus(const struct op_run_info *info)
{
	return info->scope == OP_SCOPE_SYSTEM;
}

/* Whether it is of unrelated programs, rather than of one and what that started. */
static inline bool op_spans_programs(const struct op_run_info *info)
{
	return info->scope == OP_SCOPE_SYSTEM || info->scope == OP_SCOPE_CGROUP;
}

/* When its session began. What lies between that and the oldest run has been dropped. */
static inline uint64_t op_wall_origin(const struct op_run_info *info)
{
	return info->wall_origin ? MIN(info->wall_origin, info->wall_start) : info->wall_start;
}

/*
 * A time on the records' clock, in nanoseconds since 1970. A further segment also holds the slices
 * that were under way at its start.
 */
static inline uint64_t op_wall_time(const struct op_run_info *info, uint64_t time)
{
	if (info->continues && time < info->start)
		return info->wall_start - MIN(info->start - time, info->wall_start);
	return info->wall_start + (time - MIN(time, info->start));
}

enum op_image_kind {
	OP_IMAGE_UNKNOWN, /* an address in no known mapping; the offset is 0 */
	OP_IMAGE_FILE,	  /* offsets are file offsets */
	OP_IMAGE_KERNEL,  /* offsets count from the start of its text, as do a module's */
	OP_IMAGE_MODULE,
	OP_IMAGE_MEMORY, /* the vdso or anonymous memory; offsets count from its start */
	OP_IMAGE_CUT,	 /* no code: the outermost frame of a stack that lacks its outer callers */
};

#define OP_CUT_IMAGE_PATH "[cut]"

/* Why a stack ends early: the offset of its frame in the image of kind OP_IMAGE_CUT. */
enum op_cut_reason {
	OP_CUT_DEPTH,	   /* it is deeper than --callgraph */
	OP_CUT_SHORT_COPY, /* it is larger than the part that was copied */
	OP_CUT_NO_RULE,	   /* code has neither a usable unwind rule nor a frame pointer */
	OP_CUT_UNREADABLE, /* a binary, or its unwind rules, could not be read */
	OP_CUT_UNMAPPED,   /* a return address is in no known mapping */
	OP_NR_CUT_REASONS,
};

struct op_image {
	uint32_t id; /* chosen by the writer's caller; unique in the run, and never 0 */
	enum op_image_kind kind;
	const char *path;     /* any bytes but NUL */
	const char *build_id; /* hexadecimal, or "" */
	const char *problem;  /* why it has no names, or NULL */
};

/*
 * Only symbols that were sampled are kept. Those of one image never overlap, but one may be
 * written again with another name, and then the last holds for the whole run.
 */
struct op_symbol {
	uint32_t image;
	uint64_t offset, size;
	uint64_t address; /* as linked: what nm and objdump show */
	const char *name; /* as in the binary, not demangled; or "" */
};

/* A function of which only the bounds are known, as from a stripped binary's unwind table. */
static inline bool op_symbol_is_nameless(const struct op_symbol *symbol)
{
	return !*symbol->name;
}

struct op_location {
	uint32_t image;
	uint64_t offset; /* of a caller, its return address less one */
};

static inline bool op_symbol_covers(const struct op_symbol *symbol,
				    const struct op_location *location)
{
	return symbol->image == location->image && location->offset - symbol->offset < symbol->size;
}

struct op_task {
	uint32_t pid, tid;
	uint32_t application; /* the image of its executable; the kernel's for a kernel thread */
	uint32_t cgroup;      /* its number in the run; 0 if unknown */
	uint32_t comms;	      /* likewise */
};

/* What the kernel called a thread and its process at some time: any bytes, or "" if unknown. */
struct op_comms {
	const char *process, *thread;
};
