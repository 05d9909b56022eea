// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/metrics/topdown.h"

#include <math.h>
#include <string.h>

#define MAX_LEVEL 8

/* In the order shown. The thresholds are Intel's, in percent; 0 for what is never a bottleneck. */
static const struct topic {
	const char *path, *title;
	double threshold;
	const char *bound_by, *advice;
} topics[] = {
	{ "frontend", "front end", 15, "the front end",
	  "Look at the size and layout of its code, and at instruction cache and TLB misses." },
	{ "frontend/latency", "fetch latency", 0, "waiting for instructions",
	  "Look at instruction cache and TLB misses; profile-guided layout or huge pages for code help." },
	{ "frontend/bandwidth", "fetch bandwidth", 0, "decoding",
	  "Look for hot loops that outgrow the micro-op cache, or have many taken branches." },
	{ "speculation", "bad speculation", 15, "bad speculation",
	  "Look for branches that depend on data, with --event=branch-misses and opannotate." },
	{ "speculation/mispredicts", "branch mispredicts", 0, "mispredicted branches",
	  "Find them with --event=branch-misses and opannotate; sort the data, or do without them." },
	{ "speculation/clears", "machine clears", 0, "machine clears",
	  "Look for cache lines that threads share, and for code that is being rewritten." },
	{ "backend", "back end", 20, "the back end",
	  "Its cache and TLB misses (--preset=cache,tlb) tell whether it waits for memory." },
	{ "backend/memory", "memory", 0, "memory",
	  "Find the loads that miss with --preset=cache,tlb and opannotate; touch less data, or in order." },
	{ "backend/core", "core", 0, "the core's execution units",
	  "Look for divisions and long chains of dependent instructions, with opannotate -a." },
	{ "smt", "other thread", 20, "the other thread of its core",
	  "Run it on cores of its own, and measure again." },
	{ "retiring", "retiring", 0, NULL, NULL },
	{ "retiring/light", "light operations", 0, NULL, NULL },
	{ "retiring/heavy", "heavy operations", 0, NULL, NULL },
};

static const struct topic *topic_of(const struct op_formula *formula)
{
	for (size_t i = 0; !formula->is_hint && i < G_N_ELEMENTS(topics); i++)
		if (g_str_equal(formula->topic, topics[i].path))
			return &topics[i];
	return NULL;
}

static bool lies_below(const struct op_formula *formula, const char *parent)
{
	const char *slash = strrchr(formula->topic, '/');
	size_t length = slash ? (size_t)(slash - formula->topic) : 0;

	if (formula->is_hint)
		return *parent && g_str_equal(formula->topic, parent);
	return g_ascii_isalpha(*formula->topic) && length == strlen(parent) &&
	       !strncmp(formula->topic, parent, length);
}

static size_t rank_of(const op_metric *metric)
{
	const struct topic *topic = topic_of(&metric->formula);

	return topic ? (size_t)(topic - topics) : G_N_ELEMENTS(topics) + metric->formula.is_hint;
}

static int compare_ranks(const void *a, const void *b)
{
	return OP_COMPARE(rank_of(*(op_metric *const *)a), rank_of(*(op_metric *const *)b));
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_LEVEL bounds it. */
static void add_children(struct op_topdown_tree *tree, const GPtrArray *sorted, int parent,
			 unsigned int level)
{
	const char *path = parent < 0 ? "" : tree->nodes[parent].metric->formula.topic;

	for (unsigned int i = 0; i < sorted->len && tree->length < OP_MAX_FORMULAS; i++) {
		const op_metric *metric = sorted->pdata[i];
		const struct topic *topic = topic_of(&metric->formula);

		if (!lies_below(&metric->formula, path))
			continue;
		tree->nodes[tree->length++] =
			(struct op_topdown_node){ metric, topic ? topic->title : metric->name,
						  level, parent };
		if (!metric->formula.is_hint && level < MAX_LEVEL)
			add_children(tree, sorted, (int)tree->length - 1, level + 1);
	}
}

bool op_topdown_tree_init(struct op_topdown_tree *tree, const GPtrArray *formulas)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	tree->root = NULL;
	tree->length = 0;
	for (unsigned int i = 0; i < formulas->len; i++) {
		op_metric *metric = formulas->pdata[i];

		if (g_str_equal(metric->formula.topic, OP_ROOT_TOPIC) && metric->nr_operands)
			tree->root = metric;
		g_ptr_array_add(sorted, metric);
	}
	g_ptr_array_sort(sorted, compare_ranks);
	add_children(tree, sorted, -1, 1);
	return tree->root && tree->length;
}

