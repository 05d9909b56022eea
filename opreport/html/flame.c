// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/html/flame.h"

#include "libop/base/util.h"
#include "libop/base/varint.h"
#include "opreport/html/pack.h"

/* Of all events together. A frame takes about 16 bytes of the page. */
#define MAX_FRAMES 96000

struct frame {
	const struct stack_node *node;
	unsigned int parent, depth;
	/* Of the event in hand, with the callees': */
	double events;
	uint64_t samples;
};

struct flames {
	GArray *frames; /* the root, then each frame before its callees */
	unsigned int limit;
	function_numbering *number_of;
	void *context;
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

static json_t *from_flame(const struct flames *flames, unsigned int column)
{
	struct cut cut = find_cut(flames->frames, flames->limit);
	GString *bytes = g_string_new(NULL);

	for (unsigned int i = 0; i < flames->frames->len; i++) {
		const struct frame *frame = frame_at(flames->frames, i);
		const struct op_function *function = frame->node->function;

		if (!cut_keeps(&cut, frame))
			continue;
		op_put_varint(bytes, frame->depth);
		op_put_varint(bytes, function ? flames->number_of(flames->context, function) : 0);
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

json_t *from_flames(const table *t, function_numbering *number_of, void *context)
{
	g_autoptr(GArray) frames = list_frames(t->stacks);
	struct flames flames = { frames, MAX_FRAMES / MAX(t->nr_columns, 1), number_of, context };

	if (!t->profile->info.stack_depth && !has_callers(frames))
		return json_null();

	json_t *array = json_array();

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		weigh_frames(frames, i);
		json_array_append_new(array, from_flame(&flames, i));
	}
	return array;
}
