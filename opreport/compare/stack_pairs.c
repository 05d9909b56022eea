// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/compare/stack_pairs.h"

#include <string.h>

/* What is needed only while the trees are merged. */
struct merger {
	stack_pairs *pairs;
	enum demangling demangling;
	GHashTable *names;  /* by function */
	GHashTable *frames; /* a set, by parent and name */
};

static void name_free(void *data)
{
	struct frame_name *name = data;

	g_free(name->image);
	g_free(name->symbol);
	g_free(name);
}

static int compare_names(const void *left, const void *right)
{
	const struct frame_name *a = left, *b = right;

	return strcmp(a->image, b->image) ?: g_strcmp0(a->symbol, b->symbol);
}

static const struct frame_name *name_of(struct merger *m, const struct op_function *function)
{
	struct frame_name *name = g_hash_table_lookup(m->names, function);

	if (name)
		return name;

	g_autofree char *image = lasting_name(function->binary);
	g_autofree char *symbol = name_of_function(function, m->demangling);

	name = g_tree_lookup(m->pairs->by_name, &(struct frame_name){ image, symbol, 0 });
	if (!name) {
		name = g_new(struct frame_name, 1);
		*name = (struct frame_name){ g_steal_pointer(&image), g_steal_pointer(&symbol),
					     m->pairs->names->len };
		g_ptr_array_add(m->pairs->names, name);
		g_tree_insert(m->pairs->by_name, name, name);
	}
	g_hash_table_insert(m->names, (void *)function, name);
	return name;
}

static guint hash_frame(const void *key)
{
	const struct frame_pair *frame = key;

	return 31 * g_direct_hash(frame->parent) + frame->name->number;
}

static gboolean are_same_frame(const void *left, const void *right)
{
	const struct frame_pair *a = left, *b = right;

	return a->parent == b->parent && a->name == b->name;
}

static struct frame_pair *child_of(struct merger *m, struct frame_pair *parent,
				   const struct op_function *function)
{
	struct frame_pair key = { .name = name_of(m, function),
				  .parent = parent,
				  .next_sibling = parent->first_child,
				  .depth = parent->depth + 1 };
	struct frame_pair *frame = g_hash_table_lookup(m->frames, &key);

	if (frame)
		return frame;
	parent->first_child = g_memdup2(&key, sizeof(key));
	g_hash_table_add(m->frames, parent->first_child);
	return parent->first_child;
}

static const struct stack_node *root_of(const stack_pairs *s, int side)
{
	return stack_tree_root(s->comparison->pairing->tables[side]->stacks);
}

static void merge_side(struct merger *m, int side, struct frame_pair *frame)
{
	const struct stack_node *last = root_of(m->pairs, side), *node;

	m->pairs->of[side] = g_ptr_array_new();
	g_ptr_array_add(m->pairs->of[side], frame);
	for (; (node = stack_node_next(last)); last = node) {
		for (; last != node->parent; last = last->parent)
			frame = frame->parent;
		frame = child_of(m, frame, node->function);
		g_ptr_array_add(m->pairs->of[side], frame);
	}
}

static struct frame_pair *next_frame(const struct frame_pair *frame)
{
	if (frame->first_child)
		return frame->first_child;
	while (frame && !frame->next_sibling)
		frame = frame->parent;
	return frame ? frame->next_sibling : NULL;
}

stack_pairs *stack_pairs_new(const comparison *c, enum demangling demangling)
{
	stack_pairs *s = g_new(stack_pairs, 1);
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) frames = g_hash_table_new(hash_frame, are_same_frame);
	struct merger merger = { s, demangling, names, frames };
	struct frame_pair *root = g_new0(struct frame_pair, 1);

	*s = (stack_pairs){ .comparison = c,
			    .names = g_ptr_array_new_with_free_func(name_free),
			    .frames = g_ptr_array_new_with_free_func(g_free),
			    .by_name = g_tree_new(compare_names) };
	for (int side = 0; side < NR_SIDES; side++)
		merge_side(&merger, side, root);
	for (struct frame_pair *frame = root; frame; frame = next_frame(frame))
		g_ptr_array_add(s->frames, frame);
	return s;
}

void stack_pairs_free(stack_pairs *s)
{
	g_tree_unref(s->by_name);
	g_ptr_array_unref(s->of[BEFORE]);
	g_ptr_array_unref(s->of[AFTER]);
	g_ptr_array_unref(s->frames);
	g_ptr_array_unref(s->names);
	g_free(s);
}

static void weigh_side(stack_pairs *s, unsigned int pair, int side)
{
	const pairing *p = s->comparison->pairing;
	unsigned int column = g_array_index(p->columns, struct column_pair, pair).at[side];
	const struct stack_node *node = root_of(s, side);

	for (guint i = 0; i < s->frames->len; i++) {
		struct frame_pair *frame = s->frames->pdata[i];

		frame->own[side] = frame->events[side] = 0;
	}
	for (guint i = 0; node; i++, node = stack_node_next(node))
		((struct frame_pair *)s->of[side]->pdata[i])->own[side] +=
			stack_node_sum(node, column).events / pairing_repeats(p, side);
	for (guint i = s->frames->len; i--;) {
		struct frame_pair *frame = s->frames->pdata[i];

		frame->events[side] += frame->own[side];
		if (frame->parent)
			frame->parent->events[side] += frame->events[side];
	}
}

/* From -1, if all of it went, to 1, if all of it is new. */
static double growth(const double events[NR_SIDES])
{
	double size = events[BEFORE] + events[AFTER];

	return size > 0 ? (events[AFTER] - events[BEFORE]) / size : 0;
}

/*
 * A verdict is on a function, whoever called it. It is not pinned on a stack in which the function
 * stayed much as it was, or moved the other way.
 */
static bool takes_part(const struct frame_pair *frame, const struct difference *finding)
{
	return growth(frame->own) / growth(finding->means) >= 0.5;
}

static void hand_out_findings(stack_pairs *s, unsigned int pair)
{
	g_autoptr(GHashTable) findings = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < s->comparison->differences->len; i++) {
		struct difference *d = comparison_at(s->comparison, i);

		if (d->pair != pair || !d->function || !op_change_is_finding(&d->change))
			continue;

		struct frame_name key = { d->function->image, (char *)d->function->symbol, 0 };
		struct frame_name *name = g_tree_lookup(s->by_name, &key);

		if (name)
			g_hash_table_insert(findings, name, d);
	}
	for (guint i = 0; i < s->frames->len; i++) {
		struct frame_pair *frame = s->frames->pdata[i];
		const struct difference *d = g_hash_table_lookup(findings, frame->name);

		frame->finding = d && takes_part(frame, d) ? d : NULL;
	}
}

void stack_pairs_weigh(stack_pairs *s, unsigned int pair)
{
	for (int side = 0; side < NR_SIDES; side++)
		weigh_side(s, pair, side);
	hand_out_findings(s, pair);
}
