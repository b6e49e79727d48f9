// SPDX-License-Identifier: GPL-2.0
/*
 * From a request to a whole stack.
 *
 * The scheduler's probes save the kernel stack themselves, under its locks. An
 * irq_work would let them off that, but costs an interrupt and that interrupt's
 * frames for each stack, and on real hardware it arrives some frames late.
 */
#include <linux/ptrace.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "compat/unexported.h"
#include "unwind/capture/unwinder.h"

/* The rate limit lets this much of a second's stacks come at once. */
#define BURST_NS (NSEC_PER_SEC / 50)

/* Room for the frames between a probe and stack_trace_save(). */
#define OWN_FRAMES 6

static noinline void add_rare_stack(struct sf_unwinder *unwinder,
				    struct sf_cpu *cpu,
				    struct sf_pending *stack)
{
	struct sf_names *names = &cpu->engine->store.names;
	u32 role = stack->key.role;

	/* Stacks are never evicted, so neither are their names. */
	stack->key.role = sf_name_pin(names, role);
	stack->key.peer = sf_name_pin(names, stack->key.peer);
	if (unlikely(stack->key.role != role))
		sf_count(&cpu->store, SF_COUNT_OTHER_NAMES);
	if (!sf_stacks_add(&unwinder->store,
			   &this_cpu_ptr(unwinder->cpus)->percpu_rows,
			   &stack->key, stack->count, stack->weight_ns))
		cpu->store.counters[SF_COUNT_STACKS_DROPPED] += stack->count;
}

static __always_inline void add_stack(struct sf_unwinder *unwinder,
				      struct sf_cpu *cpu,
				      struct sf_pending *stack,
				      enum sf_stack_end end, u32 user)
{
	/* A kernel part that was cut has set an end already. */
	if (end > SF_END_FRAME_POINTER || stack->key.end == SF_END_COMPLETE)
		stack->key.end = end;
	stack->key.user = user;
	/* The names of a stack that has a row are pinned already. */
	if (!sf_stacks_add_recurring(&this_cpu_ptr(unwinder->cpus)->percpu_rows,
				     &stack->key, stack->count,
				     stack->weight_ns))
		add_rare_stack(unwinder, cpu, stack);
}

static __always_inline void add_pending(struct sf_request *request,
					struct sf_cpu *cpu,
					enum sf_stack_end end, u32 user)
{
	struct sf_unwinder *unwinder = request->unwinder;
	struct sf_batch *batch = &request->pending;

	while (batch->count) {
		add_stack(unwinder, cpu, &batch->stacks[--batch->count], end,
			  user);
		if (unlikely(batch->older) && !batch->count)
			sf_batch_take_back(batch, &unwinder->spare_batches);
	}
}

static bool begin_walk(struct sf_request *request, u32 *serial)
{
	bool open;
	u64 now;

	local_irq_disable();
	now = sf_clock();
	open = sf_unwinder_is_open(request->unwinder);
	if (open) {
		sf_probe_begin(request->slot, now);
		*serial = request->slot->serial;
	}
	local_irq_enable();
	return open;
}

/* If it returns true, @request is free, and the unwinder may be gone. */
static bool end_walk(struct sf_request *request, enum sf_stack_end end,
		     u32 user)
{
	struct sf_cpu *cpu;
	bool open;
	u64 now;

	local_irq_disable();
	now = sf_clock();
	open = sf_unwinder_is_open(request->unwinder);
	if (open) {
		cpu = sf_unwinder_cpu(request->unwinder);
		raw_spin_lock(&request->lock);
		add_pending(request, cpu, end, user);
		request->task = NULL;
		raw_spin_unlock(&request->lock);
		sf_probe_end(cpu, request->slot, now);
	}
	local_irq_enable();
	return open;
}

