/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The little of sched_ext that our schedulers use, for Linux 6.12 and later.
 * libbpf finds the members by name, so no header of the kernel's is needed.
 */
#ifndef SCHEDFLOW_BPF_SCHED_EXT_H
#define SCHEDFLOW_BPF_SCHED_EXT_H

#include <linux/types.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define SCX_DSQ_GLOBAL (1ULL << 63 | 1)
#define SCX_DSQ_LOCAL (1ULL << 63 | 2)

struct task_struct {
	int pid;
};

struct sched_ext_ops {
	int (*select_cpu)(struct task_struct *task, int previous, __u64 flags);
	void (*enqueue)(struct task_struct *task, __u64 flags);
	char name[128];
};

/*
 * The function has had three names, and each goes some releases after the next
 * has come. libbpf drops the last ___SUFFIX of ours.
 */
_Bool scx_bpf_dsq_insert___v2___weak(struct task_struct *task, __u64 queue,
				     __u64 slice_ns, __u64 flags) __ksym __weak;
void scx_bpf_dsq_insert(struct task_struct *task, __u64 queue, __u64 slice_ns,
			__u64 flags) __ksym __weak;
void scx_bpf_dispatch(struct task_struct *task, __u64 queue, __u64 slice_ns,
		      __u64 flags) __ksym __weak;

static __always_inline void insert(struct task_struct *task, __u64 queue,
				   __u64 slice_ns, __u64 flags)
{
	if (scx_bpf_dsq_insert___v2___weak)
		scx_bpf_dsq_insert___v2___weak(task, queue, slice_ns, flags);
	else if (scx_bpf_dsq_insert)
		scx_bpf_dsq_insert(task, queue, slice_ns, flags);
	else
		scx_bpf_dispatch(task, queue, slice_ns, flags);
}

#endif /* SCHEDFLOW_BPF_SCHED_EXT_H */
