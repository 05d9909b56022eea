// SPDX-License-Identifier: GPL-2.0-or-later
/* Every setting, with its option, its help, its key in daemonrc, its label and its check. */
#include "libop/base/text_file.h"
#include "libop/events/spec.h"
#include "opcontrol/marks/marking.h"
#include "opcontrol/settings/settings.h"

#include "libop/base/time_text.h"
#include "libop/metrics/metric.h"
#include "libop/model/budget.h"
#include "opcontrol/host/size_limit.h"

#include <string.h>

#define MAX_CALLGRAPH_DEPTH 65535
#define MAX_STACK_BYTES 61440 /* a perf record holds under 64 KiB */
#define MAX_BUFFER_SIZE (1 << 24)

#define FIELD(kind, name) .type = SETTING_##kind, .offset = offsetof(struct settings, name)

static bool parse_address(char *text, guint64 *address)
{
	size_t prefix = g_ascii_strncasecmp(g_strstrip(text), "0x", 2) ? 0 : 2;

	return g_ascii_string_to_unsigned(text + prefix, 16, 0, G_MAXUINT64, address, NULL);
}

static char *checked_range(const char *text, GError **error)
{
	g_auto(GStrv) ends = g_strsplit(text, ",", -1);
	guint64 start, end;

	if (g_strv_length(ends) == 2 && parse_address(ends[0], &start) &&
	    parse_address(ends[1], &end) && start < end)
		return g_strdup_printf("%" G_GINT64_MODIFIER "x,%" G_GINT64_MODIFIER "x", start,
				       end);
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
		    "bad --kernel-range '%s'; give START,END in hexadecimal, the lower first",
		    text);
	return NULL;
}

/* ".." stays, because after a symbolic link it does not cancel the name before it. */
static char *absolute_path(const char *path, GError **error)
{
	g_autofree char *here = NULL;

	if (!strstr(path, ".."))
		return g_canonicalize_filename(path, NULL);
	if (g_path_is_absolute(path))
		return g_strdup(path);
	here = g_get_current_dir();
	return g_build_filename(here, path, NULL);
}

static char *kernel_path(const char *text, GError **error)
{
	return g_ascii_strcasecmp(text, NO_VMLINUX) ? absolute_path(text, error)
						    : g_strdup(NO_VMLINUX);
}

static char *absolute_paths(const char *text, GError **error)
{
	g_auto(GStrv) paths = g_strsplit(text, ",", -1);
	g_autoptr(GString) list = g_string_new(NULL);

	for (char **path = paths; *path; path++) {
		g_autofree char *absolute = *g_strstrip(*path) ? absolute_path(*path, error) : NULL;

		if (absolute && strchr(absolute, ',')) {
			g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
				    "--image cannot name %s, which holds a comma; move the binary",
				    absolute);
			return NULL;
		}
		if (absolute)
			g_string_append_printf(list, "%s%s", list->len ? "," : "", absolute);
	}
	if (list->len)
		return g_strdup(list->str);
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "--image names no file; give paths, or all");
	return NULL;
}

static char *checked_size(const char *text, GError **error)
{
	uint64_t bytes;

	return size_limit_parse(text, &bytes, error) ? size_limit_spell(bytes) : NULL;
}

/* A bare number could mean hours as well as seconds, and the wrong guess would delete them. */
bool settings_parse_keep(const char *text, uint64_t *ns, GError **error)
{
	if (op_parse_duration(text, ns) && *ns >= OP_NS_PER_S &&
	    g_ascii_isalpha(text[strlen(text) - 1]))
		return true;
	return op_fail(
		error, OP_ERROR_INPUT,
		"bad --keep '%s'; give a time from 1s up with its unit, such as 90m, 24h or 7d, or none",
		text);
}

static char *checked_keep(const char *text, GError **error)
{
	uint64_t ns;

	return settings_parse_keep(text, &ns, error) ? g_strdup(text) : NULL;
}

static char *checked_readers(const char *text, GError **error)
{
	enum op_readers readers;

	return op_readers_parse(text, &readers, error) ? g_ascii_strdown(text, -1) : NULL;
}

bool settings_parse_overhead(const char *text, uint32_t *budget, GError **error)
{
	g_autofree char *number = g_strdelimit(g_strstrip(g_strdup(text)), ",", '.');
	char *rest;
	double parts = g_ascii_strtod(number, &rest) * (OP_BUDGET_WHOLE / 100.0);

	if (!(parts >= OP_MIN_BUDGET && parts <= OP_MAX_BUDGET) ||
	    (*g_strchug(rest) && !g_str_equal(rest, "%")))
		return op_fail(error, OP_ERROR_INPUT,
			       "bad --overhead '%s'; give a percentage from %g to %g", text,
			       100.0 * OP_MIN_BUDGET / OP_BUDGET_WHOLE,
			       100.0 * OP_MAX_BUDGET / OP_BUDGET_WHOLE);
	*budget = (uint32_t)(parts + 0.5);
	return true;
}

