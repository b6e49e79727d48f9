/* SPDX-License-Identifier: GPL-2.0 */
/* What the engine knows of a task, and the table that finds it. */
#ifndef _SCHEDFLOW_TASK_TASK_H
#define _SCHEDFLOW_TASK_TASK_H

#include "analysis/analysis.h"
#include "flow/critical.h"
#include "link/link.h"
#include "task/rules.h"

/* All that a task's role and filter depend on. */
struct sf_identity {
	u64 comm[2];
	u64 number; /* of its thread or process, where the role has one */
	u64 cgroup;
	u64 start; /* 0, unless the role has that too */
};

/* In place of the offset of the function that a thread was started in. */
#define SF_START_UNSEEN 1
#define SF_START_NONE 2

/* The hooks own it. */
struct sf_task_naming {
	struct sf_identity identity; /* (o) */
	u64 changed_at; /* when another task changed that; any CPU writes it */
	u32 birth[SF_NR_BIRTH_FACTS]; /* (o) */
	u32 start; /* (o) 0 until it has been sought; see hooks/starts.c */
	u32 nameless; /* (o) its events since the dictionary had no room for it */
	u32 nr_children; /* (o) since its last exec */
};

/*
 * Kept for the stop, when a task that has exited can no longer be asked. Its
 * exit and the stop may both write this at once, with WRITE_ONCE().
 */
struct sf_task_traits {
	u32 allowed_cpus;
	u8 policy;
	s8 nice;
};

enum sf_softirq_thread {
	SF_NO_SOFTIRQ_THREAD,
	SF_KSOFTIRQD,
	SF_KTIMERS
};

/*
 * Each field has one writer at a time, and all run with interrupts off:
 *
 * (w) sf_waking(), under the task's pi_lock. It can run while the task is
 *     switching out on another CPU, so it leaves the task's state alone.
 * (r) whoever holds the task's runqueue lock.
 * (o) the task's own CPU, from switch-in to switch-out. A wakeup can read such
 *     a field meanwhile, with READ_ONCE(); the old value is as good as the new.
 */
struct sf_task {
	const void *key; /* never dereferenced; NULL in a free slot */
	u64 since; /* (r) when @state began */
	union {
		struct {
			u32 serial; /* see sf_serial_tid() */
			u32 role; /* (o) */
		};
		union sf_party party;
	};
	struct sf_token *
		token; /* (o), or (r) off its CPU; NULL while it waits for work */
	u8 state; /* (r) any but waking and throttle */
	bool probing; /* (o) its stack is being taken; see probe.c */
	bool traced; /* (o) it passes the filters */
	bool in_tree; /* the pid filter names it or an ancestor */
	u8 softirq_thread; /* (o) enum sf_softirq_thread */
	bool booking; /* (r) its open interval is going into the rows */
	bool is_bystander; /* it did not pass the filters when it was added */
	u32 cpu; /* (w, r) whose runqueue it belongs to */
	u32 softirq_role; /* (o) the softirq that it serves; 0 if its own */
	u64 quick_comm[2]; /* (o) while its name is this, its identity holds */

	u64 sleep_ns; /* (r) in queue: the sleep that the wakeup ended */
	u64 waking_ns; /* (r) in queue: the first part of its latency */
	struct sf_task_links links;
	struct sf_totals totals; /* (r); a sender reads them at any time */
	struct sf_task_critical critical;
	const unsigned long *allowed; /* its CPUs; NULL once it may have gone */
	u32 nr_allowed; /* (r) when its wait began, or else when it last got a CPU */
	struct sf_task_queue queue;
	struct sf_task_migration migration;
	struct sf_task_throttle throttle;
	struct sf_task_wakeup wakeup;
	struct sf_task_preemption preemption;
	struct sf_span
		expiry; /* (o) of the timer that it runs in a softirq; or 0 */
	struct sf_task_counts counts;
	struct sf_task_naming naming;
	u64 probe_since; /* (o) */
	const void *stood_for; /* (o) in a stand-in, the key that it lacks */
	/* A new task does not clear these. */
	struct sf_task_traits traits;
	struct sf_trail trail ____cacheline_aligned;
} ____cacheline_aligned;

