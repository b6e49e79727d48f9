/* SPDX-License-Identifier: GPL-2.0 */
/* The trace events. Their text fields are escaped, as in the text files. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM schedflow

#if !defined(_SCHEDFLOW_EVENTS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _SCHEDFLOW_EVENTS_TRACE_H

#include <linux/tracepoint.h>
#include <schedflow/records.h>

#include "text.h"

/*
 * Texts are padded arrays, like the scheduler's comm fields. With dynamic
 * ones a hist trigger cannot have two as its key, and bpftrace 0.23 reads none.
 */
#define SF_EVENT_NAME_SIZE 128
#define SF_EVENT_PATH_SIZE 256

/* clang-format off */

/* A flow was sampled, and took at least options/slow_flow. */
TRACE_EVENT(schedflow_flow,

	TP_PROTO(const struct sf_flow_event *event, const char *path),

	TP_ARGS(event, path),

	TP_STRUCT__entry(
		__field(u64, total_ns)
		__field(u64, delay_ns)
		__field(u32, nr_hops)
		__array(char, kind, 8)
		__array(char, path, SF_EVENT_PATH_SIZE)
	),

	TP_fast_assign(
		__entry->total_ns = event->total_ns;
		__entry->delay_ns = event->delay_ns;
		__entry->nr_hops = event->nr_hops;
		strscpy_pad(__entry->kind, sf_flow_kind_names[event->kind], 8);
		strscpy_pad(__entry->path, path, SF_EVENT_PATH_SIZE);
	),

	TP_printk("kind=%s total_ns=%llu delay_ns=%llu nr_hops=%u path=%s",
		  __entry->kind, __entry->total_ns, __entry->delay_ns,
		  __entry->nr_hops, __entry->path)
);

/* A task got the CPU after at least options/long_wait. */
TRACE_EVENT(schedflow_wait,

	TP_PROTO(const struct sf_wait_event *event, const char *role,
		 const char *culprit),

	TP_ARGS(event, role, culprit),

	TP_STRUCT__entry(
		__field(u64, wait_ns)
		__field(u64, culprit_ns)
		__field(pid_t, pid)
		__field(u32, migrated)
		__array(char, kind, 8)
		__array(char, role, SF_EVENT_NAME_SIZE)
		__array(char, culprit, SF_EVENT_NAME_SIZE)
	),

	TP_fast_assign(
		__entry->wait_ns = event->wait_ns;
		__entry->culprit_ns = event->culprit_ns;
		__entry->pid = event->pid;
		__entry->migrated = event->migrated;
		strscpy_pad(__entry->kind, sf_wait_names[event->wait], 8);
		strscpy_pad(__entry->role, role, SF_EVENT_NAME_SIZE);
		strscpy_pad(__entry->culprit, culprit, SF_EVENT_NAME_SIZE);
	),

	TP_printk("kind=%s pid=%d wait_ns=%llu migrated=%u culprit_ns=%llu role=%s culprit=%s",
		  __entry->kind, __entry->pid, __entry->wait_ns,
		  __entry->migrated, __entry->culprit_ns, __entry->role,
		  __entry->culprit)
);

/* A piece of a snapshot. Only a BPF program sees the data. */
TRACE_EVENT(schedflow_chunk,

	TP_PROTO(const struct sf_chunk *chunk, const void *data),

	TP_ARGS(chunk, data),

	TP_STRUCT__entry(
		__field(u64, total_size)
		__field(u32, index)
		__field(u32, size)
	),

	TP_fast_assign(
		__entry->total_size = chunk->total_size;
		__entry->index = chunk->index;
		__entry->size = chunk->size;
	),

	TP_printk("index=%u size=%u total_size=%llu",
		  __entry->index, __entry->size, __entry->total_size)
);

/* clang-format on */

#endif /* _SCHEDFLOW_EVENTS_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH events
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
