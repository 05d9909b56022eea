// SPDX-License-Identifier: GPL-2.0-or-later
/* Every setting, with its option, its help and its key in daemonrc. */
#include "opcontrol/settings/settings.h"

#include "libop/metrics/metric.h"
#include "opcontrol/host/size_limit.h"

#define MAX_CALLGRAPH_DEPTH 65535
#define MAX_BUFFER_SIZE (1 << 24)

#define FIELD(kind, name) .type = SETTING_##kind, .offset = offsetof(struct settings, name)

/* In the order of daemonrc. */
const struct setting setting_table[] = {
	{ "session-dir", 0, "DIR", "keep the samples in DIR", "SESSION_DIR",
	  FIELD(PATH, session_dir) },
	{ "event", 'e', "SPEC", "measure NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]; up to 32",
	  "CHOSEN_EVENTS", FIELD(LIST, events), .separator = "," },
	{ "event-file", 0, "FILE", "measure the events that FILE lists", NULL,
	  FIELD(LIST_FILE, events), .separator = "," },
	{ "preset", 0, "NAME", "measure overview, cache, branch, tlb or os; or a file's events",
	  "PRESETS", FIELD(ITEMS, presets), .separator = "," },
	{ "pin", 0, "EVENT", "keep EVENT on a counter throughout", "PINNED_EVENTS",
	  FIELD(ITEMS, pins), .separator = "," },
	{ "metric", 0, "NAME=EXPRESSION", "derive a figure from events, with + - * / ( )",
	  "METRICS", FIELD(ITEMS, metrics), .separator = OP_METRIC_SEPARATOR },
	{ "separate", 'p', "LIST", "report apart by library, kernel, thread or cpu; all, or none",
	  "SEPARATE_", FIELD(SEPARATION, separate) },
	{ "vmlinux", 0, "FILE", "name the kernel's functions from FILE, not from kallsyms",
	  "VMLINUX", FIELD(KERNEL, vmlinux), .unset = "" },
	{ "no-vmlinux", 0, NULL, "report the kernel as one image, no-vmlinux", NULL,
	  FIELD(KERNEL, vmlinux), .implied = NO_VMLINUX },
	{ "image", 'i', "FILES", "keep only the samples of these binaries; or all", "IMAGE_FILTER",
	  FIELD(PATHS, images), .unset = "" },
	{ "mux-interval", 0, "MS", "rotate the sets every MS milliseconds (1; the daemon 10)",
	  "MUX_INTERVAL", FIELD(NUMBER, mux_interval_ms), .min = 1, .max = 60000 },
	{ "counters", 0, "N", "use only N counters, and one for every event; 0 for no limit",
	  "COUNTERS", FIELD(NUMBER, counters), .max = OP_MAX_EVENTS },
	{ "engine", 0, "auto|driver|perf", "what rotates the sets", "ENGINE",
	  FIELD(CHOICE, engine) },
	{ "marks", 0, "ADAPTER", "memory, bus:FILE[@OFFSET], output:PORT, direct:PORT or none",
	  "MARKS", FIELD(ADAPTER, marks) },
	{ "max-size", 0, "SIZE",
	  "stop when the session is this large (none; the daemon " DAEMON_MAX_SIZE ")", "MAX_SIZE",
	  FIELD(SIZE, max_size) },
	{ "buffer-size", 0, "WORDS", "the most that one read from the driver returns", "BUF_SIZE",
	  FIELD(NUMBER, buffer_size), .min = 512, .max = MAX_BUFFER_SIZE, .or_zero = true },
	{ "buffer-watershed", 0, "WORDS", "read when only this much of that is still free",
	  "BUF_WATERSHED", FIELD(NUMBER, buffer_watershed), .max = MAX_BUFFER_SIZE - 1 },
	{ "cpu-buffer-size", 0, "SAMPLES", "the size of the driver's buffer for each CPU",
	  "CPU_BUF_SIZE", FIELD(NUMBER, cpu_buffer_size), .min = 256, .max = 1 << 20,
	  .or_zero = true, .unset = "0" },
	{ "callgraph", 'c', "DEPTH", "record call stacks this deep; 0 for none", "CALLGRAPH",
	  FIELD(NUMBER, callgraph), .max = MAX_CALLGRAPH_DEPTH, .unset = "0" },
	{ "kernel-range", 0, "START,END", "no effect: the range is read from the kernel",
	  "KERNEL_RANGE", FIELD(RANGE, kernel_range) },
};

const struct separation_name separation_names[NR_SEPARATIONS] = {
	{ "library", "LIB" },
	{ "kernel", "KERNEL" },
	{ "thread", "THREAD" },
	{ "cpu", "CPU" },
};

const unsigned int nr_settings = G_N_ELEMENTS(setting_table);
G_STATIC_ASSERT(G_N_ELEMENTS(setting_table) <= MAX_SETTINGS);
