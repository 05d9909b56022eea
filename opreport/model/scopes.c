// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/model/scopes.h"

#include "libop/base/util.h"
#include "libop/profile/phase_set.h"

static void trailed_add(struct trailed_tallies *self, const struct op_hit *hit)
{
	tallies_add(&self->tallies, hit);
	if (!hit->weight.is_scaled)
		return;
	if (!self->trails)
		self->trails = g_array_new(false, true, sizeof(struct op_trail));
	if (hit->column >= self->trails->len)
		g_array_set_size(self->trails, hit->column + 1);
	op_trail_add_sample(&g_array_index(self->trails, struct op_trail, hit->column),
			    &hit->weight);
}

static void trailed_clear(struct trailed_tallies *self)
{
	tallies_clear(&self->tallies);
	g_clear_pointer(&self->trails, g_array_unref);
}

static void free_function(void *data)
{
	struct scoped_function *function = data;

	trailed_clear(&function->own);
	tallies_clear(&function->inclusive);
	g_free(function);
}

static void free_scope(void *data)
{
	struct scope *scope = data;

	trailed_clear(&scope->total);
	g_ptr_array_unref(scope->functions);
	g_free(scope);
}

static struct scope *scope_at(struct scopes *scopes, enum scope_kind kind, const void *key,
			      uint32_t id)
{
	GPtrArray *list = scopes->lists[kind];
	uint32_t number = op_pair_number(&scopes->keys[kind], (uintptr_t)key, id);

	if (number == list->len) {
		struct scope scope = { .id = id, .functions = g_ptr_array_new() };

		g_ptr_array_add(list, g_memdup2(&scope, sizeof(scope)));
		if (kind == SCOPE_PHASE)
			g_hash_table_insert(scopes->by_phase, (void *)key, list->pdata[number]);
	}
	return list->pdata[number];
}

void scopes_init(struct scopes *scopes)
{
	for (int kind = 0; kind < NR_SCOPE_KINDS; kind++) {
		scopes->lists[kind] = g_ptr_array_new_with_free_func(free_scope);
		op_pair_index_init(&scopes->keys[kind]);
	}
	scopes->by_phase = g_hash_table_new(NULL, NULL);
	scopes->functions = g_ptr_array_new_with_free_func(free_function);
	op_pair_index_init(&scopes->function_keys);
	scope_at(scopes, SCOPE_RUN, NULL, 0);
}

void scopes_clear(struct scopes *scopes)
{
	for (int kind = 0; kind < NR_SCOPE_KINDS; kind++) {
		g_ptr_array_unref(scopes->lists[kind]);
		op_pair_index_clear(&scopes->keys[kind]);
	}
	g_hash_table_unref(scopes->by_phase);
	g_ptr_array_unref(scopes->functions);
	op_pair_index_clear(&scopes->function_keys);
}

static struct scoped_function *function_in(struct scopes *scopes, struct scope *scope,
					   const struct op_function *function)
{
	uint32_t number =
		op_pair_number(&scopes->function_keys, (uintptr_t)scope, (uintptr_t)function);

	if (number == scopes->functions->len) {
		struct scoped_function *added = g_new0(struct scoped_function, 1);

		added->function = function;
		g_ptr_array_add(scopes->functions, added);
		g_ptr_array_add(scope->functions, added);
	}
	return scopes->functions->pdata[number];
}

static void add_to_scope(struct scopes *scopes, struct scope *scope, const struct op_hit *hit)
{
	scope->samples++;
	trailed_add(&scope->total, hit);
	trailed_add(&function_in(scopes, scope, hit->function)->own, hit);
	for (uint32_t i = 0; i < hit->depth; i++) {
		struct scoped_function *function =
			function_in(scopes, scope, hit->stack[i].function);

		if (function->last_sample != scope->samples)
			tallies_add(&function->inclusive, hit);
		function->last_sample = scope->samples;
	}
}

const struct scope *scopes_add(struct scopes *scopes, const struct op_hit *hit)
{
	struct scope *process = scope_at(scopes, SCOPE_PROCESS, hit->process, hit->pid);
	struct scope *thread = scope_at(scopes, SCOPE_THREAD, process, hit->tid);

	process->name = hit->process;
	thread->name = hit->comm;
	thread->process = process;
	add_to_scope(scopes, scope_at(scopes, SCOPE_RUN, NULL, 0), hit);
	add_to_scope(scopes, process, hit);
	add_to_scope(scopes, thread, hit);
	for (unsigned int i = 0; i < hit->nr_phases; i++)
		add_to_scope(scopes, scope_at(scopes, SCOPE_PHASE, &hit->phases[i]->phase, 0), hit);
	return thread;
}

static int busiest_first(const void *left, const void *right)
{
	const struct scope *a = *(void *const *)left, *b = *(void *const *)right;

	return OP_COMPARE(b->samples, a->samples) ?: OP_COMPARE(a->id, b->id);
}

void scopes_sort(struct scopes *scopes)
{
	for (int kind = 0; kind < NR_SCOPE_KINDS; kind++) {
		g_ptr_array_sort(scopes->lists[kind], busiest_first);
		for (guint i = 0; i < scopes->lists[kind]->len; i++)
			((struct scope *)scopes->lists[kind]->pdata[i])->rank = i;
	}
}

const struct scope *scope_of_phase(const struct scopes *scopes, const struct op_phase *phase)
{
	return g_hash_table_lookup(scopes->by_phase, phase);
}
