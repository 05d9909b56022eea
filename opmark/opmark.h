/* SPDX-License-Identifier: MIT */
/*
 * Marks: a program says what it is doing, and opcontrol or a hardware recorder notes when.
 * Build with `pkg-config --cflags --libs opmark`, and see opmark(3).
 *
 * There is nothing to set up. Any thread may mark, in a signal handler or after a fork too. A mark
 * never waits and leaves errno alone; while nobody records, it costs two loads and a branch.
 * Each function returns 0 or a negative errno, which is safe to ignore: the recorder is told too.
 */
#ifndef OPMARK_H
#define OPMARK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's whole ABI. Call the functions below instead. */
#pragma GCC visibility push(default)
extern const uint32_t *opmark_gate;
int opmark_send_event(unsigned int stream, uint64_t event);
int opmark_send_begin(const char *name);
int opmark_send_end(const char *name);
#pragma GCC visibility pop

#define OPMARK_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

/* Not 0 if a mark may be recorded now. Worth asking only before a costly argument. */
OPMARK_INLINE int opmark_enabled(void)
{
	const uint32_t *gate = __atomic_load_n(&opmark_gate, __ATOMIC_RELAXED);

	return __builtin_expect(__atomic_load_n(gate, __ATOMIC_RELAXED), 0) != 0;
}

/*
 * Sends an event of up to 48 bits (else -ERANGE) on one of the streams 0 to 3 (else -EINVAL).
 * Neither is looked at while nobody records.
 */
OPMARK_INLINE int opmark(unsigned int stream, uint64_t event)
{
	return opmark_enabled() ? opmark_send_event(stream, event) : 0;
}

/*
 * These bracket an activity of the calling thread, and may nest. The name is copied. It has 1 to
 * 255 bytes (else -EINVAL), but is not looked at while nobody records.
 */
OPMARK_INLINE int opmark_begin(const char *name)
{
	return opmark_enabled() ? opmark_send_begin(name) : 0;
}

OPMARK_INLINE int opmark_end(const char *name)
{
	return opmark_enabled() ? opmark_send_end(name) : 0;
}

#undef OPMARK_INLINE

#ifdef __cplusplus
}
#endif

#endif
