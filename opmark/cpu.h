/* SPDX-License-Identifier: MIT */
/* All that the library needs to know of the processor. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

/* Clang 14 may move a load past __atomic_signal_fence(). */
#define signal_fence() asm volatile("" ::: "memory")

#if defined(__x86_64__)

#include <sys/io.h>

static inline uint64_t cpu_stamp(void)
{
	return __builtin_ia32_rdtsc();
}

static inline int cpu_admit_to_port(uint16_t port)
{
	return ioperm(port, 1, 1) ? errno : 0;
}

static inline void cpu_write_port(uint16_t port, uint8_t byte)
{
	outb(byte, port);
}

/* Atomic against this thread's signal handlers only, which spares the cost of locking the bus. */
static inline bool cpu_replace_local(uint64_t *word, uint64_t old, uint64_t new)
{
	bool replaced;

	asm volatile("cmpxchgq %3, %1"
		     : "=@ccz"(replaced), "+m"(*word), "+a"(old)
		     : "r"(new)
		     : "memory");
	return replaced;
}

#elif defined(__aarch64__)

static inline uint64_t cpu_stamp(void)
{
	uint64_t stamp;

	/* Without the barrier, the counter may be read long before its turn. */
	asm volatile("isb; mrs %0, cntvct_el0" : "=r"(stamp));
	return stamp;
}

static inline int cpu_admit_to_port(uint16_t port)
{
	return ENOTSUP;
}

static inline void cpu_write_port(uint16_t port, uint8_t byte)
{
}

static inline bool cpu_replace_local(uint64_t *word, uint64_t old, uint64_t new)
{
	signal_fence();
	bool replaced = __atomic_compare_exchange_n(word, &old, new, false, __ATOMIC_RELAXED,
						    __ATOMIC_RELAXED);
	signal_fence();
	return replaced;
}

#else
#error "libopmark knows the cycle counters of x86-64 and arm64 only"
#endif
