// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * read_buffer [samples | gaps | poll MILLISECONDS] </dev/oprofile/buffer
 *
 * Checks the driver's records up to their end and prints their sums as JSON. "samples" prints each
 * sample instead, and "poll" only whether the buffer becomes readable in that time. "gaps" is for
 * a target, whose slices need not join up.
 */
#include "driver/oprofile_abi.h"

#include <err.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define MAX_CPUS 8

static bool list_samples, allow_gaps;
static __u64 starts[MAX_CPUS], cpu_samples[MAX_CPUS], slice_end[MAX_CPUS];
static __u64 samples[OPROFILE_MAX_EVENTS], counted[OPROFILE_MAX_EVENTS];
static __u64 running_ns[OPROFILE_MAX_EVENTS];
static __u64 slices, slices_ns, lost_samples, throttled_slices, starved_slices;
static __u64 taken[OPROFILE_MAX_EVENTS], periods[OPROFILE_MAX_EVENTS];
static __u64 shortest_period = -1ULL, longest_period;
static struct oprofile_paces paces;

static void print_array(const char *name, const __u64 *values, int length)
{
	printf("\"%s\": [", name);
	for (int i = 0; i < length; i++)
		printf("%s%llu", i ? "," : "", values[i]);
	printf("], ");
}

static void take_start(const struct oprofile_start *start)
{
	if (start->head.size < sizeof(*start) || start->version != OPROFILE_ABI_VERSION)
		errx(1, "bad start record");
	starts[start->head.cpu]++;
	slice_end[start->head.cpu] = start->head.time;
}

static void print_user_stack(const struct oprofile_sample *sample)
{
	const struct oprofile_sample_tail *tail = (const void *)&sample->frames[sample->depth];
	const struct oprofile_user_stack *stack = (const void *)(tail + 1);
	const char *end = (const char *)sample + sample->head.size;

	if ((const char *)(stack + 1) > end)
		return;
	if ((const char *)stack->bytes + stack->size != end)
		errx(1, "bad size of a user stack");
	printf("\"ip\": %llu, \"sp\": %llu, \"fp\": %llu, \"lr\": %llu, ", stack->ip, stack->sp,
	       stack->fp, stack->lr);
	print_array("stack", (const void *)stack->bytes, (int)(stack->size / sizeof(__u64)));
}

static void take_sample(const struct oprofile_sample *sample)
{
	if (sample->head.size < sizeof(*sample) + sample->depth * sizeof(sample->frames[0]) ||
	    sample->event >= OPROFILE_MAX_EVENTS || !sample->period || !sample->depth ||
	    sample->kernel_depth > sample->depth)
		errx(1, "bad sample record");
	samples[sample->event]++;
	periods[sample->event] += sample->period;
	shortest_period = MIN(shortest_period, sample->period);
	longest_period = MAX(longest_period, sample->period);
	cpu_samples[sample->head.cpu]++;
	if (!list_samples)
		return;
	printf("{");
	print_array("frames", sample->frames, sample->depth);
	print_user_stack(sample);
	printf("\"kernel_depth\": %u, \"pid\": %u, \"time\": %llu}\n", sample->kernel_depth,
	       sample->pid, sample->head.time);
}

static void take_tail(const struct oprofile_slice *slice, const struct oprofile_slice_tail *tail)
{
	const __u32 *number = tail->samples;

	if ((const char *)&number[__builtin_popcount(slice->active)] >
	    (const char *)slice + slice->head.size)
		errx(1, "short tail of a slice record");
	if (tail->paces.set_ns > slice->ns)
		errx(1, "a set ran for longer than its slice");
	for (int event = 0; event < OPROFILE_MAX_EVENTS; event++)
		if (slice->active >> event & 1)
			taken[event] += *number++;
	for (int pace = 0; pace < OPROFILE_MAX_PACES; pace++) {
		paces.all[pace] += tail->paces.all[pace];
		paces.in_set[pace] += tail->paces.in_set[pace];
	}
	paces.set_ns += tail->paces.set_ns;
}