/* Runs before a return to user space, but also in a ptrace stop and at exit. */
static void walk_work(struct callback_head *work)
{
	struct sf_request *request = container_of(work, typeof(*request), work);
	struct sf_unwinder *unwinder = request->unwinder;
	enum sf_stack_end end;
	u32 serial, user = 0;

	if (begin_walk(request, &serial)) {
		if (!current->mm || current->flags & PF_EXITING)
			end = SF_END_EXIT;
		else if (current->self_exec_id != request->exec_id)
			end = SF_END_EXEC;
		else if (user_stack_pointer(task_pt_regs(current)) !=
			 request->user_sp)
			end = request->in_exec ? SF_END_EXEC :
						 SF_END_KERNEL_ONLY;
		else
			end = sf_walk_current(unwinder, &request->mappings,
					      serial, request->user_pc, &user);

		if (end_walk(request, end, user)) {
			put_task_struct(current);
			return;
		}
	}
	if (atomic_xchg(&request->left, 1))
		sf_unwinder_idle(unwinder);
}

static bool is_work(struct callback_head *work, void *wanted)
{
	return work == wanted;
}

static void cancel(struct sf_request *request)
{
	struct sf_unwinder *unwinder = request->unwinder;

	local_irq_disable();
	add_pending(request, sf_unwinder_cpu(unwinder), SF_END_STILL_WAITING,
		    0);
	local_irq_enable();

	/* A task that has taken its list of works will run this one anyway. */
	if (!sf_task_work_cancel_match(request->task, is_work,
				       &request->work)) {
		refcount_inc(&unwinder->busy);
		if (atomic_xchg(&request->left, 1))
			refcount_dec(&unwinder->busy);
	}
	put_task_struct(request->task);
}

/* Closes @unwinder, and keeps the kernel part of each stack that is pending. */
void sf_unwinder_finish(struct sf_unwinder *unwinder)
{
	u32 i;

	WRITE_ONCE(unwinder->lease.open, false);
	synchronize_rcu();
	for (i = 0; i < unwinder->lease.engine->tasks.capacity; i++) {
		if (unwinder->requests[i].task)
			cancel(&unwinder->requests[i]);
		cond_resched();
	}
	sf_registry_close();
	sf_unwinder_idle(unwinder);
}

/* False if @p has run its last work. */
static __always_inline bool queue_walk(struct sf_unwinder *unwinder,
				       struct sf_request *request,
				       struct sf_task *task,
				       struct task_struct *p,
				       unsigned long user_pc)
{
	if (request->task)
		return request->task == p;

	init_task_work(&request->work, walk_work);
	request->unwinder = unwinder;
	request->slot = task;
	request->user_pc = user_pc;
	/* An exec raises its id long before it sets up the new stack. */
	request->exec_id = READ_ONCE(p->self_exec_id);
	/* @p may be running again elsewhere; the walk checks for that. */
	request->in_exec = data_race(!!p->in_execve);
	/* Likewise. */
	request->user_sp = data_race(user_stack_pointer(task_pt_regs(p)));
	if (sf_task_work_add(p, &request->work))
		return false;
	/* The work needs the lock before it can drop this. */
	request->task = get_task_struct(p);
	return true;
}

/* Locks the request of @p, with its walk queued. NULL if there will be no walk. */
static __always_inline struct sf_request *
open_request(struct sf_unwinder *unwinder, struct sf_cpu *cpu,
	     struct sf_task *task, struct task_struct *p, unsigned long user_pc)
{
	struct sf_request *request;

	if (READ_ONCE(p->flags) & (SF_PF_NO_USER_STACK | PF_EXITING) ||
	    sf_is_stand_in(task) || !READ_ONCE(p->mm))
		return NULL;
	request = &unwinder->requests[task - cpu->engine->tasks.pool];
	raw_spin_lock(&request->lock);
	if (likely(queue_walk(unwinder, request, task, p, user_pc))) {
		/* sparse cannot follow it to close_request(). */
		__release(&request->lock);
		return request;
	}
	raw_spin_unlock(&request->lock);
	return NULL;
}

