// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the lines "preset NAME = EVENT, ..." and "metric NAME = EXPRESSION". */
#include "libop/events/preset.h"

#include "libop/base/text_file.h"

#include <string.h>

__asm__(".pushsection .rodata\n"
	".globl op_presets_text\n"
	"op_presets_text: .incbin \"libop/events/presets.txt\"\n"
	".byte 0\n"
	".popsection");
extern const char op_presets_text[];

static bool parse_line(char *text, struct op_preset_line *line)
{
	char *keyword = strsep(&text, " \t"), *equals = text ? strchr(text, '=') : NULL;

	if (!equals)
		return false;
	if (!line->file && strchr(keyword, ':')) {
		line->vendors = g_intern_string(strchr(keyword, ':') + 1);
		*strchr(keyword, ':') = '\0';
	}
	if (!g_ascii_strcasecmp(keyword, "metric")) {
		line->text = g_intern_string(g_strchug(text));
		return true;
	}
	*equals = '\0';
	line->text = g_intern_string(g_strchug(equals + 1));
	line->preset = g_intern_string(g_strstrip(text));
	return !g_ascii_strcasecmp(keyword, "preset") && *line->preset && *line->text;
}

static GArray *parse(char **texts, const char *file, GError **error)
{
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct op_preset_line));

	for (unsigned int i = 0; texts[i]; i++) {
		struct op_preset_line line = { .file = file, .number = i + 1 };

		if (!*texts[i])
			continue;
		if (!parse_line(texts[i], &line)) {
			g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
				    "%s, line %u: not understood; write 'preset NAME = EVENT, ...' "
				    "or 'metric NAME = EXPRESSION'",
				    file, line.number);
			return NULL;
		}
		g_array_append_val(lines, line);
	}
	return g_steal_pointer(&lines);
}

GArray *op_preset_built_in(void)
{
	g_auto(GStrv) texts = op_text_lines(op_presets_text);

	return parse(texts, NULL, NULL);
}

static GArray *load_file(const char *name, GError **error)
{
	g_autofree char *here = g_get_current_dir();
	g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "" : here, name, NULL);
	g_auto(GStrv) texts = op_text_file_lines(path, "preset", error);
	g_autoptr(GArray) lines = texts ? parse(texts, g_intern_string(path), error) : NULL;

	for (unsigned int i = 0; lines && i < lines->len; i++)
		if (g_array_index(lines, struct op_preset_line, i).preset)
			return g_steal_pointer(&lines);
	if (lines)
		g_set_error(error, OP_ERROR, OP_ERROR_INPUT,
			    "%s lists no events; add a line 'preset NAME = EVENT, ...'", path);
	return NULL;
}

static bool names_file(const char *name)
{
	return strchr(name, '/') || g_file_test(name, G_FILE_TEST_EXISTS);
}

bool op_preset_exists(const char *name)
{
	g_autoptr(GArray) lines = names_file(name) ? NULL : op_preset_load(name, NULL);

	return lines || names_file(name);
}

GArray *op_preset_load(const char *name, GError **error)
{
	g_autoptr(GArray) all = op_preset_built_in();
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct op_preset_line));
	g_autoptr(GString) names = g_string_new(NULL);
	const char *last = NULL;

	for (unsigned int i = 0; i < all->len; i++) {
		const struct op_preset_line *line = &g_array_index(all, struct op_preset_line, i);

		if (!line->preset)
			continue;
		if (!g_ascii_strcasecmp(line->preset, name))
			g_array_append_vals(lines, line, 1);
		if (line->preset != last)
			g_string_append_printf(names, "%s, ", line->preset);
		last = line->preset;
	}
	if (lines->len)
		return g_steal_pointer(&lines);
	if (names_file(name))
		return load_file(name, error);
	g_set_error(
		error, OP_ERROR, OP_ERROR_INPUT,
		"unknown preset '%s'; use %stopdown, a group of 'ophelp --metrics' or a file's name",
		name, names->str);
	return NULL;
}