/*
 * A serial is a thread's id, under a few bits that tell it from earlier threads
 * with that id. So a hop names its thread without being any larger.
 */
#define SF_TID_BITS 22

static inline u32 sf_serial_tid(u32 serial)
{
	return serial & (BIT(SF_TID_BITS) - 1);
}

/* Call it once, on a new task. */
static inline void sf_set_tid(struct sf_task *task, u32 tid)
{
	task->serial = task->serial << SF_TID_BITS | tid;
}

static inline bool sf_is_waiting(const struct sf_task *task)
{
	return task->state >= SF_QUEUE && task->state <= SF_YIELD;
}

/* Where the interval begins that its next event will book. */
static inline u64 sf_open_since(const struct sf_task *task)
{
	return task->since - (task->state == SF_QUEUE ? task->waking_ns : 0);
}

/* A task without room in the table borrows one of its CPU's stand-ins. */
static inline bool sf_is_stand_in(const struct sf_task *task)
{
	return !task->key;
}

#define SF_BUCKET_WAYS 16
#define SF_NR_BUCKET_LOCKS 64

struct sf_task_way {
	const void *key;
	struct sf_task *task;
};

/*
 * A set-associative index, at most a quarter full, over a pool of tasks.
 * A key hashes to a way, and lies there or elsewhere in that way's bucket.
 * Lookup takes no lock, since a task is only removed by its own last switch.
 */
struct sf_tasks {
	struct sf_task_way *ways;
	u32 shift;
	u32 capacity;
	struct sf_task *pool;
	unsigned long *taken; /* atomic bit operations */
	bool overflowed; /* some task has been turned away */
	atomic_t last_serial ____cacheline_aligned;
	atomic_t nr_bystanders;
	/*
	 * Guard insertion and removal. Taken with interrupts off, inside the
	 * scheduler's locks.
	 */
	raw_spinlock_t locks[SF_NR_BUCKET_LOCKS];
};

/* Fills in a new task under its bucket's lock, or refuses it. */
typedef bool sf_task_init_fn(struct sf_task *task, void *data);

size_t sf_tasks_memory(u32 capacity);
int sf_tasks_init(struct sf_tasks *tasks, u32 capacity);
void sf_tasks_free(struct sf_tasks *tasks);

void sf_task_reset(struct sf_task *task, u32 serial);
bool sf_tasks_admit_bystander(struct sf_tasks *tasks);
struct sf_task *sf_task_find(const struct sf_tasks *tasks, const void *key);
struct sf_task *sf_task_add(struct sf_tasks *tasks, const void *key,
			    sf_task_init_fn *init, void *data);
void sf_task_remove(struct sf_tasks *tasks, const void *key,
		    struct sf_token_cache *tokens);
struct sf_task *sf_task_next(const struct sf_tasks *tasks,
			     const struct sf_task *task);

#define sf_for_each_task(task, tasks)                    \
	for ((task) = sf_task_next(tasks, NULL); (task); \
	     (task) = sf_task_next(tasks, task))

/* Each @attempt under SF_BUCKET_WAYS gives another way of the key's bucket. */
static __always_inline struct sf_task_way *
sf_task_way(const struct sf_tasks *tasks, const void *key, u32 attempt)
{
	return &tasks->ways[sf_hash_pointer(key, tasks->shift) ^ attempt];
}

static __always_inline bool sf_way_holds(const struct sf_task_way *way,
					 const void *key)
{
	/* Pairs with the release in sf_task_add(). */
	return smp_load_acquire(&way->key) == key;
}

#endif /* _SCHEDFLOW_TASK_TASK_H */
