// SPDX-License-Identifier: GPL-2.0-or-later
/* For the page: the functions' names, figures and stacks. */
#include "libop/base/varint.h"
#include "opreport/html/html.h"
#include "opreport/html/pack.h"

/* Of all events together. A frame takes about 16 bytes of the page. */
#define MAX_FRAMES 96000

/* Each name is in the page once, and is known by its place in one of these arrays. */
struct names {
	json_t *functions, *images;
	GHashTable *numbers; /* by function or binary */
	enum demangling demangling;
};

static bool find_number(const struct names *names, const void *key, unsigned int *number)
{
	void *value = NULL;
	bool found = g_hash_table_lookup_extended(names->numbers, key, NULL, &value);

	*number = GPOINTER_TO_UINT(value);
	return found;
}

static unsigned int add_name(struct names *names, json_t *array, const void *key, json_t *name)
{
	unsigned int number = json_array_size(array);

	g_hash_table_insert(names->numbers, (void *)key, GUINT_TO_POINTER(number));
	json_array_append_new(array, name);
	return number;
}

static unsigned int number_of_image(struct names *names, const struct op_binary *binary)
{
	unsigned int number;

	if (find_number(names, binary, &number))
		return number;
	return add_name(names, names->images, binary, from_text(binary ? binary->path : ""));
}

/* NULL is what went unattributed. */
static unsigned int number_of_function(struct names *names, const struct op_function *function)
{
	const void *key = function ?: (const void *)names;
	unsigned int number;

	if (find_number(names, key, &number))
		return number;

	g_autofree char *name =
		function ? name_of_function(function, names->demangling) : g_strdup(UNATTRIBUTED);
	json_int_t image = number_of_image(names, function ? function->binary : NULL);

	return add_name(names, names->functions, key, json_pack("[sI]", name, image));
}

struct frame {
	const struct stack_node *node;
	unsigned int parent, depth;
	/* Of the event in hand, with the callees': */
	double events;
	uint64_t samples;
};

/* Keeps the frames that are wider than @events, and the first @ties that are just as wide. */
struct cut {
	double events;
	unsigned int ties, omitted;
};

static struct frame *frame_at(const GArray *frames, unsigned int index)
{
	return &g_array_index(frames, struct frame, index);
}

/* The root, then each frame before its callees. */
static GArray *list_frames(const stack_tree *tree)
{
	GArray *frames = g_array_new(false, false, sizeof(struct frame));
	struct frame frame = { .node = stack_tree_root(tree) };

	g_array_append_val(frames, frame);
	while ((frame.node = stack_node_next(frame.node))) {
		frame.parent = frames->len - 1;
		while (frame_at(frames, frame.parent)->node != frame.node->parent)
			frame.parent = frame_at(frames, frame.parent)->parent;
		frame.depth = frame_at(frames, frame.parent)->depth + 1;
		g_array_append_val(frames, frame);
	}
	return frames;
}

static void weigh_frames(GArray *frames, unsigned int column)
{
	for (unsigned int i = 0; i < frames->len; i++) {
		struct frame *frame = frame_at(frames, i);
		struct stack_sum own = stack_node_sum(frame->node, column);

		frame->events = own.events;
		frame->samples = own.samples;
	}
	for (unsigned int i = frames->len - 1; i > 0; i--) {
		const struct frame *frame = frame_at(frames, i);

		frame_at(frames, frame->parent)->events += frame->events;
		frame_at(frames, frame->parent)->samples += frame->samples;
	}
}

static int widest_first(const void *a, const void *b)
{
	return OP_COMPARE(*(const double *)b, *(const double *)a);
}

/* A caller comes before its callees and is no narrower, so what is kept is still a tree. */
static struct cut find_cut(const GArray *frames, unsigned int limit)
{
	g_autoptr(GArray) widths = g_array_new(false, false, sizeof(double));

	for (unsigned int i = 0; i < frames->len; i++)
		if (frame_at(frames, i)->events > 0)
			g_array_append_val(widths, frame_at(frames, i)->events);
	if (widths->len <= limit)
		return (struct cut){ 0 };
	g_array_sort(widths, widest_first);

	struct cut cut = { g_array_index(widths, double, limit), .omitted = widths->len - limit };

	for (unsigned int i = 0; i < limit; i++)
		cut.ties += g_array_index(widths, double, i) == cut.events;
	return cut;
}

static bool cut_keeps(struct cut *cut, const struct frame *frame)
{
	if (frame->events != cut->events || !cut->ties)
		return frame->events > cut->events;
	cut->ties--;
	return true;
}

static json_t *from_flame(const GArray *frames, unsigned int column, unsigned int limit,
			  struct names *names)
{
	struct cut cut = find_cut(frames, limit);
	GString *bytes = g_string_new(NULL);

	for (unsigned int i = 0; i < frames->len; i++) {
		const struct frame *frame = frame_at(frames, i);
		const struct op_function *function = frame->node->function;

		if (!cut_keeps(&cut, frame))
			continue;
		op_put_varint(bytes, frame->depth);
		op_put_varint(bytes, function ? number_of_function(names, function) : 0);
		pack_events(bytes, frame->events);
		pack_events(bytes, stack_node_sum(frame->node, column).events);
		op_put_varint(bytes, frame->samples);
	}
	return json_pack("{so so}", "frames", from_packed(bytes), "omitted",
			 from_count(cut.omitted));
}

static bool has_callers(const GArray *frames)
{
	for (unsigned int i = 0; i < frames->len; i++)
		if (frame_at(frames, i)->depth > 1)
			return true;
	return false;
}

/* The widest frames of each event's stacks; null if no stacks were recorded. */
static json_t *from_flames(const table *t, struct names *names)
{
	g_autoptr(GArray) frames = list_frames(t->stacks);

	if (!t->profile->info.stack_depth && !has_callers(frames))
		return json_null();

	json_t *array = json_array();

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		weigh_frames(frames, i);
		json_array_append_new(array,
				      from_flame(frames, i, MAX_FRAMES / t->nr_columns, names));
	}
	return array;
}

void html_add_functions(json_t *report, const table *t, const struct report_style *style)
{
	g_autoptr(view) v = view_new(t, &(struct view_options){ .symbols = true });
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	struct names names = { json_array(), json_array(), numbers, style->demangling };

	g_ptr_array_add(v->rows, t->unattributed);
	for (unsigned int i = 0; i < v->rows->len; i++)
		number_of_function(&names, ((struct table_row *)v->rows->pdata[i])->function);

	json_t *functions = from_packed_rows(t, v->rows);

	json_object_set_new(functions, "count", from_count(v->rows->len));
	json_object_set_new(report, "functions", functions);
	json_object_set_new(report, "flames", from_flames(t, &names));
	json_object_set_new(report, "names", names.functions);
	json_object_set_new(report, "images", names.images);
}