static void take_slice(const struct oprofile_slice *slice)
{
	const struct oprofile_reading *reading = slice->readings;
	__u64 length = slice->head.time - slice->start;

	if (slice->head.size <
	    sizeof(*slice) + __builtin_popcount(slice->active) * sizeof(*reading))
		errx(1, "short slice record");
	if (allow_gaps ? slice->start < slice_end[slice->head.cpu]
		       : slice->start != slice_end[slice->head.cpu])
		errx(1, "a slice starts at %llu, not at %llu", slice->start,
		     slice_end[slice->head.cpu]);
	if (slice->head.time < slice->start || slice->ns > length)
		errx(1, "a slice of %lld ns claims %llu", length, slice->ns);

	for (int event = 0; event < OPROFILE_MAX_EVENTS; event++) {
		if (!(slice->active >> event & 1))
			continue;
		if (reading->running_ns > slice->ns)
			errx(1, "event %d ran for longer than its slice", event);
		counted[event] += reading->count;
		running_ns[event] += reading->running_ns;
		reading++;
	}
	take_tail(slice, (const void *)reading);
	slice_end[slice->head.cpu] = slice->head.time;
	slices++;
	slices_ns += length;
	lost_samples += slice->lost_samples;
	throttled_slices += slice->throttled != 0;
	starved_slices += slice->starved != 0;
}

static void take_records(const char *at, const char *end)
{
	while (at < end) {
		const struct oprofile_record *head = (const void *)at;

		if (head->size < sizeof(*head) || head->size % 8 || head->size > end - at ||
		    head->cpu >= MAX_CPUS)
			errx(1, "bad record header");
		if (head->type == OPROFILE_RECORD_START)
			take_start((const void *)at);
		else if (head->type == OPROFILE_RECORD_SAMPLE)
			take_sample((const void *)at);
		else if (head->type == OPROFILE_RECORD_SLICE)
			take_slice((const void *)at);
		at += head->size;
	}
}

static void print_sums(void)
{
	printf("{");
	print_array("starts", starts, MAX_CPUS);
	print_array("cpu_samples", cpu_samples, MAX_CPUS);
	print_array("samples", samples, OPROFILE_MAX_EVENTS);
	print_array("counted", counted, OPROFILE_MAX_EVENTS);
	print_array("running_ns", running_ns, OPROFILE_MAX_EVENTS);
	print_array("taken", taken, OPROFILE_MAX_EVENTS);
	print_array("periods", periods, OPROFILE_MAX_EVENTS);
	print_array("paces", paces.all, OPROFILE_MAX_PACES);
	print_array("set_paces", paces.in_set, OPROFILE_MAX_PACES);
	printf("\"set_ns\": %llu, \"shortest_period\": %llu, \"longest_period\": %llu, ",
	       paces.set_ns, shortest_period, longest_period);
	printf("\"slices\": %llu, \"mean_slice_ns\": %llu, \"lost_samples\": %llu, "
	       "\"throttled_slices\": %llu, \"starved_slices\": %llu}\n",
	       slices, slices ? slices_ns / slices : 0, lost_samples, throttled_slices,
	       starved_slices);
}

static int report_poll(int milliseconds)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	if (poll(&input, 1, milliseconds) < 0)
		err(1, "poll");
	puts(input.revents & POLLIN ? "readable" : "quiet");
	return 0;
}

int main(int argc, char **argv)
{
	static __u64 words[(OPROFILE_MAX_RECORD_SIZE + OPROFILE_MAX_USER_STACK_SIZE) / 8];
	ssize_t length;

	if (argc == 3 && !strcmp(argv[1], "poll"))
		return report_poll((int)strtol(argv[2], NULL, 10));
	list_samples = argc == 2 && !strcmp(argv[1], "samples");
	allow_gaps = argc == 2 && !strcmp(argv[1], "gaps");
	if (argc > 1 && !list_samples && !allow_gaps)
		errx(2, "usage: read_buffer [samples | gaps | poll MILLISECONDS]");

	while ((length = read(STDIN_FILENO, words, sizeof(words))) > 0)
		take_records((char *)words, (char *)words + length);
	if (length < 0)
		err(1, "read");
	if (!list_samples)
		print_sums();
	return 0;
}
