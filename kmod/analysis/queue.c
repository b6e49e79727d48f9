// SPDX-License-Identifier: GPL-2.0
/* The dispatch queue in which each wait under sched_ext began, and its depth then. */
#include "flow/sample.h"
#include "task/engine.h"

#define MOST_PROBES 16

/* Before tracing starts. */
void sf_queues_init(struct sf_engine *engine)
{
	static const char *const texts[SF_NR_FIXED_QUEUES] = {
		[SF_QUEUE_LOCAL] = "local",   [SF_QUEUE_GLOBAL] = "global",
		[SF_QUEUE_BYPASS] = "bypass", [SF_QUEUE_CORE] = "internal",
		[SF_QUEUE_HELD] = "bpf",      [SF_QUEUE_TAKEN] = "taken",
	};
	struct sf_names *names = &engine->store.names;
	u32 i;

	raw_spin_lock_init(&engine->queues.lock);
	for (i = 0; i < SF_NR_FIXED_QUEUES; i++)
		engine->queues.fixed[i] =
			sf_name_pin(names, sf_names_add(names, texts[i], true));
}

static noinline void name_queue(struct sf_engine *engine,
				struct sf_own_queue *slot, u64 id)
{
	char text[SF_NAME_SIZE];
	u32 name;

	snprintf(text, sizeof(text), id <= U32_MAX ? "dsq:%llu" : "dsq:%#llx",
		 id);
	raw_spin_lock(&engine->queues.lock);
	if (!slot->name) {
		name = sf_store_name(&engine->store, text, true);
		slot->id = id;
		/* Pairs with sf_own_queue(). */
		smp_store_release(&slot->name,
				  sf_name_pin(&engine->store.names, name) ?:
					  SF_ROLE_OTHER);
	}
	raw_spin_unlock(&engine->queues.lock);
}

/* Returns the name of a queue that the scheduler has made. */
u32 sf_own_queue(struct sf_cpu *cpu, u64 id)
{
	u32 i, first = id * GOLDEN_RATIO_64 >> 32, name = SF_ROLE_OTHER;

	for (i = 0; i < MOST_PROBES; i++) {
		struct sf_own_queue *slot =
			&cpu->engine->queues.own[(first + i) % SF_NR_OWN_QUEUES];

		/* Pairs with name_queue(). */
		if (!smp_load_acquire(&slot->name))
			name_queue(cpu->engine, slot, id);
		if (slot->id == id) {
			name = slot->name;
			break;
		}
	}
	if (name == SF_ROLE_OTHER)
		sf_count(&cpu->store, SF_COUNT_OTHER_QUEUES);
	return name;
}

static bool has_depth(const struct sf_token *token, u32 name)
{
	const struct sf_hop_detail *detail = token->details + token->nr_details;

	while (detail > token->details && (--detail)->hop == token->nr_hops - 1)
		if (detail->kind == SF_DETAIL_DEPTH && detail->value == name)
			return true;
	return false;
}

/* @task has waited for @ns, at first in @task->queue. */
void sf_book_queue(struct sf_cpu *cpu, struct sf_task *task, u64 ns)
{
	struct sf_task_queue queue = task->queue;
	struct sf_queue_record *row;

	task->queue = (struct sf_task_queue){};
	row = sf_row(&cpu->store, SF_TABLE_QUEUES, task->role, queue.name);
	if (row) {
		row->count++;
		row->ns += ns;
		row->depths += !!queue.depth;
		row->depth_sum += queue.depth;
		sf_row_done(row);
	}
	if (!task->token)
		return;
	sf_add_detail(cpu, task->token, SF_DETAIL_QUEUE, queue.name, ns);
	if (queue.depth && !has_depth(task->token, queue.name))
		sf_add_detail(cpu, task->token, SF_DETAIL_DEPTH, queue.name,
			      queue.depth);
}
