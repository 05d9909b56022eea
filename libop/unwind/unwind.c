// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/unwind/unwind.h"

#include <string.h>

#define WORD sizeof(uint64_t)
/* A frame pointer points at a frame record: the caller's frame pointer, and the return address. */
#define RECORD_SIZE (2 * WORD)

/* A frame pointer further above the stack pointer than this is some other value. */
#define MAX_FRAME_SIZE ((uint64_t)1 << 20)

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_BEYOND_COPY,
	STEP_STUCK,
};

struct frame {
	uint64_t ip;
	uint64_t values[OP_BASE_CFA + 1];
	unsigned int known;   /* a bit for each of the values */
	bool was_interrupted; /* so @ip is no return address */
	bool is_from_record;
};

static bool knows(const struct frame *frame, unsigned int base)
{
	return frame->known & OP_BIT(base);
}

static void learn(struct frame *frame, unsigned int base, uint64_t value)
{
	frame->values[base] = value;
	frame->known |= OP_BIT(base);
}

static bool read_word(const struct op_user_stack *stack, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - stack->registers.sp;

	if (stack->size < WORD || offset > stack->size - WORD)
		return false;
	memcpy(word, stack->bytes + offset, WORD);
	return true;
}

/* This CPU knows which bits pointer authentication takes. Without it, the hint does nothing. */
static uint64_t without_signature(uint64_t address)
{
#ifdef __aarch64__
	register uint64_t lr __asm__("x30") = address;

	__asm__("hint #7" /* xpaclri */ : "+r"(lr));
	return lr;
#else
	return address;
#endif
}

static uint64_t address_of(const struct frame *frame, struct op_rule_place place)
{
	return frame->values[place.base] + (uint64_t)(int64_t)place.offset;
}

/*
 * Compilers do not say when an epilogue has popped a register. Its place is then below the stack
 * pointer.
 */
static void restore(const struct op_user_stack *stack, const struct frame *frame,
		    struct op_rule_place place, unsigned int base, struct frame *caller)
{
	bool is_saved = knows(frame, place.base);
	uint64_t value;

	if (place.base == OP_BASE_KEPT ||
	    (is_saved && address_of(frame, place) < frame->values[OP_BASE_SP])) {
		if (knows(frame, base))
			learn(caller, base, frame->values[base]);
	} else if (is_saved && read_word(stack, address_of(frame, place), &value)) {
		learn(caller, base, value);
	}
}

/* On arm64 a record may be anywhere in its frame, and most rules go by the stack pointer. */
static bool keeps_record(const struct op_unwinding *self, const struct op_unwind_rule *rule)
{
	if (rule->kind != OP_RULE_CALL)
		return rule->kind == OP_RULE_NONE;
	return rule->fp.base == OP_BASE_CFA && rule->ra.base == OP_BASE_CFA &&
	       rule->ra.offset == rule->fp.offset + (int)WORD &&
	       (self->is_arm64 ||
		(rule->cfa.base == OP_BASE_FP && rule->cfa.offset == -rule->fp.offset));
}

static enum step find_cfa(const struct op_unwinding *self, const struct op_unwind_rule *rule,
			  struct frame *frame)
{
	uint64_t cfa = address_of(frame, rule->cfa);

	if (!knows(frame, rule->cfa.base)) {
		if (!keeps_record(self, rule) || !knows(frame, OP_BASE_FP))
			return STEP_STUCK;
		cfa = frame->values[OP_BASE_FP] - (uint64_t)(int64_t)rule->fp.offset;
	} else if (rule->cfa_is_saved && !read_word(self->stack, cfa, &cfa)) {
		return STEP_BEYOND_COPY;
	}
	learn(frame, OP_BASE_CFA, cfa);
	/* A handler may run on a stack of its own. */
	return cfa >= frame->values[OP_BASE_SP] || rule->kind == OP_RULE_SIGNAL ? STEP_TAKEN
										: STEP_STUCK;
}

/*
 * A return address belongs to the callee's frame. The rules of glibc's lazy binding on arm64 leave
 * out the 16 bytes in which the PLT has saved it.
 */
static uint64_t end_of_frame(const struct op_unwind_rule *rule, const struct frame *frame)
{
	if (rule->kind == OP_RULE_CALL && rule->ra.base == OP_BASE_CFA && rule->ra.offset >= 0)
		return address_of(frame, rule->ra) + WORD;
	return frame->values[OP_BASE_CFA];
}

static enum step follow_rule(const struct op_unwinding *self, const struct op_unwind_rule *rule,
			     struct frame *frame, struct frame *caller)
{
	enum step step = find_cfa(self, rule, frame);

	if (step != STEP_TAKEN)
		return step;
	if (rule->ra.base == OP_BASE_KEPT && knows(frame, OP_BASE_SPARE))
		caller->ip = frame->values[OP_BASE_SPARE];
	else if (!knows(frame, rule->ra.base))
		return STEP_STUCK;
	else if (!read_word(self->stack, address_of(frame, rule->ra), &caller->ip))
		return STEP_BEYOND_COPY;
	learn(caller, OP_BASE_SP, end_of_frame(rule, frame));
	restore(self->stack, frame, rule->fp, OP_BASE_FP, caller);
	restore(self->stack, frame, rule->spare, OP_BASE_SPARE, caller);
	caller->was_interrupted = rule->kind == OP_RULE_SIGNAL;
	if (caller->ip)
		return STEP_TAKEN;
	/* Some threads begin so. With a frame pointer, code has only switched to a fresh stack. */
	return knows(caller, OP_BASE_FP) && !caller->values[OP_BASE_FP] ? STEP_OUTERMOST
									: STEP_STUCK;
}