static __always_inline void close_request(struct sf_request *request)
{
	if (!request)
		return;
	__acquire(&request->lock);
	raw_spin_unlock(&request->lock);
}

static noinline void add_kernel_part(struct sf_unwinder *unwinder,
				     struct sf_cpu *cpu, struct task_struct *p,
				     struct sf_pending stack)
{
	enum sf_stack_end end = SF_END_KERNEL_ONLY;
	unsigned int flags = READ_ONCE(p->flags);

	if (flags & SF_PF_NO_USER_STACK)
		end = SF_END_COMPLETE;
	else if (flags & PF_EXITING)
		end = SF_END_EXIT;
	add_stack(unwinder, cpu, &stack, end, 0);
}

/* @request is from open_request(). */
static __always_inline void keep_stack(struct sf_unwinder *unwinder,
				       struct sf_cpu *cpu,
				       struct sf_request *request,
				       struct task_struct *p,
				       const struct sf_pending *stack)
{
	if (unlikely(!request) ||
	    !sf_batch_add(&request->pending, &unwinder->spare_batches, stack))
		add_kernel_part(unwinder, cpu, p, *stack);
}

static __always_inline void request_stack(struct sf_unwinder *unwinder,
					  struct sf_cpu *cpu,
					  struct sf_task *task,
					  struct task_struct *p,
					  const struct sf_pending *stack,
					  unsigned long user_pc)
{
	struct sf_request *request =
		open_request(unwinder, cpu, task, p, user_pc);

	keep_stack(unwinder, cpu, request, p, stack);
	close_request(request);
}

static struct sf_pending kernel_part(struct sf_unwinder *unwinder, u32 role,
				     const unsigned long *frames, u32 nr_frames)
{
	return (struct sf_pending){
		.key.role = role,
		.key.end = nr_frames < SF_MAX_KERNEL_FRAMES ? SF_END_COMPLETE :
							      SF_END_TOO_DEEP,
		.key.kernel = sf_stacks_add_frames(
			&unwinder->store, (const u64 *)frames,
			min_t(u32, nr_frames, SF_MAX_KERNEL_FRAMES)),
		.count = 1,
	};
}

/* @caller is the probe's return address, if @p is current. */
static noinline struct sf_pending unwind_kernel(struct sf_unwinder *unwinder,
						u32 role, struct task_struct *p,
						unsigned long caller)
{
	unsigned long frames[OWN_FRAMES + SF_MAX_KERNEL_FRAMES];
	u32 nr_frames, first = 0;

	if (p != current)
		return kernel_part(unwinder, role, frames,
				   sf_stack_trace_save_tsk(
					   p, frames, SF_MAX_KERNEL_FRAMES));

	nr_frames = stack_trace_save(frames, ARRAY_SIZE(frames), 0);
	while (first < nr_frames && frames[first] != caller)
		first++;
	if (first > OWN_FRAMES || first == nr_frames)
		first = 0;
	return kernel_part(unwinder, role, frames + first, nr_frames - first);
}

/*
 * @p is current, or is being switched in with its stack as it left it. Returns
 * true if that had to be unwound, and then probe time has begun at @now. To book
 * the time for a stack from the memo would cost more than that stack.
 */
static noinline bool kernel_stack(struct sf_unwinder *unwinder,
				  struct sf_task *task, struct task_struct *p,
				  unsigned long caller, u64 now,
				  struct sf_pending *stack)
{
	struct sf_kernel_memo *memo = &this_cpu_ptr(unwinder->cpus)->memo;
	unsigned long base = sf_kernel_memo_base(p);
	u32 id = sf_kernel_memo_find(memo, p, base);

	if (id) {
		*stack = (struct sf_pending){ .key.role = task->role,
					      .key.kernel = id,
					      .count = 1 };
		return false;
	}
	sf_probe_begin(task, now);
	*stack = unwind_kernel(unwinder, task->role, p, caller);
	sf_kernel_memo_add(memo, p, base, stack->key.kernel);
	return true;
}

