// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is this process's JIT map. A line "+" makes us read it; "=" also starts it afresh. */
#include "opcontrol/collect/jit_map.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

static void look_up(const jit_map *map, uint64_t address)
{
	const struct jit_function *function = jit_map_find(map, address);

	if (!function)
		return;
	g_assert(function->start <= address && address < function->end);
	g_assert(jit_map_find(map, function->start) == function);
	g_assert(jit_map_find(map, function->end - 1) == function);
	g_assert(!strchr(function->name, '\n'));
}

static void write_line(jit_map *map, int fd, const GString *line)
{
	if (g_str_equal(line->str, "+") || g_str_equal(line->str, "="))
		jit_map_update(map);
	if (g_str_equal(line->str, "="))
		g_assert(!ftruncate(fd, 0));
	else
		g_assert(write(fd, line->str, line->len) >= 0 && write(fd, "\n", 1) == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
	g_autoptr(GArray) starts = g_array_new(false, false, sizeof(uint64_t));
	jit_map *map = jit_map_new(getpid(), op_now());

	unlink(path);

	op_autoclose int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);

	while (size) {
		g_autoptr(GString) line = fuzz_take(&data, &size, "\n");
		uint64_t start = strtoull(line->str, NULL, 16);

		write_line(map, fd, line);
		g_array_append_val(starts, start);
	}
	jit_map_finish(map);
	unlink(path);
	for (guint i = 0; i < starts->len; i++)
		for (int step = -1; step <= 1; step++)
			look_up(map, g_array_index(starts, uint64_t, i) + step);
	jit_map_free(map);
	return 0;
}
