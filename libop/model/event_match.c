// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/model/event_match.h"

#include <inttypes.h>
#include <string.h>

enum field {
	COUNT,
	UNIT_MASK,
	KERNEL,
	USER,
	FIELDS
};

static bool same(const char *a, const char *b)
{
	return !g_ascii_strcasecmp(a, b);
}

bool op_parse_modes(const char *word, bool *kernel, bool *user)
{
	if (!same(word, "u") && !same(word, "k") && !same(word, "uk") && !same(word, "ku"))
		return false;
	*kernel = !same(word, "u");
	*user = !same(word, "k");
	return true;
}

static const char *generic_name(const char *name, uint64_t unit_mask)
{
	const struct op_event_alias *alias = op_event_alias_find(name);

	return alias && (!unit_mask || unit_mask == alias->unit_mask) ? alias->generic : name;
}

/* A watchpoint's name has its address in hexadecimal and its offset in decimal. */
static char *with_usual_numbers(const char *name)
{
	const char *plus = strchrnul(name, '+');
	uint64_t number;

	if (g_ascii_strncasecmp(name, "watch.", strlen("watch.")))
		return g_strdup(name);
	if (op_parse_u64(name + strlen("watch."), &number))
		return g_strdup_printf("watch.0x%" PRIx64, number);
	if (!*plus || !op_parse_u64(plus + 1, &number))
		return g_strdup(name);
	return number ? g_strdup_printf("%.*s+%" PRIu64, (int)(plus - name), name, number)
		      : g_strndup(name, plus - name);
}

static enum op_match match_name(const struct op_event *event, const char *name)
{
	g_autofree char *usual = with_usual_numbers(name);
	const char *generic = generic_name(event->name, event->unit_mask);

	if (same(event->name, name) || same(event->name, usual))
		return OP_MATCH_NAME;
	if (event->unit_mask_name) {
		g_autofree char *whole = g_strjoin(".", event->name, event->unit_mask_name, NULL);

		return same(whole, name) ? OP_MATCH_ALIAS : OP_MATCH_NONE;
	}
	if (same(generic, same(name, "default") ? "cycles" : generic_name(name, 0)))
		return OP_MATCH_ALIAS;
	return same(name, "default") && same(event->name, "cpu-clock") ? OP_MATCH_STAND_IN
								       : OP_MATCH_NONE;
}

/* An empty field says nothing. */
static bool has_number(const char *field, uint64_t value)
{
	uint64_t number;

	return !field || !*field || (op_parse_u64(field, &number) && number == value);
}

static bool has_mask(const struct op_event *event, const char *field)
{
	const struct op_event_alias *alias = op_event_alias_find(event->name);

	/* OProfile's names have one mask each, for which 0 will do. */
	return has_number(field, event->unit_mask) ||
	       (alias && alias->unit_mask == event->unit_mask && has_number(field, 0)) ||
	       (event->unit_mask_name && same(field, event->unit_mask_name));
}

static bool has_fields(const struct op_event *event, char **words)
{
	const char *fields[FIELDS] = { NULL };
	unsigned int length = 0;
	bool kernel, user;

	for (; *words; words++) {
		if (op_parse_modes(*words, &kernel, &user)) {
			if (event->kernel != kernel || event->user != user)
				return false;
		} else if (length == FIELDS) {
			return false;
		} else {
			fields[length++] = *words;
		}
	}
	if (length == 1 && has_mask(event, fields[0]))
		return true;
	return has_number(fields[COUNT], event->count) && has_mask(event, fields[UNIT_MASK]) &&
	       has_number(fields[KERNEL], event->kernel) && has_number(fields[USER], event->user);
}

enum op_match op_event_match(const struct op_event *event, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ":", -1);

	if (!event->name || !words[0])
		return OP_MATCH_NONE;

	g_autofree char *tracepoint =
		words[1] ? g_strjoin(".", "trace", words[0], words[1], NULL) : NULL;

	if (tracepoint && same(event->name, tracepoint))
		return has_fields(event, words + 2) ? OP_MATCH_NAME : OP_MATCH_NONE;
	return has_fields(event, words + 1) ? match_name(event, words[0]) : OP_MATCH_NONE;
}