static enum step follow_record(const struct op_unwinding *self, const struct frame *frame,
			       struct frame *caller)
{
	uint64_t fp = frame->values[OP_BASE_FP], sp = frame->values[OP_BASE_SP], next;

	if (!fp && frame->is_from_record)
		return STEP_OUTERMOST;
	if (!knows(frame, OP_BASE_FP) || fp % WORD || fp - sp > MAX_FRAME_SIZE)
		return STEP_STUCK;
	if (!read_word(self->stack, fp, &next) || !read_word(self->stack, fp + WORD, &caller->ip))
		return STEP_BEYOND_COPY;
	learn(caller, OP_BASE_FP, next);
	/* On arm64 that is only a lower bound. */
	caller->values[OP_BASE_SP] = fp + RECORD_SIZE;
	caller->known |= self->is_arm64 ? 0 : OP_BIT(OP_BASE_SP);
	caller->is_from_record = true;
	return STEP_TAKEN;
}

/*
 * The vdso of arm64 has no rules, and its leaves have no records. After a call, the link register
 * points into the function that made it. So if it points to code with rules, that is the caller.
 */
static bool follow_link(const struct op_unwinding *self, const struct frame *frame,
			struct frame *caller)
{
	uint64_t lr = without_signature(frame->values[OP_BASE_SPARE]), saved;
	enum op_cut_reason why;

	if (!self->is_arm64 || !knows(frame, OP_BASE_SPARE) || !knows(frame, OP_BASE_FP))
		return false;

	const struct op_unwind_rule *rule = self->find_rule(self->context, lr - 1, &why);

	if (!rule || rule->kind != OP_RULE_CALL)
		return false;
	/* It has a record after all. */
	if (!read_word(self->stack, frame->values[OP_BASE_FP] + WORD, &saved) ||
	    without_signature(saved) == lr)
		return false;
	caller->ip = lr;
	caller->values[OP_BASE_SP] = frame->values[OP_BASE_SP]; /* a lower bound */
	learn(caller, OP_BASE_FP, frame->values[OP_BASE_FP]);
	return true;
}

static enum step step_out(const struct op_unwinding *self, const struct op_unwind_rule *rule,
			  struct frame *frame, struct frame *caller)
{
	switch (rule->kind) {
	case OP_RULE_NONE:
		return follow_link(self, frame, caller) ? STEP_TAKEN
							: follow_record(self, frame, caller);
	case OP_RULE_OUTERMOST:
		return STEP_OUTERMOST;
	case OP_RULE_UNUSABLE:
		return STEP_STUCK;
	default:
		return follow_rule(self, rule, frame, caller);
	}
}

/* Adds @frame, unless it is no code, and returns its rule. */
static const struct op_unwind_rule *add_frame(struct op_unwinding *self, const struct frame *frame,
					      enum op_cut_reason *why)
{
	uint64_t address = without_signature(frame->ip) - !frame->was_interrupted;

	*why = OP_CUT_DEPTH;
	if (self->depth >= self->max_depth)
		return NULL;

	const struct op_unwind_rule *rule = self->find_rule(self->context, address, why);

	if (!rule && *why == OP_CUT_UNMAPPED && !frame->was_interrupted) {
		*why = frame->is_from_record ? OP_CUT_NO_RULE : OP_CUT_UNMAPPED;
		return NULL;
	}
	/* A handler returns to the first instruction of the code that ends it. */
	self->frames[self->depth++] =
		address + (rule && rule->kind == OP_RULE_SIGNAL && !frame->was_interrupted);
	return rule;
}

/* The place in the kernel's chain of the return address in the record at @fp; or 0. */
static uint32_t place_in_chain(const struct op_unwinding *self, uint64_t fp)
{
	uint64_t record = self->stack->registers.fp;

	for (uint32_t place = 1; place < self->chain_length; place++) {
		if (record == fp)
			return place;
		if (!read_word(self->stack, record, &record))
			break;
	}
	return 0;
}

/* The chain is true for as long as each function is known to keep a record. */
static enum op_cut_reason follow_chain(struct op_unwinding *self, const struct op_unwind_rule *rule,
				       const struct frame *frame)
{
	uint32_t place =
		knows(frame, OP_BASE_FP) ? place_in_chain(self, frame->values[OP_BASE_FP]) : 0;
	enum op_cut_reason why;

	for (; place && place < self->chain_length && keeps_record(self, rule); place++) {
		rule = add_frame(self, &(struct frame){ .ip = self->chain[place] }, &why);
		if (!rule)
			return why == OP_CUT_UNMAPPED ? OP_CUT_SHORT_COPY : why;
	}
	return rule->kind == OP_RULE_OUTERMOST ? OP_STACK_WHOLE : OP_CUT_SHORT_COPY;
}

enum op_cut_reason op_unwind(struct op_unwinding *self)
{
	const struct op_user_registers *registers = &self->stack->registers;
	struct frame frame = { .ip = registers->ip, .was_interrupted = true };
	enum op_cut_reason why;

	learn(&frame, OP_BASE_SP, registers->sp);
	learn(&frame, OP_BASE_FP, registers->fp);
	if (self->is_arm64)
		learn(&frame, OP_BASE_SPARE, registers->lr);
	for (const struct op_unwind_rule *found; (found = add_frame(self, &frame, &why));) {
		struct op_unwind_rule rule = *found; /* a step may look up another */
		struct frame caller = { 0 };
		enum step step = step_out(self, &rule, &frame, &caller);

		if (step == STEP_BEYOND_COPY)
			return follow_chain(self, &rule, &frame);
		if (step != STEP_TAKEN)
			return step == STEP_OUTERMOST ? OP_STACK_WHOLE : OP_CUT_NO_RULE;
		frame = caller;
	}
	return why;
}
