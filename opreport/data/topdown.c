// SPDX-License-Identifier: GPL-2.0-or-later
/* The top-down trees, as JSON and as CSV. */
#include "opreport/model/topdown.h"
#include "opreport/data/csv_fields.h"
#include "opreport/data/data.h"
#include "opreport/data/json_values.h"

#include <math.h>

static json_t *from_node(const struct op_topdown_node *node, struct op_metric_value value)
{
	const struct op_formula *formula = &node->metric->formula;
	json_t *object = json_pack("{so ss si sb so}", "topic", from_text(formula->topic), "title",
				   node->title, "level", node->level, "hint", formula->is_hint,
				   "unit", from_text(formula->unit));

	json_object_update_new(object, from_metric_value(node->metric, value));
	return object;
}

json_t *from_topdown(const table *t, const struct op_topdown_tree *tree,
		     const struct subject *subject)
{
	json_t *nodes = json_array(), *bottlenecks = json_array();
	struct op_topdown result;

	topdown_judge(&result, t, tree, subject->figures);
	for (unsigned int i = 0; i < tree->length; i++) {
		if (subject_has(subject, &tree->nodes[i]))
			json_array_append_new(nodes, from_node(&tree->nodes[i], result.values[i]));
		if (result.is_bottleneck[i])
			json_array_append_new(bottlenecks,
					      from_text(tree->nodes[i].metric->formula.topic));
	}
	return json_pack("{ss ss ss so so ss so}", "kind", subject_kind_name(subject), "name",
			 subject->name, "image", subject->image, "percent",
			 from_number(subject->percent), "bottlenecks", bottlenecks, "verdict",
			 result.verdict, "nodes", nodes);
}

static GArray *subjects_of(const struct report *report, struct op_topdown_tree *tree)
{
	topdown_tree_of(tree, report->table, NULL);
	return topdown_subjects(report->table, tree, report->style->threshold ?: TOPDOWN_THRESHOLD);
}

void json_put_topdown(FILE *out, const struct report *report)
{
	const table *t = report->table;
	struct op_topdown_tree tree;
	g_autoptr(GArray) subjects = subjects_of(report, &tree);
	json_t *formulas = json_object();

	for (unsigned int i = 0; i < t->formulas->len; i++) {
		const op_metric *metric = t->formulas->pdata[i];

		json_object_set_new(formulas, metric->name, json_string(metric->expression));
	}
	put_member(out, "formulas", formulas);
	fputs(",\n \"topdown\": [", out);
	for (unsigned int i = 0; i < subjects->len; i++)
		put_element(out, i,
			    from_topdown(t, &tree, &g_array_index(subjects, struct subject, i)));
	fputc(']', out);
}

static void put_record(FILE *out, const struct subject *subject, const struct op_topdown_node *node,
		       const struct op_metric_value *value)
{
	g_autofree char *topic = op_printable(node->metric->formula.topic);
	g_autofree char *unit = op_printable(node->metric->formula.unit);

	csv_put_text(out, subject_kind_name(subject));
	csv_put_text(out, subject->name);
	csv_put_text(out, subject->image);
	fprintf(out, "%.4f,", subject->percent);
	csv_put_text(out, topic);
	csv_put_text(out, node->metric->name);
	csv_put_text(out, unit);
	csv_put_real(out, value->known ? value->estimate : NAN);
	csv_put_real(out, value->known ? value->low : NAN);
	csv_put_real(out, value->known ? value->high : NAN);
}

void csv_write_topdown(FILE *out, const struct report *report)
{
	struct op_topdown_tree tree;
	g_autoptr(GArray) subjects = subjects_of(report, &tree);
	struct op_topdown result;

	if (!report->style->no_header)
		fputs("kind,name,image,percent,topic,metric,unit,estimate,low,high,verdict,hint,bottleneck" END_OF_RECORD,
		      out);
	for (unsigned int i = 0; i < subjects->len; i++) {
		const struct subject *subject = &g_array_index(subjects, struct subject, i);

		topdown_judge(&result, report->table, &tree, subject->figures);
		for (unsigned int j = 0; j < tree.length; j++) {
			if (!subject_has(subject, &tree.nodes[j]))
				continue;
			put_record(out, subject, &tree.nodes[j], &result.values[j]);
			csv_put_text(out, result.verdict);
			fprintf(out, "%s,%s" END_OF_RECORD,
				tree.nodes[j].metric->formula.is_hint ? "true" : "false",
				result.is_bottleneck[j] ? "true" : "false");
		}
	}
}
