// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/model/record.h"

#include <string.h>

static struct op_record *new_record(enum op_record_type type, uint64_t time, const void *tail,
				    size_t tail_size)
{
	struct op_record *record = g_malloc(sizeof(*record) + tail_size);

	record->type = type;
	record->time = time;
	if (tail_size)
		memcpy(record + 1, tail, tail_size);
	return record;
}

struct op_record *op_record_slice(const struct op_slice *slice)
{
	struct op_record *record = new_record(OP_RECORD_SLICE, slice->end, slice, sizeof(*slice));

	record->slice = (struct op_slice *)(record + 1);
	return record;
}

static size_t frames_size(const struct op_raw_sample *sample)
{
	return sample->depth * sizeof(*sample->frames);
}

struct op_record *op_record_sample(uint64_t time, const struct op_raw_sample *sample)
{
	struct op_record *record =
		g_malloc(sizeof(*record) + frames_size(sample) + sample->user.size);
	uint64_t *frames = (uint64_t *)(record + 1);

	record->type = OP_RECORD_SAMPLE;
	record->time = time;
	record->sample = *sample;
	record->sample.frames = frames;
	if (sample->depth)
		memcpy(frames, sample->frames, frames_size(sample));
	if (sample->user.size)
		record->sample.user.bytes =
			memcpy(frames + sample->depth, sample->user.bytes, sample->user.size);
	return record;
}

struct op_record *op_record_mapping(uint64_t time, const struct op_mapping *mapping)
{
	struct op_record *record =
		new_record(OP_RECORD_MAPPING, time, mapping->path, strlen(mapping->path) + 1);

	record->mapping = *mapping;
	record->mapping.path = (char *)(record + 1);
	return record;
}

struct op_record *op_record_task(uint64_t time, const struct op_task_event *task)
{
	struct op_record *record = new_record(OP_RECORD_TASK, time, NULL, 0);

	record->task = *task;
	return record;
}

struct op_record *op_record_cgroup(uint64_t time, uint64_t id, const char *path)
{
	struct op_record *record = new_record(OP_RECORD_CGROUP, time, path, strlen(path) + 1);

	record->cgroup = (struct op_new_cgroup){ id, (char *)(record + 1) };
	return record;
}

struct op_record *op_record_loss(uint64_t time, enum op_loss_cause cause, uint64_t count)
{
	struct op_record *record = new_record(OP_RECORD_LOSS, time, NULL, 0);

	record->loss = (struct op_loss){ cause, count };
	return record;
}

struct op_record *op_record_note(uint64_t time, uint32_t events, const char *text)
{
	struct op_record *record = new_record(OP_RECORD_NOTE, time, text, strlen(text) + 1);

	record->note = (struct op_note){ .events = events, .text = (char *)(record + 1) };
	return record;
}

struct op_record *op_record_flaw(uint32_t events, struct op_flaw flaw, const char *text)
{
	struct op_record *record = op_record_note(0, events, text);

	record->note.flaw = flaw;
	return record;
}

struct op_record *op_record_lack(const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return op_record_flaw(0, (struct op_flaw){ .lacks = true }, text);
}

static int compare_times(const void *left, const void *right)
{
	const struct op_record *a = *(void *const *)left, *b = *(void *const *)right;

	return OP_COMPARE(a->time, b->time);
}

void op_records_sort(GPtrArray *records)
{
	g_ptr_array_sort(records, compare_times);
}

size_t op_record_size(const struct op_record *record)
{
	switch (record->type) {
	case OP_RECORD_SLICE:
		return sizeof(*record) + sizeof(*record->slice);
	case OP_RECORD_SAMPLE:
		return sizeof(*record) + frames_size(&record->sample) + record->sample.user.size;
	case OP_RECORD_MAPPING:
		return sizeof(*record) + strlen(record->mapping.path) + 1;
	case OP_RECORD_CGROUP:
		return sizeof(*record) + strlen(record->cgroup.path) + 1;
	case OP_RECORD_NOTE:
		return sizeof(*record) + strlen(record->note.text) + 1;
	default:
		return sizeof(*record);
	}
}

char *op_build_id_text(const uint8_t *id, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	char text[2 * OP_MAX_BUILD_ID + 1] = "";

	for (size_t i = 0; i < MIN(size, OP_MAX_BUILD_ID); i++) {
		text[2 * i] = digits[id[i] >> 4];
		text[2 * i + 1] = digits[id[i] & 0xf];
	}
	return g_strdup(text);
}