static bool is_share(const struct op_topdown_tree *tree, unsigned int node)
{
	return !tree->nodes[node].metric->formula.is_hint;
}

/* From the third level on, Intel's nodes may overlap, and exceed the one above. */
static void confine(struct op_topdown *result, const struct op_topdown_tree *tree,
		    unsigned int node)
{
	struct op_metric_value *value = &result->values[node];
	const struct op_metric_value *above =
		tree->nodes[node].level == 2 ? &result->values[tree->nodes[node].parent] : NULL;

	value->estimate = CLAMP(value->estimate, 0, 100);
	value->low = CLAMP(value->low, 0, 100);
	value->high =
		fmax(fmin(value->high, above && above->known ? above->high : 100), value->estimate);
}

/* Whether @node's interval lies above those of all its siblings that could be a bottleneck. */
static bool stands_out(const struct op_topdown *result, const struct op_topdown_tree *tree,
		       unsigned int node)
{
	for (unsigned int i = 0; i < tree->length; i++) {
		const struct topic *topic = topic_of(&tree->nodes[i].metric->formula);

		if (i == node || tree->nodes[i].parent != tree->nodes[node].parent ||
		    !is_share(tree, i) || (topic && !topic->bound_by))
			continue;
		if (result->values[i].known && result->values[i].high >= result->values[node].low)
			return false;
	}
	return true;
}

/* Goes down for as long as one part is clearly the most of it. Returns where that ends. */
static unsigned int narrow_down(struct op_topdown *result, const struct op_topdown_tree *tree,
				unsigned int node)
{
	result->is_bottleneck[node] = true;
	for (unsigned int i = node + 1; i < tree->length; i++) {
		const struct op_metric_value *value = &result->values[i];

		if (tree->nodes[i].parent == (int)node && is_share(tree, i) && value->known &&
		    value->low > result->values[node].low / 2 && stands_out(result, tree, i)) {
			result->is_bottleneck[i] = true;
			node = i;
		}
	}
	return node;
}

/* The nearest that has words for it. */
static const struct topic *known_topic(const struct op_topdown_tree *tree, unsigned int node)
{
	while (!topic_of(&tree->nodes[node].metric->formula))
		node = tree->nodes[node].parent;
	return topic_of(&tree->nodes[node].metric->formula);
}

struct findings {
	unsigned int nr_over, over[OP_MAX_FORMULAS]; /* surely above their thresholds */
	bool may_have_more;
};

static void find_over(struct findings *found, const struct op_topdown *result,
		      const struct op_topdown_tree *tree)
{
	for (unsigned int i = 0; i < tree->length; i++) {
		const struct topic *topic = topic_of(&tree->nodes[i].metric->formula);
		const struct op_metric_value *value = &result->values[i];

		if (!topic || !topic->threshold)
			continue;
		if (!value->known || value->low <= topic->threshold) {
			found->may_have_more |= !value->known || value->high > topic->threshold;
		} else if (stands_out(result, tree, i)) {
			*found = (struct findings){ 1, { i }, false };
			return;
		} else {
			found->over[found->nr_over++] = i;
		}
	}
}

static void word_bottlenecks(GString *text, const struct findings *found, struct op_topdown *result,
			     const struct op_topdown_tree *tree)
{
	g_autoptr(GString) advice = g_string_new(NULL);

	for (unsigned int i = 0; i < found->nr_over; i++) {
		unsigned int node = narrow_down(result, tree, found->over[i]);
		const struct topic *topic = known_topic(tree, node);

		g_string_append_printf(text, "%s%s", i ? " and by " : "Bound by ", topic->bound_by);
		if (tree->nodes[node].title != topic->title)
			g_string_append_printf(text, ", mostly %s", tree->nodes[node].title);
		g_string_append_printf(advice, " %s", topic->advice);
	}
	g_string_append_printf(text, "%s.%s", found->may_have_more ? ", and perhaps by more" : "",
			       advice->str);
}

void op_topdown_judge(struct op_topdown *result, const struct op_topdown_tree *tree)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct findings found = { 0 };

	for (unsigned int i = 0; i < tree->length; i++) {
		result->is_bottleneck[i] = false;
		if (result->values[i].known && is_share(tree, i))
			confine(result, tree, i);
	}
	find_over(&found, result, tree);
	if (found.nr_over)
		word_bottlenecks(text, &found, result, tree);
	else if (found.may_have_more)
		g_string_assign(
			text,
			"The intervals are too wide to name a bottleneck. Record for longer.");
	else
		g_string_assign(
			text,
			"No bottleneck: the pipeline is busy with useful work. To be faster it must do less, or use vectors.");
	result->verdict = g_intern_string(text->str);
}
