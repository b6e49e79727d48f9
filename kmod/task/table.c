// SPDX-License-Identifier: GPL-2.0
#include "task/task.h"

/* Tasks that are not traced get one part in this many of the table. */
#define BYSTANDERS_PART 4

static size_t nr_ways(u32 capacity)
{
	return roundup_pow_of_two(max(4 * capacity, 2U * SF_BUCKET_WAYS));
}

size_t sf_tasks_memory(u32 capacity)
{
	return nr_ways(capacity) * sizeof(struct sf_task_way) +
	       capacity * sizeof(struct sf_task) +
	       BITS_TO_LONGS(capacity) * sizeof(long);
}

/* @tasks is zeroed. The caller calls sf_tasks_free() even on failure. */
int sf_tasks_init(struct sf_tasks *tasks, u32 capacity)
{
	int i;

	for (i = 0; i < SF_NR_BUCKET_LOCKS; i++)
		raw_spin_lock_init(&tasks->locks[i]);
	tasks->capacity = capacity;
	tasks->shift = 64 - ilog2(nr_ways(capacity));
	tasks->ways = vzalloc(nr_ways(capacity) * sizeof(*tasks->ways));
	tasks->pool = vzalloc(capacity * sizeof(*tasks->pool));
	tasks->taken = vzalloc(BITS_TO_LONGS(capacity) * sizeof(long));
	return tasks->ways && tasks->pool && tasks->taken ? 0 : -ENOMEM;
}

void sf_tasks_free(struct sf_tasks *tasks)
{
	vfree(tasks->taken);
	vfree(tasks->pool);
	vfree(tasks->ways);
}

/* The way in @key's bucket that holds @wanted, which is @key or NULL. */
static __always_inline struct sf_task_way *
find_way(const struct sf_tasks *tasks, const void *key, const void *wanted)
{
	u32 attempt;

	for (attempt = 0; attempt < SF_BUCKET_WAYS; attempt++) {
		struct sf_task_way *way = sf_task_way(tasks, key, attempt);

		if (sf_way_holds(way, wanted))
			return way;
	}
	return NULL;
}

struct sf_task *sf_task_find(const struct sf_tasks *tasks, const void *key)
{
	struct sf_task_way *way = find_way(tasks, key, key);

	return way ? way->task : NULL;
}

static raw_spinlock_t *lock_of(struct sf_tasks *tasks, const void *key)
{
	size_t way = sf_task_way(tasks, key, 0) - tasks->ways;

	return &tasks->locks[way / SF_BUCKET_WAYS % SF_NR_BUCKET_LOCKS];
}

/* Starting from the key's hash spreads the CPUs over the bitmap. */
static struct sf_task *take_from_pool(struct sf_tasks *tasks, const void *key)
{
	u32 from = sf_hash_pointer(key, 32) % tasks->capacity;
	u32 end = tasks->capacity, i = from;

	for (;;) {
		i = find_next_zero_bit(tasks->taken, end, i);
		if (i < end) {
			if (!test_and_set_bit_lock(i, tasks->taken))
				return &tasks->pool[i];
		} else if (end != from) {
			end = from;
			i = 0;
		} else {
			return NULL;
		}
	}
}

void sf_task_reset(struct sf_task *task, u32 serial)
{
	/* Who reads a slot that is being reused checks serial, role or since. */
	data_race(memset(task, 0, offsetof(struct sf_task, traits)));
	WRITE_ONCE(task->serial, serial);
	task->links.activation = (u64)serial << 32;
	/* In case tracing begins inside a softirq. */
	task->softirq_role = SF_ROLE_IRQ_OTHER;
	task->naming.birth[SF_BIRTH_CHILD] = SF_BIRTH_UNKNOWN;
}

static void turn_away(struct sf_tasks *tasks)
{
	if (!READ_ONCE(tasks->overflowed))
		WRITE_ONCE(tasks->overflowed, true);
}

/* Ask before adding one. CPUs that ask at once can each add one too many. */
bool sf_tasks_admit_bystander(struct sf_tasks *tasks)
{
	if (atomic_read(&tasks->nr_bystanders) <
	    tasks->capacity / BYSTANDERS_PART)
		return true;
	turn_away(tasks);
	return false;
}

static struct sf_task *insert(struct sf_tasks *tasks, const void *key,
			      sf_task_init_fn *init, void *data)
{
	struct sf_task_way *way = find_way(tasks, key, NULL);
	struct sf_task *task = way ? take_from_pool(tasks, key) : NULL;

	if (!task) {
		turn_away(tasks);
		return NULL;
	}

	sf_task_reset(task, atomic_inc_return(&tasks->last_serial) ?: U32_MAX);
	if (!init(task, data)) {
		clear_bit_unlock(task - tasks->pool, tasks->taken);
		return NULL;
	}
	if (task->is_bystander)
		atomic_inc(&tasks->nr_bystanders);
	way->task = task;
	/* Whoever finds the key, here or in the pool, finds a whole task. */
	smp_store_release(&task->key, key);
	smp_store_release(&way->key, key); /* likewise */
	return task;
}

/*
 * Returns the key's task, which another CPU may just have added. Returns NULL
 * if there is no room or @init refuses.
 */
struct sf_task *sf_task_add(struct sf_tasks *tasks, const void *key,
			    sf_task_init_fn *init, void *data)
{
	struct sf_task *task;

	raw_spin_lock(lock_of(tasks, key));
	task = sf_task_find(tasks, key) ?: insert(tasks, key, init, data);
	raw_spin_unlock(lock_of(tasks, key));
	return task;
}

/* Its tokens go to @tokens, which is this CPU's. */
void sf_task_remove(struct sf_tasks *tasks, const void *key,
		    struct sf_token_cache *tokens)
{
	struct sf_task_way *way;

	raw_spin_lock(lock_of(tasks, key));
	way = find_way(tasks, key, key);
	if (way) {
		sf_token_put(tokens, &way->task->token);
		sf_token_put(tokens, &way->task->links.pending_flow);
		sf_token_put(tokens, &way->task->links.withdrawn);
		sf_tokens_put(tokens, &way->task->links.batch);
		if (way->task->is_bystander)
			atomic_dec(&tasks->nr_bystanders);
		WRITE_ONCE(way->key, NULL);
		WRITE_ONCE(way->task->key, NULL);
		clear_bit_unlock(way->task - tasks->pool, tasks->taken);
	}
	raw_spin_unlock(lock_of(tasks, key));
}

/* While tracing runs, the result can be retired and reused at any moment. */
struct sf_task *sf_task_next(const struct sf_tasks *tasks,
			     const struct sf_task *task)
{
	u32 i = task ? task - tasks->pool + 1 : 0;

	for (;; i++) {
		i = find_next_bit(tasks->taken, tasks->capacity, i);
		if (i >= tasks->capacity)
			return NULL;
		/* Pairs with the release in insert(). */
		if (smp_load_acquire(&tasks->pool[i].key))
			return &tasks->pool[i];
	}
}
