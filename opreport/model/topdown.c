// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/topdown.h"

bool topdown_tree_of(struct op_topdown_tree *tree, const table *t, GError **error)
{
	if (op_topdown_tree_init(tree, t->formulas))
		return true;
	if (tree->length)
		return op_fail(
			error, OP_ERROR_INPUT,
			"top-down analysis needs all the events of --preset=topdown; record with that, and select no event:");
	return op_fail(
		error, OP_ERROR_INPUT,
		"this recording has no top-down events; record with opcontrol --preset=topdown");
}

static void clear_subject(void *subject)
{
	g_free(((struct subject *)subject)->name);
}

static int compare_subjects(const void *left, const void *right)
{
	const struct subject *a = left, *b = right;

	return OP_COMPARE(a->kind, b->kind) ?: OP_COMPARE(b->percent, a->percent) ?: strcmp(a->name, b->name);
}

static void offer(GArray *subjects, const table *t, unsigned int clock, struct subject subject,
		  double threshold)
{
	subject.percent = column_percent(&t->columns[clock], subject.figures[clock].estimate);
	if (!subject.percent || subject.percent < threshold)
		return;
	subject.name = op_printable(subject.name);
	g_array_append_val(subjects, subject);
}

GArray *topdown_subjects(const table *t, const struct op_topdown_tree *tree, double threshold)
{
	GArray *subjects = g_array_new(false, false, sizeof(struct subject));
	struct subject run = { SUBJECT_RUN, g_strdup(""), "", NULL, 100 };
	unsigned int clock = tree->root->operands[0];

	g_array_set_clear_func(subjects, clear_subject);
	g_array_append_val(subjects, run);
	for (unsigned int i = 0; i < t->symbols->len; i++) {
		const struct table_row *row = t->symbols->pdata[i];

		offer(subjects, t, clock,
		      (struct subject){ SUBJECT_FUNCTION, row->symbol, row->image, row->figures,
					0 },
		      threshold);
	}
	for (unsigned int i = 0; i < t->profile->phases->len; i++) {
		const struct op_phase *phase = t->profile->phases->pdata[i];

		offer(subjects, t, clock,
		      (struct subject){ SUBJECT_PHASE, phase->name, "", phase->figures, 0 },
		      threshold);
	}
	g_array_sort(subjects, compare_subjects);
	return subjects;
}

void topdown_judge(struct op_topdown *result, const table *t, const struct op_topdown_tree *tree,
		   const struct op_figure *figures)
{
	const struct table_row row = { .figures = (struct op_figure *)figures };

	for (unsigned int i = 0; i < tree->length; i++)
		result->values[i] = table_metric(t, figures ? &row : NULL, tree->nodes[i].metric);
	op_topdown_judge(result, tree);
}

const char *subject_kind_name(const struct subject *subject)
{
	static const char *const names[] = { "run", "function", "phase" };

	return names[subject->kind];
}
