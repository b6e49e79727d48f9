/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session's stacks.
 *
 * A probe or a sample saves the kernel stack and queues one task work. At the
 * return to user space, where the task may fault and sleep, its user stack is
 * walked once for all its requests. So a wait's length is known before its
 * stack is paid for. For a server that sleeps in read() for 5 ms:
 *
 *	sched_switch	it gets the CPU; 5 ms is due a stack, and read()'s is saved
 *	task work	its user frames are walked: main, serve, read
 *			both parts, as one stack, gain 5 ms
 *
 * A task work can be held up for ever, and nothing here waits for one. What is
 * outstanding at the stop keeps the unwinder busy, which pins the module.
 */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_UNWINDER_H
#define _SCHEDFLOW_UNWIND_CAPTURE_UNWINDER_H

#include <linux/kref.h>
#include <linux/refcount.h>

#include "compat/clock.h"
#include "options.h"
#include "snapshot/records.h"
#include "task/calls.h"
#include "unwind/capture/kernel_memo.h"
#include "unwind/capture/mappings.h"
#include "unwind/capture/pending.h"

/* What an overflow handler saw. */
struct sf_sampled {
	u32 role;
	u16 kind;
	u16 situation; /* as in the record */
	u64 weight;
	unsigned long user_pc; /* of a precise event in user code; or 0 */
	bool is_paced; /* by a rate, so the rate limit is not needed */
	u32 nr_frames;
	unsigned long frames[SF_MAX_KERNEL_FRAMES];
};

/* One for each slot of the task table. */
struct sf_request {
	struct sf_mappings mappings; /* for the work alone */
	/*
	 * Guards the rest while the unwinder is open; after that the stop alone
	 * writes it. Taken with interrupts off, inside the scheduler's locks.
	 */
	raw_spinlock_t lock;
	struct callback_head work;
	struct sf_unwinder *unwinder;
	struct sf_task
		*slot; /* its own; may be gone once the unwinder is closed */
	struct task_struct *task; /* pinned while the work is queued, or NULL */
	/* A walk is right only if these still hold: signals move the stack. */
	u64 exec_id;
	unsigned long user_sp;
	bool in_exec;
	unsigned long user_pc; /* replaces the top frame, unless it is 0 */
	/* Once closed, the work and the stop each set it; the second cleans up. */
	atomic_t left;
	struct sf_batch pending;
};

/* What a walk takes while it lasts. */
#define SF_WALK_SIZE SZ_4K

struct sf_unwind_cpu {
	void *spare_walk; /* kept for the next; any CPU may xchg() it */
	u64 paid_until; /* for the rate limit */
	struct sf_kernel_memo memo;
	struct sf_user_memo *user_memo;
	struct sf_percpu_stacks percpu_rows;
};

struct sf_unwinder {
	struct sf_lease lease;
	struct sf_request *requests;
	u64 spacing_ns; /* between stacks on one CPU, on average */
	struct sf_stacks store;
	struct sf_unwind_cpu __percpu *cpus;
	atomic_t walks_left; /* that may still be allocated */
	struct sf_files *files;
	struct sf_symbols *symbols; /* under the session's mutex */

	struct sf_spare_batches spare_batches;
	/* The running session, and each work that outlives it. */
	refcount_t busy;
	/* The session, and being busy. */
	struct kref ref;
};

/* unwinder.c: task context. */
size_t sf_unwinder_least_memory(u32 max_tasks);
struct sf_unwinder *sf_unwinder_create(struct sf_engine *engine,
				       const struct sf_options *options,
				       size_t memory);
void sf_unwinder_put(struct sf_unwinder *unwinder);
void sf_unwinder_idle(struct sf_unwinder *unwinder);

/* request.c: interrupts are off, and the unwinder is open. */
void sf_request_waits(struct sf_unwinder *unwinder, struct sf_cpu *cpu,
		      struct sf_task *task, struct task_struct *p);
u64 sf_request_waker(struct sf_unwinder *unwinder, struct sf_cpu *cpu,
		     struct sf_task *waker, const struct sf_task *wakee,
		     unsigned long caller, u64 now);
void sf_request_sample(struct sf_unwinder *unwinder, struct sf_task *task,
		       struct task_struct *p, const struct sf_sampled *sample);

/* request.c: task context, when no probe can fire any more. */
void sf_unwinder_finish(struct sf_unwinder *unwinder);

/* user.c: walks current's stack, and may sleep. Sets the id of its frames. */
enum sf_stack_end sf_walk_current(struct sf_unwinder *unwinder,
				  struct sf_mappings *mappings, u32 serial,
				  unsigned long top_pc, u32 *frames);

/* snapshot.c: task context, under the session's mutex. */
struct sf_stack_list {
	struct sf_stack_record *records;
	size_t count;
};

int sf_symbols_init(struct sf_unwinder *unwinder);
void sf_symbols_free(struct sf_unwinder *unwinder);
size_t sf_symbols_memory(void);
int sf_stacks_collect(const struct sf_unwinder *unwinder,
		      struct sf_stack_list *stacks);
void sf_stacks_append(struct sf_unwinder *unwinder,
		      struct sf_stack_list *stacks, struct sf_records *list);

/* Read the clock first, so that nothing is stamped later than the stop. */
static inline bool sf_unwinder_is_open(const struct sf_unwinder *unwinder)
{
	return READ_ONCE(unwinder->lease.open);
}

static inline struct sf_cpu *sf_unwinder_cpu(const struct sf_unwinder *unwinder)
{
	return unwinder->lease.engine->cpus[smp_processor_id()];
}

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_UNWINDER_H */