static char *checked_overhead(const char *text, GError **error)
{
	uint32_t budget;

	if (!settings_parse_overhead(text, &budget, error))
		return NULL;
	return g_strdup_printf("%g%%", 100.0 * budget / OP_BUDGET_WHOLE);
}

static bool add_events(struct op_event_list *events, op_catalogue *catalogue, const char *line,
		       GString *list, GError **error)
{
	g_auto(GStrv) specs = g_strsplit_set(line, ", \t", -1);

	for (char **spec = specs; *spec; spec++) {
		if (!**spec)
			continue;
		if (!op_event_list_add(events, catalogue, *spec, error))
			return false;
		g_string_append_printf(list, "%s%s", list->len ? "," : "", *spec);
	}
	return true;
}

/* As a comma list. Each is checked now, while an error can still name its line. */
static char *events_in_file(const struct settings *settings, const char *path, GError **error)
{
	g_auto(GStrv) lines = op_text_file_lines(path, "event", error);
	g_autoptr(op_catalogue) catalogue =
		lines ? op_catalogue_for_cpu(settings->cpu_id, error) : NULL;
	g_autoptr(GString) list = g_string_new(NULL);
	struct op_event_list events = { 0 };

	if (!catalogue)
		return NULL;
	for (unsigned int i = 0; lines[i]; i++) {
		if (!add_events(&events, catalogue, lines[i], list, error)) {
			g_prefix_error(error, "%s, line %u: ", path, i + 1);
			return NULL;
		}
	}
	if (list->len)
		return g_strdup(list->str);
	g_set_error(error, OP_ERROR, OP_ERROR_INPUT, "%s lists no events; write one on each line",
		    path);
	return NULL;
}

