// SPDX-License-Identifier: GPL-2.0
/*
 * A sched_ext scheduler to compare with: one queue for all CPUs, first come
 * first served, and no wakeup preempts. It is a demonstration, not for use.
 */
#include "sched_ext.h"

#define SLICE_NS 5000000

SEC("struct_ops/enqueue")
void BPF_PROG(enqueue, struct task_struct *task, __u64 flags)
{
	insert(task, SCX_DSQ_GLOBAL, SLICE_NS, flags);
}

SEC(".struct_ops.link")
struct sched_ext_ops fifo = {
	.enqueue = (void *)enqueue,
	.name = "fifo",
};

char LICENSE[] SEC("license") = "GPL";
