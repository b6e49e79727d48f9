/* SPDX-License-Identifier: GPL-2.0 */
/* What the hooks that follow work have in common. No hook reads a payload. */
#ifndef _SCHEDFLOW_HOOKS_WORK_H
#define _SCHEDFLOW_HOOKS_WORK_H

#include <linux/fs.h>
#include <linux/skbuff.h>

#include "compat/task.h"
#include "hooks/hooks.h"
#include "link/message.h"

/* For the current task. Interrupts are off. */
static __always_inline void sf_transfer_init(struct sf_transfer *transfer,
					     struct sf_tracer *tracer,
					     enum sf_channel_kind kind)
{
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	struct sf_task *task = sf_running(tracer, cpu, current);

	sf_refresh(tracer, task, current);
	if (unlikely(task->links.awaited))
		sf_counter_settle(cpu, task);
	memset(transfer, 0, sizeof(*transfer));
	transfer->cpu = cpu;
	transfer->task = task;
	transfer->call = sf_current_call();
	transfer->kind = kind;
}

static __always_inline u64 sf_key_of_address(const void *address,
					     enum sf_key_kind kind)
{
	return sf_channel_key((unsigned long)address, kind);
}

/* functions.c: task context; the caller serialises them. */
void sf_function_hooks_init(void);
void sf_function_hooks_exit(void);
void sf_function_hooks_start(struct sf_tracer *tracer);
void sf_function_hooks_stop(void);
const char *sf_why_no_link(enum sf_channel_kind kind);

/* All that follow are called by functions.c, with interrupts off. */

/* eventfds.c */
void sf_on_eventfd_write(struct sf_tracer *tracer, struct file *file);
void sf_on_eventfd_read(struct sf_tracer *tracer, struct kiocb *iocb);
void sf_on_eventfd_release(struct sf_tracer *tracer, struct file *file);

/* sockets.c */
void sf_on_skb_fill(struct sf_tracer *tracer, struct sk_buff *skb,
		    struct iov_iter *from, int len);
void sf_on_skb_copy(struct sf_tracer *tracer, struct sk_buff *skb, int offset,
		    struct iov_iter *to, int len);
void sf_on_unix_destruct(struct sf_tracer *tracer, struct sock *sk);
void sf_on_tcp_send(struct sf_tracer *tracer, struct sock *sk);
void sf_on_socket_full(struct sf_tracer *tracer, struct sock *sk);
void sf_on_ip_send(struct sf_tracer *tracer, struct sk_buff *skb);
void sf_on_udp_enqueue(struct sf_tracer *tracer, struct sock *sk,
		       struct sk_buff *skb);
void sf_on_udp_consume(struct sf_tracer *tracer, struct sock *sk,
		       struct sk_buff *skb, int len);

/* markers.c */
void sf_on_prctl(struct sf_tracer *tracer, int option, u64 verb, u64 id);

/* The same file, in task context. */
void sf_markers_announce(bool are_followed);

/* pauses.c */
void sf_workers_init(void);
void sf_see_rare_sleep(struct sf_cpu *cpu, struct sf_task *task,
		       struct task_struct *p, u64 now);
void sf_waking_with_worker(struct sf_cpu *cpu, struct sf_task *waker,
			   struct sf_task *wakee, bool wakes_worker, u64 now);

#endif /* _SCHEDFLOW_HOOKS_WORK_H */
