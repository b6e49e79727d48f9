/* SPDX-License-Identifier: GPL-2.0 */
/* What differs, by architecture and configuration, in reading a task. */
#ifndef _SCHEDFLOW_COMPAT_TASK_H
#define _SCHEDFLOW_COMPAT_TASK_H

#include <linux/compat.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/unistd.h>

#include "sf_trials.h"

#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "schedflow supports x86-64 and arm64"
#endif

/* The same on i386 and on 32-bit Arm. */
#define SF_NR_COMPAT_SCHED_YIELD 158

/*
 * Whether sched_yield() has returned its 0, so that a switch is a preemption on the way
 * out. On arm64 that cannot be seen if the register held 0 before.
 */
static __always_inline bool sf_current_yield_is_over(void)
{
#ifdef CONFIG_X86_64
	return !task_pt_regs(current)->ax;
#else
	return !task_pt_regs(current)->regs[0] &&
	       task_pt_regs(current)->orig_x0;
#endif
}

/* Interrupts and exceptions leave -1 as the number, on both architectures. */
static __always_inline bool sf_current_in_sched_yield(void)
{
	int nr = syscall_get_nr(current, task_pt_regs(current));

	if (likely(nr != __NR_sched_yield && nr != SF_NR_COMPAT_SCHED_YIELD))
		return false;
	if (current->flags & PF_KTHREAD || sf_current_yield_is_over())
		return false;
	return in_compat_syscall() == (nr == SF_NR_COMPAT_SCHED_YIELD);
}

static __always_inline int sf_current_syscall(void)
{
	return syscall_get_nr(current, task_pt_regs(current));
}

#define SF_FUTEX_CALL ((u64)(__NR_futex + 2) << 32)

/* The system call's number and its descriptor. It is never 0. */
static __always_inline u64 sf_current_call(void)
{
	int nr = sf_current_syscall();
#ifdef CONFIG_X86_64
	u32 first = task_pt_regs(current)->di;
#else
	u32 first = task_pt_regs(current)->orig_x0;
#endif

	return (u64)(nr + 2) << 32 | (nr == __NR_futex ? 0 : first);
}

/* These two know only the calls of 64-bit programs. */
static __always_inline bool sf_current_is_sending(void)
{
	switch (sf_current_syscall()) {
	case __NR_write:
	case __NR_writev:
	case __NR_sendto:
	case __NR_sendmsg:
	case __NR_sendmmsg:
	case __NR_sendfile:
		return !in_compat_syscall();
	default:
		return false;
	}
}

static __always_inline bool sf_current_is_in_ioctl(void)
{
	return sf_current_syscall() == __NR_ioctl && !in_compat_syscall();
}

/* Before 6.17, a kernel for one CPU has no on_cpu. */
static inline bool sf_task_on_cpu(struct task_struct *p)
{
#ifdef CONFIG_SMP
	return READ_ONCE(p->on_cpu);
#else
	return p == current;
#endif
}

/* What a probe of sched_process_exit takes after its data. */
#ifdef SF_HAS_EXIT_GROUP_DEAD
#define SF_EXIT_PARAMETERS(p) struct task_struct *p, bool group_dead
#else
#define SF_EXIT_PARAMETERS(p) struct task_struct *p
#endif

#endif /* _SCHEDFLOW_COMPAT_TASK_H */
