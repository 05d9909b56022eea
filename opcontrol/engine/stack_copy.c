// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/stack_copy.h"

#include "libop/base/util.h"

#include <fcntl.h>
#include <malloc.h>

/* By the kernel's numbers, which is also their order in a sample. */
#ifdef __aarch64__
#define REGISTERS (UINT64_C(0xf) << 29)
enum {
	AT_FP,
	AT_LR,
	AT_SP,
	AT_IP,
	NR_REGISTERS
};
#else
#define REGISTERS (UINT64_C(0x7) << 6)
enum {
	AT_FP,
	AT_SP,
	AT_IP,
	NR_REGISTERS
};
#endif

#define KEPT_HEAP_SIZE (32 << 20)

void stack_copy_request(struct perf_event_attr *attr, unsigned int size)
{
	if (!size)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = REGISTERS;
	attr->sample_stack_user = size;
}

/* The ABI, the registers, the room for the copy, the copy, and how much of the room it fills. */
void stack_copy_read(const uint64_t *fields, struct op_user_stack *stack)
{
	if (fields[0] != PERF_SAMPLE_REGS_ABI_64)
		return;

	const uint64_t *registers = fields + 1, *copy = registers + NR_REGISTERS + 1;
	uint64_t room = registers[NR_REGISTERS];

	*stack = (struct op_user_stack){
		.registers = { .ip = registers[AT_IP],
			       .sp = registers[AT_SP],
			       .fp = registers[AT_FP] },
		.size = room ? MIN(copy[room / sizeof(*copy)], room) : 0,
		.bytes = (const uint8_t *)copy,
	};
#ifdef __aarch64__
	stack->registers.lr = registers[AT_LR];
#endif
}

void stack_copy_prepare_process(void)
{
	/* Unlike RLIMIT_CORE, this also holds when core dumps go to a pipe. */
	int filter = open("/proc/self/coredump_filter", O_WRONLY | O_CLOEXEC);

	if (filter >= 0)
		op_write_all(filter, "0", 1);
	op_close(&filter);
#ifdef M_TRIM_THRESHOLD
	/* Faulting the heap in again for each batch of copies would cost more than unwinding. */
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_SIZE);
#endif
}
