// SPDX-License-Identifier: MIT
/* The path of a mark that has passed the gate. */
#include "opmark/opmark.h"
#include "opmark/setup.h"

static __attribute__((cold)) int refuse(enum opmark_refusal why, int error)
{
	if (!thread_is_set_up())
		opmark_set_up_thread();
	if (recorder_is_attached())
		__atomic_add_fetch(&opmark_process.arena.header->refused[why], 1, __ATOMIC_RELAXED);
	return -error;
}

HOT bool has_ring(void)
{
	return !unlikely(!opmark_thread.writer.ring) || opmark_set_up_ring();
}

/* Hardware carries only a name's token, so each recorder is given the name through the ring. */
static void introduce(uint64_t token, const char *name, size_t length)
{
	struct opmark_thread *thread = &opmark_thread;
	uint64_t *cached = &thread->named[token % NR_CACHED_NAMES];

	if (!recorder_is_attached()) {
		thread->named_for = -1;
		return;
	}

	int32_t recorder =
		__atomic_load_n(&opmark_process.arena.header->recorder, __ATOMIC_RELAXED);

	if (recorder != thread->named_for) {
		memset(thread->named, 0, sizeof(thread->named));
		thread->named_for = recorder;
	}
	if (*cached != token && has_ring() &&
	    ring_put(&thread->writer, OPMARK_KIND_NAME, 0, length, name))
		*cached = token;
}

static int send_to_hardware(enum opmark_kind kind, unsigned int stream, uint64_t value,
			    const char *name)
{
	struct opmark_thread *thread = &opmark_thread;

	if (thread->adapter_error)
		return refuse(OPMARK_REFUSED_ADAPTER, thread->adapter_error);
	if (name) {
		uint64_t token = opmark_token(name);

		introduce(token, name, value);
		value = (uint64_t)thread->tid << OPMARK_TOKEN_BITS | token;
	}
	if (report_unsent() && opmark_adapter_send(&opmark_process.adapter, kind, stream, value))
		return 0;
	__atomic_add_fetch(&thread->unsent, 1, __ATOMIC_RELAXED);
	return -ENOBUFS;
}

/* The value of a mark with a name is its length. */
HOT int send_mark(enum opmark_kind kind, unsigned int stream, uint64_t value, const char *name)
{
	if (unlikely(!thread_is_set_up())) {
		opmark_set_up_thread();
		if (!opmark_enabled())
			return -opmark_thread.adapter_error;
	}
	if (opmark_process.hardware)
		return send_to_hardware(kind, stream, value, name);
	if (!has_ring())
		return refuse(OPMARK_REFUSED_NO_RING, ENOBUFS);
	return ring_put(&opmark_thread.writer, kind, stream, value, name) ? 0 : -ENOBUFS;
}

static int send_name(enum opmark_kind kind, const char *name)
{
	size_t length = name ? strnlen(name, OPMARK_MAX_NAME + 1) : 0;

	if (unlikely(!length || length > OPMARK_MAX_NAME))
		return refuse(OPMARK_REFUSED_NAME, EINVAL);
	return send_mark(kind, 0, length, name);
}

int opmark_send_event(unsigned int stream, uint64_t event)
{
	if (unlikely(stream >= OPMARK_NR_STREAMS))
		return refuse(OPMARK_REFUSED_STREAM, EINVAL);
	if (unlikely(event > OPMARK_EVENT_MASK))
		return refuse(OPMARK_REFUSED_EVENT, ERANGE);
	return send_mark(OPMARK_KIND_EVENT, stream, event, NULL);
}

int opmark_send_begin(const char *name)
{
	return send_name(OPMARK_KIND_BEGIN, name);
}

int opmark_send_end(const char *name)
{
	return send_name(OPMARK_KIND_END, name);
}
