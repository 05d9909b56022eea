// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/base/util.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_CPU_NUMBER 65535

void op_close(int *fd)
{
	int cause = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = cause;
}

int op_reopen(int fd, int access_mode)
{
	g_autofree char *path = g_strdup_printf(OP_FD_PATH, fd);

	return open(path, access_mode | O_NONBLOCK | O_CLOEXEC);
}

static int64_t namespace_offset_ns;

/*
 * Before main(), since a sandbox cannot open files. The offsets shown are those of our children's
 * namespace, which is nearly always ours too.
 */
static __attribute__((constructor)) void read_namespace_offset(void)
{
	g_autofree char *offsets = op_read_text("/proc/self/timens_offsets");
	g_autofree char *ours = g_file_read_link("/proc/self/ns/time", NULL);
	g_autofree char *shown = g_file_read_link("/proc/self/ns/time_for_children", NULL);
	char *next = offsets ? strchr(offsets, ' ') : NULL;

	if (!next || g_strcmp0(ours, shown))
		return;
	namespace_offset_ns = strtoll(next, &next, 10) * (int64_t)OP_NS_PER_S;
	namespace_offset_ns += strtoll(next, NULL, 10);
}

uint64_t op_namespace_time(uint64_t time)
{
	return time + namespace_offset_ns;
}

uint64_t op_clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * OP_NS_PER_S + time.tv_nsec;
}

uint64_t op_now(void)
{
	return op_clock_ns(CLOCK_MONOTONIC) - namespace_offset_ns;
}

bool op_parse_u64(const char *text, uint64_t *value)
{
	char *end;

	if (!g_ascii_isdigit(*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, 0);
	return !errno && !*end;
}

char *op_read_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	g_autofree char *path = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

static int is_no_dot(const struct dirent *entry)
{
	return !g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..");
}

/* Unlike alphasort(), the same in every locale. */
static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

GPtrArray *op_list_directory(int base_fd, const char *format, ...)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	struct dirent **entries = NULL;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *path = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	int length = scandirat(base_fd, path, &entries, is_no_dot, compare_entries);

	for (int i = 0; i < length; i++) {
		g_ptr_array_add(names, g_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return names;
}

bool op_write_all(int fd, const void *data, size_t size)
{
	const char *next = data;

	while (size) {
		ssize_t written = write(fd, next, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return false;
		next += written;
		size -= written;
	}
	return true;
}

/* Format characters include the overrides that reverse the rest of a line. */
static bool is_printable(gunichar c)
{
	if (!g_unichar_validate(c))
		return false;

	GUnicodeType type = g_unichar_type(c);

	return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
	       type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *op_printable(const char *text)
{
	GString *safe = g_string_new(NULL);

	while (*text) {
		gunichar c = g_utf8_get_char_validated(text, -1);

		if (is_printable(c)) {
			g_string_append_unichar(safe, c);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(safe, "\\x%02x", (unsigned char)*text++);
		}
	}
	return g_string_free(safe, false);
}

static bool add_cpu_range(GArray *cpus, const char *range)
{
	g_auto(GStrv) ends = g_strsplit(range, "-", 2);
	guint64 first, last;

	if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 0, MAX_CPU_NUMBER, &first, NULL))
		return false;
	last = first;
	if (ends[1] && !g_ascii_string_to_unsigned(ends[1], 10, first, MAX_CPU_NUMBER, &last, NULL))
		return false;
	for (unsigned int cpu = first; cpu <= last; cpu++)
		g_array_append_val(cpus, cpu);
	return true;
}

GArray *op_parse_cpu_list(const char *text)
{
	g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(unsigned int));
	g_auto(GStrv) ranges = g_strsplit(text, ",", -1);

	for (char **range = ranges; *range; range++)
		if (!add_cpu_range(cpus, *range))
			return NULL;
	return g_steal_pointer(&cpus);
}

GArray *op_online_cpus(void)
{
	g_autofree char *list = op_read_text("/sys/devices/system/cpu/online");

	if (!list)
		list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	return op_parse_cpu_list(list);
}
