// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "backtrace.h"
#include "plan.h"

/* What a frame pointer points at, on both architectures. */
struct frame_record {
	unsigned long next, return_address;
};

#ifdef CONFIG_X86
#define is_64bit_user(regs) user_64bit_mode(regs)
#define without_signature(address) (address)
#define copy_without_faults copy_from_user_nmi
#else
#define is_64bit_user(regs) (!compat_user_mode(regs))
/* Pointer authentication signs return addresses in their top bits. */
#define without_signature(address) ((address) & (TASK_SIZE_64 - 1))

/* Early releases of 6.1 take a lock in copy_from_user_nofault(), to check a vmalloc() area. */
static unsigned long copy_without_faults(void *to, const void __user *from, unsigned long size)
{
	if (!access_ok(from, size))
		return size;
	pagefault_disable();
	size = raw_copy_from_user(to, from, size);
	pagefault_enable();
	return size;
}
#endif

struct pt_regs *op_user_regs(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return NULL;
	return user_mode(regs) && instruction_pointer(regs) ? regs : NULL;
}

static bool walk_kernel(struct oprofile_sample *sample, unsigned long address, unsigned int limit)
{
	unsigned long *entries = (unsigned long *)sample->frames;
	unsigned int length = 0, first = 0;

	if (IS_ENABLED(CONFIG_STACKTRACE) && limit > 1)
		length = stack_trace_save(entries, limit + OP_HANDLER_FRAMES, 0);
	while (first < length && entries[first] != address)
		first++;

	if (first < length) {
		sample->depth = min(length - first, limit);
		memmove(entries, entries + first, sample->depth * sizeof(*entries));
	} else {
		sample->depth = 1;
		sample->frames[0] = address;
	}
	sample->kernel_depth = sample->depth;
	return first < length || limit == 1;
}

static bool walk_user(struct oprofile_sample *sample, struct pt_regs *regs, unsigned int limit)
{
	unsigned long pointer = frame_pointer(regs);
	struct frame_record frame;

	sample->frames[sample->depth++] = instruction_pointer(regs);
	while (sample->depth < limit && pointer) {
		if (!is_64bit_user(regs) || !IS_ALIGNED(pointer, sizeof(long)) ||
		    copy_without_faults(&frame, (void __user *)pointer, sizeof(frame)) ||
		    !frame.return_address)
			return false;
		sample->frames[sample->depth++] = without_signature(frame.return_address);
		/* Stacks grow down, so anything else is no frame pointer. */
		if (frame.next && frame.next <= pointer)
			return false;
		pointer = frame.next;
	}
	return true;
}

static bool is_copied(struct pt_regs *regs)
{
	return op_plan.user_stack_size && is_64bit_user(regs);
}

bool op_backtrace(struct oprofile_sample *sample, struct pt_regs *regs)
{
	unsigned int limit = 1 + op_plan.depth;

	sample->depth = 0;
	sample->kernel_depth = 0;
	if (!user_mode(regs)) {
		if (!walk_kernel(sample, instruction_pointer(regs), limit))
			return false;
		regs = op_user_regs();
	}
	if (!regs || sample->depth == limit)
		return true;
	return walk_user(sample, regs, is_copied(regs) ? sample->depth + 1 : limit);
}

/* Returns the bytes before the first page that is unmapped, or not in memory. */
static u32 copy_pages(u8 *to, unsigned long from, u32 size)
{
	u32 done = 0;

	while (done < size) {
		u32 length = min_t(u32, size - done, PAGE_SIZE - offset_in_page(from + done));

		if (copy_without_faults(to + done, (void __user *)(from + done), length))
			break;
		done += length;
	}
	return done;
}

size_t op_copy_user_stack(struct oprofile_user_stack *stack, struct pt_regs *regs)
{
	if (!user_mode(regs))
		regs = op_user_regs();
	if (!regs || !is_copied(regs))
		return 0;
	*stack = (struct oprofile_user_stack) {
		.ip = instruction_pointer(regs),
		.sp = user_stack_pointer(regs),
		.fp = frame_pointer(regs),
#ifdef CONFIG_ARM64
		.lr = procedure_link_pointer(regs),
#endif
	};
	stack->size = round_down(copy_pages(stack->bytes, stack->sp, op_plan.user_stack_size),
				 sizeof(u64));
	return struct_size(stack, bytes, stack->size);
}
