// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "events/events.h"

#define CREATE_TRACE_POINTS
#include "events/trace.h"

#define ELLIPSIS "..."

/* Appends to @len bytes, and returns the new length, or @size if it is cut. */
static size_t append_name(char *buf, size_t size, size_t len, const char *name)
{
	for (; *name; name++) {
		if (len + SF_ESCAPE_SIZE + sizeof(ELLIPSIS) >= size) {
			memcpy(buf + len, ELLIPSIS, sizeof(ELLIPSIS));
			return size;
		}
		len += sf_escape(buf + len, *name);
	}
	buf[len] = '\0';
	return len;
}

void sf_emit_flow(struct sf_names *names, const struct sf_flow_event *event)
{
	char path[SF_EVENT_PATH_SIZE];
	size_t len = 0;
	u32 i;

	for (i = 0; i < event->nr_hops && len < sizeof(path); i++) {
		if (i)
			path[len++] = '>';
		len = append_name(path, sizeof(path), len,
				  sf_name_text(names, event->roles[i]));
	}
	trace_schedflow_flow(event, path);
}

/* @key is the task that is being switched in. */
void sf_emit_wait(struct sf_names *names, struct sf_wait_event *event,
		  const void *key)
{
	const struct task_struct *p = key;
	char role[SF_EVENT_NAME_SIZE], culprit[SF_EVENT_NAME_SIZE];

	event->pid = p->pid;
	append_name(role, sizeof(role), 0, sf_name_text(names, event->role));
	append_name(culprit, sizeof(culprit), 0,
		    sf_name_text(names, event->culprit));
	trace_schedflow_wait(event, role, culprit);
}

/* Stops the top-level trace buffer, as "echo 0 > tracing_on" would. */
void sf_freeze_trace(void)
{
	tracing_off();
}
