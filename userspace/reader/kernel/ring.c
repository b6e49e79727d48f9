// SPDX-License-Identifier: GPL-2.0
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "reader/kernel/ring.h"
#include "reader/recording/records.h"
#include "ring_entry.h"
#include "schedflow.skel.h"
#include "util/message.h"

/* Another reader's run of our program on this CPU can displace a chunk. */
#define MAX_FRUITLESS_REQUESTS 8

struct ring {
	struct schedflow_bpf *bpf;
	struct ring_buffer *chunks;
	struct ring_buffer *events;
	__u32 chunks_that_fit;
	ring_event_fn *on_event;
	void *context;

	/* The pull in progress. */
	struct sf_publish request; /* .first is the chunk that is due */
	struct buffer *bytes;
	bool whole;
};

static int take_chunk(void *context, void *data, size_t size)
{
	const struct ring_chunk *chunk = data;
	struct ring *ring = context;

	if (size < sizeof(*chunk) || chunk->head.size > SF_CHUNK_SIZE ||
	    chunk->head.cookie != ring->request.cookie ||
	    chunk->head.index != ring->request.first)
		return 0;
	buffer_append(ring->bytes, chunk->data, chunk->head.size);
	ring->request.first++;
	ring->whole = ring->bytes->size >= chunk->head.total_size;
	return 0;
}

static int take_event(void *context, void *data, size_t size)
{
	struct sf_record *event = data;
	struct ring *ring = context;

	if (size >= sizeof(*event) && event->size >= size)
		ring->on_event(ring->context, event);
	return 0;
}

static int setup_failed(const char *step)
{
	const char *cure =
		"it needs a kernel with CONFIG_BPF_EVENTS (SCHEDFLOW_DEBUG=1 shows libbpf's log)";

	if (errno == EPERM || errno == EACCES)
		cure = "it needs root, or CAP_BPF and CAP_PERFMON";
	else if (errno == ENOMEM)
		cure = "try a smaller --ring-size";
	return fail("cannot %s: %m; %s", step, cure);
}

static int set_up(struct ring *ring, __u32 size)
{
	bool wants_events = ring->on_event;
	struct schedflow_bpf *bpf;

	bpf = schedflow_bpf__open();
	if (!bpf)
		return setup_failed("open the BPF program");
	ring->bpf = bpf;
	bpf_map__set_max_entries(bpf->maps.chunks, size);
	bpf_map__set_max_entries(bpf->maps.events, size);
	bpf_program__set_autoload(bpf->progs.on_flow, wants_events);
	bpf_program__set_autoload(bpf->progs.on_wait, wants_events);
	if (schedflow_bpf__load(bpf))
		return setup_failed("load the BPF program");

	ring->chunks = ring_buffer__new(bpf_map__fd(bpf->maps.chunks),
					take_chunk, ring, NULL);
	if (ring->chunks)
		ring->events = ring_buffer__new(bpf_map__fd(bpf->maps.events),
						take_event, ring, NULL);
	if (!ring->events)
		return setup_failed("map the BPF ring");
	if (schedflow_bpf__attach(bpf))
		return setup_failed("attach the BPF program");
	return 0;
}

/* Our programs run where nothing may sleep, even under a runqueue's lock. */
static bool ring_lock_sleeps(void)
{
	struct utsname kernel;

	uname(&kernel);
	return strstr(kernel.version, "PREEMPT_RT") &&
	       strverscmp(kernel.release, "6.12") < 0;
}

struct ring *ring_open(__u64 size, ring_event_fn *on_event, void *context)
{
	__u32 rounded = getpagesize();
	struct ring *ring;
	__u64 *cookie;

	if (ring_lock_sleeps()) {
		set_error("its lock can sleep on PREEMPT_RT before Linux 6.12");
		return NULL;
	}
	ring = must_have(calloc(1, sizeof(*ring)));
	cookie = &ring->request.cookie;
	while (rounded < size)
		rounded *= 2;
	/* A ring is never filled to its last byte. */
	ring->chunks_that_fit = (rounded - 1) / (sizeof(struct ring_chunk) +
						 BPF_RINGBUF_HDR_SZ);
	ring->on_event = on_event;
	ring->context = context;

	/* A pid alone could be another reader's, in another namespace. */
	if (getrandom(cookie, sizeof(*cookie), GRND_INSECURE) < 0)
		*cookie = (__u64)getpid() << 32;

	if (!getenv("SCHEDFLOW_DEBUG"))
		libbpf_set_print(NULL);
	if (set_up(ring, rounded)) {
		ring_close(ring);
		return NULL;
	}
	return ring;
}

void ring_close(struct ring *ring)
{
	if (!ring)
		return;
	ring_buffer__free(ring->chunks);
	ring_buffer__free(ring->events);
	schedflow_bpf__destroy(ring->bpf);
	free(ring);
}

int ring_pull_snapshot(struct ring *ring, int snapshot, struct buffer *bytes)
{
	struct sf_publish *request = &ring->request;
	int fruitless = 0;

	request->first = 0;
	request->count = ring->chunks_that_fit;
	ring->bpf->bss->wanted_cookie = ++request->cookie;
	ring->bytes = bytes;
	ring->whole = false;
	bytes->size = 0;

	while (!ring->whole) {
		__u32 due = request->first;

		if (write(snapshot, request, sizeof(*request)) < 0)
			return fail("cannot publish the snapshot: %m");
		ring_buffer__consume(ring->chunks);
		fruitless = request->first == due ? fruitless + 1 : 0;
		if (fruitless == MAX_FRUITLESS_REQUESTS)
			return fail("chunk %u does not arrive in the BPF ring",
				    due);
	}
	return records_check_snapshot(bytes);
}

void ring_drain_events(struct ring *ring)
{
	ring_buffer__consume(ring->events);
}

__u64 ring_dropped_events(const struct ring *ring)
{
	return ring->bpf->bss->dropped_events;
}
