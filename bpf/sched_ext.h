/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The little of sched_ext that our schedulers use, for Linux 6.13 and later.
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

void scx_bpf_dsq_insert(struct task_struct *task, __u64 queue, __u64 slice_ns,
			__u64 flags) __ksym;

#endif /* SCHEDFLOW_BPF_SCHED_EXT_H */
