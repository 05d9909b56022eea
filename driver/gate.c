// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/smp.h>
#include <linux/timekeeping.h>

#include "gate.h"
#include "target.h"

static DEFINE_PER_CPU(struct op_gate *, gates);

/* Gates read under the runqueue's lock, and a device's driver may take locks of its own. */
bool op_gate_may_read(const struct perf_event *perf)
{
	return op_target_is_system() || perf->pmu->task_ctx_nr != perf_invalid_context;
}

/* What perf_event_read_local() does, which modules may not call. */
static u64 count_of(struct perf_event *perf, u64 now)
{
	if (!perf)
		return now;
	if (READ_ONCE(perf->oncpu) == smp_processor_id() && op_is_counting(perf))
		perf->pmu->read(perf);
	return local64_read(&perf->count);
}

static void read_meters(struct op_gate *gate, bool for_target)
{
	u64 now = ktime_get_mono_fast_ns();
	unsigned int meter;

	for_each_set_bit(meter, &gate->meters.watched, OP_NR_METERS) {
		u64 count = count_of(gate->meters.perf[meter], now);

		if (for_target)
			gate->share.counts[meter] += count - gate->last_counts[meter];
		gate->last_counts[meter] = count;
	}
	if (for_target)
		gate->share.ns += now - gate->read_at;
	gate->read_at = now;
}

static void visit(struct op_gate *gate)
{
	WRITE_ONCE(gate->visits, gate->visits + 1);
	if (READ_ONCE(gate->asleep)) {
		WRITE_ONCE(gate->asleep, false);
		irq_work_queue(gate->bell);
	}
}

static bool admits(struct task_struct *task)
{
	return !is_idle_task(task) && op_target_has(task);
}

void op_gate_pass(struct task_struct *next)
{
	struct op_gate *gate = this_cpu_read(gates);
	bool open = gate && admits(next);

	if (open)
		visit(gate);
	if (!gate || open == gate->open)
		return;
	if (!op_target_is_system())
		read_meters(gate, gate->open);
	gate->open = open;
}

void op_gate_review(void *unused)
{
	unsigned long flags;

	local_irq_save(flags);
	op_gate_pass(current);
	local_irq_restore(flags);
}

/* Software events come with interrupts on, and the bell must not ring after the gate's removal. */
void op_gate_knock(void)
{
	struct op_gate *gate;
	unsigned long flags;

	local_irq_save(flags);
	gate = this_cpu_read(gates);
	if (gate)
		visit(gate);
	local_irq_restore(flags);
}

static void install_here(void *gate)
{
	this_cpu_write(gates, gate);
	op_gate_pass(current);
}

void op_gate_install(struct op_gate *gate, unsigned int cpu, struct irq_work *bell)
{
	*gate = (struct op_gate) { .cpu = cpu, .bell = bell };
	smp_call_function_single(cpu, install_here, gate, true);
}

void op_gate_remove(struct op_gate *gate)
{
	smp_call_function_single(gate->cpu, install_here, NULL, true);
}

struct taking {
	struct op_gate *gate;
	const struct op_meters *meters;
	struct op_share *share;
};

static void take_here(void *data)
{
	const struct taking *taking = data;
	struct op_gate *gate = taking->gate;

	if (gate->open)
		read_meters(gate, true);
	*taking->share = gate->share;
	gate->share = (struct op_share) { .watched = taking->meters->watched };
	gate->meters = *taking->meters;
	if (gate->open)
		read_meters(gate, false);
}

void op_gate_take(struct op_gate *gate, const struct op_meters *meters, struct op_share *share)
{
	smp_call_function_single(gate->cpu, take_here, &(struct taking) { gate, meters, share },
				 true);
}

bool op_gate_was_visited(struct op_gate *gate)
{
	WRITE_ONCE(gate->asleep, false);
	return xchg(&gate->visits, 0) > admits(current);
}

void op_gate_sleep(struct op_gate *gate)
{
	WRITE_ONCE(gate->asleep, true);
	if (READ_ONCE(gate->visits))
		visit(gate);
}
