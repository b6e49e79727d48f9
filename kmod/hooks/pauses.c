// SPDX-License-Identifier: GPL-2.0
/* Tells a sleep in the middle of the work from a wait for more, and names its cause. */
#include <linux/blkdev.h>
#include <linux/dma-fence.h>
#include <linux/kthread.h>
#include <linux/uaccess.h>
#include <trace/events/block.h>
#include <trace/events/dma_fence.h>

#include "hooks/work.h"
#include "link/wakeup.h"

#define SEARCH_NAME "schedflow_search"
#define MOST_WORKER_SIZE 512

/* Of the name of its workqueue, in a worker's private data; 0 if it is not known. */
static size_t name_offset __ro_after_init;

static void __init find_name(struct work_struct *work)
{
	char text[sizeof(SEARCH_NAME)];
	size_t at;

	for (at = 1; at < MOST_WORKER_SIZE && !name_offset; at++)
		if (!copy_from_kernel_nofault(text, kthread_data(current) + at,
					      sizeof(text)) &&
		    !memcmp(text, SEARCH_NAME, sizeof(text)))
			name_offset = at;
}

/* No header has a worker's layout, so one of them looks for a name that we know. */
void __init sf_workers_init(void)
{
	struct workqueue_struct *queue =
		alloc_workqueue(SEARCH_NAME, WQ_UNBOUND, 1);
	struct work_struct work;

	if (!queue)
		return;
	INIT_WORK_ONSTACK(&work, find_name);
	queue_work(queue, &work);
	destroy_workqueue(queue);
	destroy_work_on_stack(&work);
}

static u32 role_like(struct sf_cpu *cpu, const char *prefix, const char *text,
		     size_t most)
{
	char name[SF_NAME_SIZE] = {};
	size_t length = strlen(prefix);

	memcpy(name, prefix, length);
	memcpy(name + length, text,
	       strnlen(text, min(most, sizeof(name) - length - 1)));
	return sf_role(cpu, name, true);
}

/* The current task is a worker. Its hop takes the name of the workqueue. */
static u32 name_worker(struct sf_cpu *cpu, struct sf_task *worker)
{
	const char *name = kthread_data(current) + name_offset;
	u32 role;

	if (!name_offset || !name[0])
		return SF_ROLE_NONE;
	role = role_like(cpu, "workqueue:", name, WORKER_DESC_LEN);
	if (worker->token)
		sf_last_hop(worker->token)->who.role = role;
	return role;
}

/* As sf_waking(), where either is a worker. To give it a job is not to pass work on. */
void sf_waking_with_worker(struct sf_cpu *cpu, struct sf_task *waker,
			   struct sf_task *wakee, bool wakes_worker, u64 now)
{
	u32 queue = current->flags & PF_WQ_WORKER ? name_worker(cpu, waker) :
						    SF_ROLE_NONE;

	if (READ_ONCE(wakee->links.pause)) {
		sf_waking_quietly(cpu, waker, wakee, now);
		wakee->links.waking_queue = queue;
	} else if (wakes_worker) {
		sf_waking_aside(cpu, waker, wakee, now);
	} else {
		bool starts_flow = !waker->token;

		sf_waking_plainly(cpu, waker, wakee, now);
		if (starts_flow && queue && wakee->links.pending_flow)
			wakee->links.pending_flow->hops->who.role = queue;
	}
}

static enum sf_pause pause_of(const struct sf_task *task, struct task_struct *p)
{
	unsigned int state = READ_ONCE(p->__state);
	bool is_deep = state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) &&
		       !(state & TASK_NOLOAD);

	if (state == TASK_DEAD || !task->traced || task->probing)
		return SF_NO_PAUSE;
	/* An interruptible one is io_uring's, which waits for new work in that way too. */
	if (task->links.awaits_fence || (p->in_iowait && is_deep))
		return SF_FOR_DEVICE;
	if (sf_current_is_sending())
		return SF_FOR_ROOM;
	if (is_deep)
		return SF_FOR_LOCK;
	/* A program with markers says when its work is done. */
	if (task->links.call == SF_FUTEX_CALL &&
	    sf_is_unused_message(task->token))
		return SF_FOR_LOCK;
	return sf_current_is_in_ioctl() ? SF_FOR_DRIVER : SF_NO_PAUSE;
}

/* @p is the current task, and goes to sleep. */
void sf_see_rare_sleep(struct sf_cpu *cpu, struct sf_task *task,
		       struct task_struct *p, u64 now)
{
	enum sf_pause pause = pause_of(task, p);

	task->links.is_worker = p->flags & PF_WQ_WORKER;
	if (task->links.is_worker && task->token)
		name_worker(cpu, task);
	if (pause)
		sf_pause(task, pause, sf_current_call(), now);
	else if (!task->probing)
		sf_await_work(task);
}

/* Interrupts may be on. */
static void name_device(struct sf_tracer *tracer, const char *prefix,
			const char *name, bool is_fence)
{
	struct sf_task *task;
	unsigned long flags;
	struct sf_cpu *cpu;

	local_irq_save(flags);
	if (in_task() && sf_is_live(tracer)) {
		cpu = sf_this_cpu(tracer);
		task = sf_running(tracer, cpu, current);
		task->links.awaits_fence = is_fence;
		task->links.device =
			name && task->traced ?
				role_like(cpu, prefix, name, SF_NAME_SIZE) :
				SF_ROLE_NONE;
	}
	local_irq_restore(flags);
}

static void on_block_bio_queue(void *data, struct bio *bio)
{
	name_device(data, "disk:", bio->bi_bdev->bd_disk->disk_name, false);
}

static void on_dma_fence_wait_start(void *data, struct dma_fence *fence)
{
	const struct dma_fence_ops *ops;

	/* A signalled fence's driver may have gone. */
	rcu_read_lock();
	ops = (__force const void *)READ_ONCE(fence->ops);
	if (ops && !test_bit(DMA_FENCE_FLAG_SIGNALED_BIT, &fence->flags))
		name_device(data, "fence:", ops->get_driver_name(fence), true);
	rcu_read_unlock();
}

static void on_dma_fence_wait_end(void *data, struct dma_fence *fence)
{
	name_device(data, NULL, NULL, false);
}

struct sf_probe sf_device_probes[] = {
	SF_PROBE(block_bio_queue),
	SF_PROBE(dma_fence_wait_start),
	SF_PROBE(dma_fence_wait_end),
	{},
};
