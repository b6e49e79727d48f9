// SPDX-License-Identifier: GPL-2.0
/*
 * Copies what the module's tracepoints announce into two rings. Raw
 * tracepoints and the module's fixed records need no BTF from the kernel.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "ring_entry.h"

char LICENSE[] SEC("license") = "GPL";

/* The loader sets the sizes of both rings. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} chunks SEC(".maps");

/* Apart from the chunks, so that a burst of events cannot displace one. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} events SEC(".maps");

/* Every reader's program sees every reader's chunks. These are ours. */
__u64 wanted_cookie;

/* Events that found the ring full. */
__u64 dropped_events;

/*
 * Never wakes the reader. Events fire under a runqueue's lock, where a wakeup
 * would disturb what is measured, and chunks fire in the reader's own write.
 */
static __always_inline void submit_unless(long error, void *entry)
{
	if (error)
		bpf_ringbuf_discard(entry, BPF_RB_NO_WAKEUP);
	else
		bpf_ringbuf_submit(entry, BPF_RB_NO_WAKEUP);
}

SEC("raw_tp/schedflow_chunk")
int on_chunk(struct bpf_raw_tracepoint_args *ctx)
{
	const void *data = (const void *)ctx->args[1];
	struct ring_chunk *entry;
	struct sf_chunk head;
	__u64 size;

	if (bpf_probe_read_kernel(&head, sizeof(head), (void *)ctx->args[0]) ||
	    head.cookie != wanted_cookie)
		return 0;

	/* The verifier has to see the test on the very register that is used. */
	size = head.size;
	barrier_var(size);
	if (size > SF_CHUNK_SIZE)
		return 0;

	/* The reader asks again for a chunk that does not arrive. */
	entry = bpf_ringbuf_reserve(&chunks, sizeof(*entry), 0);
	if (!entry)
		return 0;
	entry->head = head;
	submit_unless(bpf_probe_read_kernel(entry->data, size, data), entry);
	return 0;
}

static __always_inline int copy_event(const void *event, __u32 size)
{
	void *entry = bpf_ringbuf_reserve(&events, size, 0);

	if (entry)
		submit_unless(bpf_probe_read_kernel(entry, size, event), entry);
	else
		__sync_fetch_and_add(&dropped_events, 1);
	return 0;
}

SEC("raw_tp/schedflow_flow")
int on_flow(struct bpf_raw_tracepoint_args *ctx)
{
	return copy_event((void *)ctx->args[0], sizeof(struct sf_flow_event));
}

SEC("raw_tp/schedflow_wait")
int on_wait(struct bpf_raw_tracepoint_args *ctx)
{
	return copy_event((void *)ctx->args[0], sizeof(struct sf_wait_event));
}