/* Counts @count stacks as due, and says whether the rate limit lets them be. */
static bool within_rate(const struct sf_unwinder *unwinder, struct sf_cpu *cpu,
			u32 count, u64 now)
{
	u64 *paid_until = &this_cpu_ptr(unwinder->cpus)->paid_until;

	cpu->store.counters[SF_COUNT_STACK_REQUESTS] += count;
	if (*paid_until > now + BURST_NS) {
		cpu->store.counters[SF_COUNT_STACKS_LIMITED] += count;
		return false;
	}
	*paid_until = max(*paid_until, now) + unwinder->spacing_ns;
	return true;
}

/* @p is being switched in. */
void sf_request_waits(struct sf_unwinder *unwinder, struct sf_cpu *cpu,
		      struct sf_task *task, struct task_struct *p)
{
	struct sf_long_waits *waits = &cpu->long_waits;
	u32 kinds = waits->kinds;
	struct sf_request *request;
	struct sf_pending stack;
	bool is_booked;

	waits->kinds = 0;
	if (!within_rate(unwinder, cpu, 1 + !is_power_of_2(kinds), task->since))
		return;

	is_booked = kernel_stack(unwinder, task, p, 0, task->since, &stack);
	stack.key.peer = waits->waker;
	request = open_request(unwinder, cpu, task, p, 0);
	for (; kinds; kinds &= kinds - 1) {
		stack.key.kind = __ffs(kinds);
		stack.weight_ns = waits->ns[stack.key.kind];
		keep_stack(unwinder, cpu, request, p, &stack);
	}
	close_request(request);
	if (is_booked)
		sf_probe_end(cpu, task, sf_clock());
}

/*
 * current is ending a long sleep of @wakee. @caller is the probe's return
 * address. Returns the time afterwards, at which the wakeup can be stamped.
 */
u64 sf_request_waker(struct sf_unwinder *unwinder, struct sf_cpu *cpu,
		     struct sf_task *waker, const struct sf_task *wakee,
		     unsigned long caller, u64 now)
{
	u64 sleep_ns = now - READ_ONCE(wakee->since);
	struct sf_pending stack;
	bool is_booked;

	/* The wakee may be on another CPU, and may not have slept at all. */
	if (READ_ONCE(wakee->state) != SF_SLEEP || !READ_ONCE(wakee->traced) ||
	    (s64)sleep_ns < 0 || sleep_ns < cpu->engine->config.stack_min ||
	    !within_rate(unwinder, cpu, 1, now))
		return now;

	is_booked = kernel_stack(unwinder, waker, current, caller, now, &stack);
	stack.key.kind = SF_STACK_WAKER;
	stack.key.peer = READ_ONCE(wakee->role);
	stack.weight_ns = sleep_ns;
	request_stack(unwinder, cpu, waker, current, &stack, 0);

	now = sf_clock();
	if (is_booked)
		sf_probe_end(cpu, waker, now);
	return now;
}

/* @task is NULL if the sampled task's user stack may have changed since. */
void sf_request_sample(struct sf_unwinder *unwinder, struct sf_task *task,
		       struct task_struct *p, const struct sf_sampled *sample)
{
	struct sf_cpu *cpu = sf_unwinder_cpu(unwinder);
	struct sf_pending stack;

	if (sample->is_paced)
		sf_count(&cpu->store, SF_COUNT_STACK_REQUESTS);
	else if (!within_rate(unwinder, cpu, 1, sf_clock()))
		return;

	stack = kernel_part(unwinder, sample->role, sample->frames,
			    sample->nr_frames);
	stack.key.kind = sample->kind;
	stack.key.situation = sample->situation;
	stack.weight_ns = sample->weight;
	if (task)
		request_stack(unwinder, cpu, task, p, &stack, sample->user_pc);
	else
		add_stack(unwinder, cpu, &stack, SF_END_KERNEL_ONLY, 0);
}
