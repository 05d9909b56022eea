// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/symbols/dwarf_inlines.h"

#include "libop/base/util.h"

#include <dwarf.h>

#define MAX_NESTING 512

struct query {
	uint64_t address;
	const void *scope; /* the innermost entry so far that holds it, or NULL */
	uint32_t *call;
};

struct walk {
	op_dwarf_file *file;
	uint64_t code_start, code_end;
	struct query *queries; /* in order of address */
	size_t count;
	GVariantBuilder calls;
	uint32_t nr_calls;
};

/* A function or an inlined call. */
struct scope {
	const void *entry;
	uint32_t call;
};

static struct query *first_query_from(const struct walk *walk, uint64_t address)
{
	size_t low = 0, high = walk->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (walk->queries[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return &walk->queries[low];
}

/* Gives @inner those queries of @outer that lie in @die. Returns whether there are any. */
static bool narrow(struct walk *walk, Dwarf_Die *die, struct scope outer, struct scope inner)
{
	const struct query *last = walk->queries + walk->count;
	Dwarf_Addr base, start, end;
	bool found = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* The linker leaves what it discards at 0 or -1. */
		if (start < walk->code_start || end > walk->code_end)
			continue;
		for (struct query *query = first_query_from(walk, start);
		     query < last && query->address < end; query++) {
			if (query->scope != outer.entry)
				continue;
			query->scope = inner.entry;
			*query->call = inner.call;
			found = true;
		}
	}
	return found;
}

static const char *name_of(op_dwarf_file *file, const Dwarf_Die *die)
{
	static const unsigned int best_first[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
						   DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < G_N_ELEMENTS(best_first); i++)
		if (op_dwarf_file_inherit(file, *die, best_first[i], &attribute))
			return op_dwarf_file_text(file, &attribute);
	return NULL;
}

static uint32_t line_of(Dwarf_Attribute *attribute)
{
	Dwarf_Word line;

	return dwarf_formudata(attribute, &line) ? 0 : (uint32_t)line;
}

static void add_call(struct walk *walk, Dwarf_Die *die, uint32_t outer)
{
	op_dwarf_file *file = walk->file;
	Dwarf_Attribute value;
	uint32_t line = line_of(op_dwarf_file_inherit(file, *die, DW_AT_decl_line, &value));
	uint32_t call_line = line_of(dwarf_attr(die, DW_AT_call_line, &value));
	const char *source = op_dwarf_file_source(
		file, op_dwarf_file_inherit(file, *die, DW_AT_decl_file, &value));
	const char *call_source =
		op_dwarf_file_source(file, dwarf_attr(die, DW_AT_call_file, &value));

	g_variant_builder_add(&walk->calls, "(u^ayu^ayu^ay)", outer, name_of(file, die) ?: "", line,
			      source ?: "", call_line, call_source ?: "");
	walk->nr_calls++;
}

/* Makes @scope that of the children of @die. Returns whether they can matter. */
static bool enter(struct walk *walk, Dwarf_Die *die, struct scope *scope)
{
	struct scope outer = *scope;

	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		/* Even if it holds no query, it may hold a function that does. */
		*scope = (struct scope){ die->addr, 0 };
		narrow(walk, die, (struct scope){ 0 }, *scope);
		return true;
	case DW_TAG_inlined_subroutine:
		*scope = (struct scope){ die->addr, walk->nr_calls + 1 };
		if (!outer.entry || !narrow(walk, die, outer, *scope))
			return false;
		add_call(walk, die, outer.call);
		return true;
	default:
		return true;
	}
}

static void walk_unit(struct walk *walk, Dwarf_Die *root)
{
	struct {
		Dwarf_Die die;
		struct scope around;
	} path[MAX_NESTING] = { 0 };

	for (int depth = dwarf_child(root, &path[0].die) ? -1 : 0; depth >= 0;) {
		struct scope scope = path[depth].around;

		if (enter(walk, &path[depth].die, &scope) && depth + 1 < MAX_NESTING &&
		    !dwarf_child(&path[depth].die, &path[depth + 1].die)) {
			path[++depth].around = scope;
			continue;
		}
		while (depth >= 0 && dwarf_siblingof(&path[depth].die, &path[depth].die))
			depth--;
	}
}

static int compare_queries(const void *left, const void *right)
{
	const struct query *a = left, *b = right;

	return OP_COMPARE(a->address, b->address);
}

GVariant *op_dwarf_find_inlines(op_dwarf_file *file, uint64_t code_start, uint64_t code_end,
				const uint64_t *addresses, size_t count)
{
	g_autofree struct query *queries = g_new(struct query, count + 1);
	g_autofree uint32_t *innermost = g_new0(uint32_t, count + 1);
	struct walk walk = { file, code_start, code_end, queries, .count = count };
	const struct scope none = { 0 };
	Dwarf *units = op_dwarf_file_units(file);
	Dwarf_Die root;

	for (size_t i = 0; i < count; i++)
		queries[i] = (struct query){ addresses[i], NULL, &innermost[i] };
	qsort(queries, count, sizeof(*queries), compare_queries);
	g_variant_builder_init(&walk.calls, G_VARIANT_TYPE("a(uayuayuay)"));
	for (Dwarf_CU *unit = NULL;
	     units && !dwarf_get_units(units, unit, &unit, NULL, NULL, &root, NULL);)
		if (narrow(&walk, &root, none, none))
			walk_unit(&walk, &root);
	return g_variant_new("(a(uayuayuay)@au)", &walk.calls,
			     g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, innermost, count,
						       sizeof(*innermost)));
}
