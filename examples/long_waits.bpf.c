// SPDX-License-Identifier: GPL-2.0
/* Keeps the waits of 5 ms or more that followed a wakeup, in a ring of its own. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <schedflow/records.h>

#define LEAST_NS 5000000

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} waits SEC(".maps");

__u64 dropped;

SEC("raw_tp/schedflow_wait")
int on_wait(struct bpf_raw_tracepoint_args *ctx)
{
	struct sf_wait_event wait;

	if (bpf_probe_read_kernel(&wait, sizeof(wait), (void *)ctx->args[0]) ||
	    wait.wait != SF_WAIT_WAKEUP || wait.wait_ns < LEAST_NS)
		return 0;
	/* Waking the reader would add a wakeup to those that are measured. */
	if (bpf_ringbuf_output(&waits, &wait, sizeof(wait), BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&dropped, 1);
	return 0;
}