/* In the order of daemonrc. */
const struct setting setting_table[] = {
	{ "session-dir", 0, "DIR", "keep the samples in DIR", "SESSION_DIR",
	  FIELD(TEXT, session_dir), .convert = absolute_path, .status = { 1, "Session-dir" } },
	{ "event", 'e', "SPEC",
	  "measure NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]], or NAME:u or NAME:k; up to 32",
	  "CHOSEN_EVENTS", FIELD(EVENTS, events), .separator = ",", .status = { 2, "Event" } },
	{ "event-file", 0, "FILE", "measure the events that FILE lists", NULL,
	  FIELD(EVENTS, events), .load = events_in_file, .separator = "," },
	{ "preset", 0, "NAME", "topdown, overview, cache, branch, tlb, os, or a file's events",
	  "PRESETS", FIELD(TEXT, presets), .separator = ",", .reset = "none",
	  .status = { 13, "Presets" } },
	{ "pin", 0, "EVENT", "keep EVENT on a counter throughout", "PINNED_EVENTS",
	  FIELD(TEXT, pins), .separator = ",", .reset = "none", .status = { 14, "Pinned" } },
	{ "metric", 0, "NAME[=EXPRESSION]", "a metric or group of the CPU's vendor, or your own",
	  "METRICS", FIELD(TEXT, metrics), .separator = OP_METRIC_SEPARATOR, .reset = "none",
	  .status = { 15, "Metrics" } },
	{ "separate", 'p', "LIST", "report apart by library, kernel, thread or cpu; all, or none",
	  "SEPARATE_", FIELD(SEPARATION, separate), .status = { 3, "Separate options", "none" } },
	{ "vmlinux", 0, "FILE", "name the kernel's functions from FILE, not from kallsyms",
	  "VMLINUX", FIELD(TEXT, vmlinux), .convert = kernel_path, .reset = "kallsyms", .unset = "",
	  .status = { 4, "vmlinux file", "none" } },
	{ "no-vmlinux", 0, NULL, "report the kernel as one image, no-vmlinux", NULL,
	  FIELD(TEXT, vmlinux), .implied = NO_VMLINUX },
	{ "image", 'i', "FILES", "keep only the samples of these binaries; or all", "IMAGE_FILTER",
	  FIELD(TEXT, images), .convert = absolute_paths, .reset = "all", .unset = "",
	  .status = { 5, "Image filter", "none" } },
	{ "cgroup", 0, "CGROUP", "profile only this cgroup, systemd unit or container; or none",
	  "CGROUP", FIELD(TEXT, cgroup), .reset = "none", .status = { 20, "Cgroup" } },
	{ "mux-interval", 0, "MS", "rotate the sets every MS milliseconds; 0 to go by --overhead",
	  "MUX_INTERVAL", FIELD(NUMBER, mux_interval_ms), .max = 60000,
	  .status = { 11, "Mux interval", "automatic", .unit = " ms" } },
	{ "overhead", 0, "PERCENT",
	  "what switching and sampling may cost (" COMMAND_OVERHEAD "; the daemon " DAEMON_OVERHEAD
	  ")",
	  "OVERHEAD", FIELD(TEXT, overhead), .convert = checked_overhead, .reset = "default",
	  .status = { 19, "Overhead" } },
	{ "counters", 0, "N", "use only N counters, and one for every event; 0 for no limit",
	  "COUNTERS", FIELD(NUMBER, counters), .max = OP_MAX_EVENTS, .status = { 12, "Counters" } },
	{ "engine", 0, "auto|driver|perf", "what rotates the sets", "ENGINE", FIELD(CHOICE, engine),
	  .status = { 10, "Engine", "auto" } },
	{ "marks", 0, "ADAPTER", "memory, bus:FILE[@OFFSET], output:PORT, direct:PORT or none",
	  "MARKS", FIELD(TEXT, marks), .convert = marking_spell, .reset = "memory",
	  .status = { 16, "Marks" } },
	{ "max-size", 0, "SIZE",
	  "stop when the session is this large (none; the daemon " DAEMON_MAX_SIZE ")", "MAX_SIZE",
	  FIELD(TEXT, max_size), .convert = checked_size, .status = { 17, "Max size" } },
	{ "keep", 0, "TIME", "drop what is older, and at --max-size the oldest; or none", "KEEP",
	  FIELD(TEXT, keep), .convert = checked_keep, .reset = "none", .status = { 23, "Keep" } },
	{ "share", 0, OP_READERS_NAMES,
	  "who else may read the session (none; system-wide oprofile)", "SHARE", FIELD(TEXT, share),
	  .convert = checked_readers, .status = { 18, "Shared with" } },
	{ "buffer-size", 0, "WORDS", "the most that one read from the driver returns", "BUF_SIZE",
	  FIELD(NUMBER, buffer_size), .min = 512, .max = MAX_BUFFER_SIZE, .or_zero = true,
	  .status = { 7, "Buffer size" } },
	{ "buffer-watershed", 0, "WORDS", "read when only this much of that is still free",
	  "BUF_WATERSHED", FIELD(NUMBER, buffer_watershed), .max = MAX_BUFFER_SIZE - 1,
	  .status = { 8, "CPU buffer watershed" } },
	{ "cpu-buffer-size", 0, "SAMPLES", "the size of the driver's buffer for each CPU",
	  "CPU_BUF_SIZE", FIELD(NUMBER, cpu_buffer_size), .min = 256, .max = 1 << 20,
	  .or_zero = true, .unset = "0", .status = { 9, "CPU buffer size" } },
	{ "callgraph", 'c', "DEPTH", "record call stacks this deep; 0 for none", "CALLGRAPH",
	  FIELD(NUMBER, callgraph), .max = MAX_CALLGRAPH_DEPTH, .unset = "0",
	  .status = { 6, "Call-graph depth", "0" } },
	{ "stacks", 'g', NULL, "record whole call stacks: --callgraph=" FULL_CALLGRAPH, NULL,
	  FIELD(NUMBER, callgraph), .max = MAX_CALLGRAPH_DEPTH, .implied = FULL_CALLGRAPH },
	{ "unwind", 0, "auto|fp", "find callers by unwind tables, or by frame pointers alone",
	  "UNWIND", FIELD(CHOICE, unwind), .status = { 21, "Unwinding" } },
	{ "stack-bytes", 0, "BYTES",
	  "how much of its stack a sample copies to unwind (" G_STRINGIFY(DEFAULT_STACK_BYTES) ")",
	  "STACK_BYTES", FIELD(NUMBER, stack_bytes), .min = 512, .max = MAX_STACK_BYTES,
	  .or_zero = true, .status = { 22, "Stack bytes" } },
	{ "kernel-range", 0, "START,END", "no effect: the range is read from the kernel",
	  "KERNEL_RANGE", FIELD(TEXT, kernel_range), .convert = checked_range },
};

const struct separation_name separation_names[NR_SEPARATIONS] = {
	{ "library", "LIB" },
	{ "kernel", "KERNEL" },
	{ "thread", "THREAD" },
	{ "cpu", "CPU" },
};

const unsigned int nr_settings = G_N_ELEMENTS(setting_table);
G_STATIC_ASSERT(G_N_ELEMENTS(setting_table) <= MAX_SETTINGS);
