// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/events/cpu_id.h"

#include "libop/base/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MIDR_VERSION 0x00f0000f /* the variant and the revision */

static const char *x86_id(const char *vendor, uint64_t family, uint64_t model, uint64_t stepping)
{
	g_autofree char *id = g_strdup_printf("%s-%" PRIu64 "-%" PRIX64 "-%" PRIX64, vendor, family,
					      model, stepping);

	return g_intern_string(id);
}

/* Only the first CPU's paragraph is read: the whole file is slow on a large machine. */
static const char *read_x86(const char *root)
{
	g_autofree char *path = g_strconcat(root, "/proc/cpuinfo", NULL);
	FILE *file = fopen(path, "re");
	const char *vendor = NULL;
	uint64_t family = 0, model = 0, stepping = 0;
	char line[4096];

	while (file && fgets(line, sizeof(line), file) && *line != '\n') {
		char *value = line, *key = g_strstrip(strsep(&value, ":"));

		if (value && g_str_equal(key, "vendor_id"))
			vendor = g_intern_string(g_strstrip(value));
		else if (value && g_str_equal(key, "cpu family"))
			family = g_ascii_strtoull(value, NULL, 10);
		else if (value && g_str_equal(key, "model"))
			model = g_ascii_strtoull(value, NULL, 10);
		else if (value && g_str_equal(key, "stepping"))
			stepping = g_ascii_strtoull(value, NULL, 10);
	}
	if (file)
		fclose(file);
	return vendor ? x86_id(vendor, family, model, stepping) : "";
}

const char *op_cpu_id_read(const char *root, unsigned int cpu)
{
	g_autofree char *midr = op_read_text(
		"%s/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1", root, cpu);

	return midr ? g_intern_string(midr) : read_x86(root);
}

static const char *parse_x86(const char *text)
{
	static const char *const vendors[] = { "GenuineIntel", "AuthenticAMD" };
	g_auto(GStrv) parts = g_strsplit(text, "-", -1);
	guint64 family, model, stepping = 0;

	if (g_strv_length(parts) < 3 ||
	    !g_ascii_string_to_unsigned(parts[1], 10, 0, 999, &family, NULL) ||
	    !g_ascii_string_to_unsigned(parts[2], 16, 0, 0xff, &model, NULL) ||
	    (parts[3] &&
	     (parts[4] || !g_ascii_string_to_unsigned(parts[3], 16, 0, 0xf, &stepping, NULL))))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(vendors); i++)
		if (!g_ascii_strcasecmp(parts[0], vendors[i]))
			return x86_id(vendors[i], family, model, stepping);
	return NULL;
}

static const char *parse_arm(const char *text)
{
	guint64 midr;

	if (g_ascii_strncasecmp(text, "0x", 2) ||
	    !g_ascii_string_to_unsigned(text + 2, 16, 0, UINT32_MAX, &midr, NULL))
		return NULL;

	g_autofree char *id = g_strdup_printf("0x%016" PRIx64, (uint64_t)midr);

	return g_intern_string(id);
}

const char *op_cpu_id_parse(const char *text, GError **error)
{
	const char *id = parse_x86(text) ?: parse_arm(text);

	if (!id)
		g_set_error(
			error, OP_ERROR, OP_ERROR_INPUT,
			"bad CPU id '%s'; write it as perf does, like GenuineIntel-6-8F-8, AuthenticAMD-25-11-1 or 0x00000000410fd4f0",
			text);
	return id;
}

bool op_cpu_id_matches(const char *id, const char *pattern)
{
	if (op_cpu_id_is_arm(pattern)) {
		uint64_t ours = g_ascii_strtoull(id, NULL, 16),
			 first = g_ascii_strtoull(pattern, NULL, 16);

		return op_cpu_id_is_arm(id) && !((ours ^ first) & ~MIDR_VERSION) && ours >= first;
	}

	/* A pattern may leave the stepping out. */
	g_autofree char *whole = g_strdup_printf("^(%s)(-[[:xdigit:]]+)?$", pattern);

	return g_regex_match_simple(whole, id, 0, 0);
}
