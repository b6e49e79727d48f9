// SPDX-License-Identifier: GPL-2.0
/*
 * Never linked. Each function compiles only on a kernel that has what it uses,
 * and the Makefile then defines the name above it in sf_trials.h. Keep the faults
 * to those of types and names: a mere warning would go unseen.
 */
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/kasan.h>
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/task_work.h>
#include <trace/events/sched.h>
#include <trace/events/skb.h>
#include <trace/events/tcp.h>

#define DROP struct sk_buff *, void *, enum skb_drop_reason
#define TAKES(event, ...)                                             \
	static_assert(__same_type(&check_trace_callback_type_##event, \
				  void (*)(void (*)(void *, __VA_ARGS__))))

#line 1 "SF_HAS_EEVDF"
u64 since_6_6_eevdf(struct task_struct *p)
{
	return p->se.slice + p->se.deadline;
}

#line 1 "SF_HAS_CTIME_ACCESSOR"
void *since_6_6_ctime(void)
{
	return inode_get_ctime;
}

#line 1 "SF_HAS_FILE_USER_PATH"
void *since_6_7_user_path(void)
{
	return file_user_path;
}

#line 1 "SF_HAS_DL_SERVER"
void *since_6_8_dl_server(struct task_struct *p)
{
	return p->dl_server;
}

#line 1 "SF_HAS_DELAYED_DEQUEUE"
bool since_6_12_delayed_dequeue(struct task_struct *p)
{
	return p->se.sched_delayed;
}

#line 1 "SF_HAS_MM_SEQCOUNT"
unsigned int since_6_14_mm_seqcount(struct mm_struct *mm)
{
	return mm->mm_lock_seq.sequence;
}

#line 1 "SF_HAS_EXIT_GROUP_DEAD"
void since_6_16_group_dead(struct task_struct *p)
{
	trace_sched_process_exit(p, true);
}

#line 1 "SF_HAS_TASK_THROTTLE"
bool since_6_18_task_throttle(struct task_struct *p)
{
	return p->throttled;
}

#line 1 "SF_HAS_TIMER_BASE"
ktime_t before_7_3_timer_base(struct hrtimer *timer)
{
	return timer->base->offset;
}

#line 1 "SF_HAS_VPROT"
u64 since_6_17_vprot(struct task_struct *p)
{
	return p->se.vprot;
}

#line 1 "SF_HAS_BYPASS_QUEUE"
u64 in_7_3_bypass_queue(void)
{
	return SCX_DSQ_BYPASS;
}

#line 1 "SF_HAS_H_LOAD"
unsigned long in_7_3_h_load(struct task_struct *p)
{
	return p->se.h_load.weight;
}

/* It can be a macro. An undeclared function would seem to return an int. */
#line 1 "SF_HAS_FTRACE_ARGUMENTS"
void since_6_2_ftrace_arguments(struct ftrace_regs *fregs)
{
	static_assert(sizeof(ftrace_regs_get_argument(fregs, 0)) ==
		      sizeof(long));
}

#line 1 "SF_HAS_ALLOCATING_KASAN"
void *until_6_13_kasan(void)
{
	return kasan_record_aux_stack_noalloc;
}

#line 1 "SF_HAS_TASK_WORK_NO_ALLOC"
int in_6_12_and_6_13_task_work(void)
{
	return TWAF_NO_ALLOC;
}

#line 1 "SF_HAS_DROP_SOCKET"
TAKES(kfree_skb, DROP, struct sock *);

#line 1 "SF_HAS_CONST_DROP_SOCKET"
TAKES(kfree_skb, DROP, const struct sock *);

#line 1 "SF_HAS_CONST_TCP_PROBE"
TAKES(tcp_probe, struct sock *, const struct sk_buff *);

#line 1 "SF_HAS_FILE_RCU_BY_POINTER"
struct file *since_6_7_file(struct file **file)
{
	return get_file_rcu(file);
}
