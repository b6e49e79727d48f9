// SPDX-License-Identifier: GPL-2.0
/* A sched_ext scheduler that wastes CPUs: whatever can run on CPU 0 does. */
#include "sched_ext.h"

#define SLICE_NS 5000000

/* The kernel overrules this for a task that may not run there. */
SEC("struct_ops/select_cpu")
int BPF_PROG(select_cpu, struct task_struct *task, int previous, __u64 flags)
{
	return 0;
}

SEC("struct_ops/enqueue")
void BPF_PROG(enqueue, struct task_struct *task, __u64 flags)
{
	insert(task, SCX_DSQ_LOCAL, SLICE_NS, flags);
}

SEC(".struct_ops.link")
struct sched_ext_ops one_cpu = {
	.select_cpu = (void *)select_cpu,
	.enqueue = (void *)enqueue,
	.name = "one_cpu",
};

char LICENSE[] SEC("license") = "GPL";
