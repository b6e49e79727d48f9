// SPDX-License-Identifier: GPL-2.0
/* The hook of markers.h. Its arguments are only ever numbers. */
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <schedflow/markers.h>

#include "hooks/work.h"

static bool markers;
module_param(markers, bool, 0444);
MODULE_PARM_DESC(markers, "read-only: whether markers are being followed");

void sf_markers_announce(bool are_followed)
{
	WRITE_ONCE(markers, are_followed);
}

/* The secret keeps one process from choosing the keys of another's items. */
static u64 process_of(const struct sf_tracer *tracer, struct task_struct *p)
{
	return sf_mix(tracer->marker_secret ^ (unsigned long)p->signal,
		      p->group_leader->start_time);
}

void sf_on_prctl(struct sf_tracer *tracer, int option, u64 verb, u64 id)
{
	struct sf_transfer transfer;
	u64 process, item;

	if (option != SCHEDFLOW_PRCTL)
		return;
	sf_transfer_init(&transfer, tracer, SF_MARKER);
	if (!transfer.task->traced)
		return;
	process = process_of(tracer, current);
	item = sf_channel_key(sf_mix(sf_mix(process, id), process),
			      SF_KEY_OF_ITEM);
	transfer.route = sf_channel_key(process, SF_KEY_OF_ROUTE);
	/* The wakeup that announces an item comes in a later call. */
	transfer.call = SF_FUTEX_CALL;
	transfer.task->links.call = SF_FUTEX_CALL;
	if (verb == SCHEDFLOW_BEGIN)
		sf_marker_begin(transfer.cpu, transfer.task);
	else if (verb == SCHEDFLOW_PUT)
		sf_marker_put(&transfer, item);
	else if (verb == SCHEDFLOW_TAKE)
		sf_marker_take(&transfer, item);
	else if (verb == SCHEDFLOW_END)
		sf_marker_end(transfer.cpu, transfer.task);
}
