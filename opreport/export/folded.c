// SPDX-License-Identifier: GPL-2.0-or-later
/* Folded stacks, for flame graph tools: "main;parse;read 1200" for each stack of one event. */
#include "opreport/export/export.h"

#include <inttypes.h>

struct folder {
	enum demangling demangling;
	unsigned int group_by;
	GHashTable *frames; /* escaped names, by function */
	GTree *lines;	    /* events, by the text of their stack */
};

/*
 * The format has no quoting. Besides the separator, readers trim a line, may take "# " for a
 * comment and U+2028 for a newline, and take a number that ends a stack for a second weight.
 */
static bool needs_escape(const char *name, const char *at)
{
	if (*at == ' ')
		return at == name || !at[strspn(at, " ." G_CSET_DIGITS)];
	return *at == ';' || (*at == '#' && at == name) || g_unichar_isspace(g_utf8_get_char(at));
}

static char *escape(const char *name)
{
	GString *text = g_string_new(NULL);

	for (const char *at = name; *at;) {
		bool escaped = needs_escape(name, at);

		for (const char *end = g_utf8_next_char(at); at < end; at++)
			if (escaped)
				g_string_append_printf(text, "\\x%02x", (unsigned char)*at);
			else
				g_string_append_c(text, *at);
	}
	return g_string_free(text, false);
}

static const char *frame_of(struct folder *folder, const struct op_function *function)
{
	char *frame = g_hash_table_lookup(folder->frames, function);

	if (!frame) {
		g_autofree char *name = export_frame_name(function, folder->demangling);
		/* flamegraph.pl knows this mark. */
		g_autofree char *marked = g_strconcat(name, function->inlined ? "_[i]" : "", NULL);

		frame = escape(marked);
		g_hash_table_insert(folder->frames, (void *)function, frame);
	}
	return frame;
}

static void prepend_name(GString *stack, const struct group *group, unsigned int by)
{
	g_autofree char *name = group_name(&group->key, by);
	g_autofree char *frame = escape(name);

	g_string_prepend(g_string_prepend_c(stack, ';'), frame);
}

static char *fold(struct folder *folder, const struct stack_node *leaf)
{
	size_t depth = 0;

	for (const struct stack_node *at = leaf; at->function; at = at->parent)
		depth++;

	g_autofree const char **frames = g_new0(const char *, depth + 1);

	for (const struct stack_node *at = leaf; at->function; at = at->parent)
		frames[--depth] = frame_of(folder, at->function);

	g_autofree char *calls = g_strjoinv(";", (char **)frames);
	GString *stack = g_string_new(calls);

	/* By name alone, so that like workers add up. */
	if (leaf->group)
		prepend_name(stack, leaf->group, folder->group_by);
	if (leaf->group && folder->group_by == BY_THREAD)
		prepend_name(stack, leaf->group, BY_PROCESS);
	return g_string_free(stack, false);
}

/* Different functions may have the same name, and so different stacks the same text. */
static void add_stack(void *context, const struct stack_node *leaf, const uint64_t *events)
{
	struct folder *folder = context;
	g_autofree char *stack = fold(folder, leaf);
	uint64_t *sum = g_tree_lookup(folder->lines, stack);

	if (sum)
		*sum += *events;
	else
		g_tree_insert(folder->lines, g_steal_pointer(&stack),
			      g_memdup2(events, sizeof(*events)));
}

static int compare_stacks(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

static gboolean put_line(void *stack, void *events, void *out)
{
	fprintf(out, "%s %" PRIu64 "\n", (char *)stack, *(uint64_t *)events);
	return false;
}

static bool fail_several_events(const table *t, GError **error)
{
	g_auto(GStrv) names = export_event_names(t, false);
	g_autofree char *list = g_strjoinv(", ", names);
	bool has_twins = false;

	for (unsigned int i = 0; i < t->nr_columns; i++)
		for (unsigned int j = 0; j < i; j++)
			has_twins |= t->columns[i].event->name == t->columns[j].event->name;
	return op_fail(
		error, OP_ERROR_INPUT,
		"folded stacks hold one event, and there are %u (%s); choose with event:NAME%s",
		t->nr_columns, list, has_twins ? ", count:N and unit-mask:N" : "");
}

static bool folded_prepare(const struct report *report, GError **error)
{
	const table *t = report->table;

	if (t->nr_columns > 1)
		return fail_several_events(t, error);
	if (!t->columns[0].total->figure.measured)
		return op_fail(error, OP_ERROR_INPUT,
			       "%s was not measured; choose another event, or record for longer",
			       t->columns[0].name);
	return true;
}

static void folded_write(FILE *out, const struct report *report)
{
	g_autoptr(GHashTable) frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GTree) lines = g_tree_new_full(compare_stacks, NULL, g_free, g_free);

	export_stacks(report->table, add_stack,
		      &(struct folder){ report->style->demangling, report->style->group_by, frames,
					lines });
	g_tree_foreach(lines, put_line, out);
}

const struct format folded_format = {
	.name = "folded",
	.output = OUTPUT_ATOMIC,
	.prepare = folded_prepare,
	.writers = { { REPORT_IMAGES, folded_write, NEEDS_STACKS, 0 },
		     { REPORT_GROUPS, folded_write, NEEDS_STACKS, 0 },
		     { REPORT_GROUPS | REPORT_SYMBOLS, folded_write, NEEDS_STACKS, 0 },
		     { REPORT_SYMBOLS, folded_write, NEEDS_STACKS, 0 } },
};
