// SPDX-License-Identifier: GPL-2.0
/* Stacks, a line each, as flame graph tools read them. */
#include <stdio.h>

#include "util/message.h"
#include "views/export/formats.h"
#include "views/report/stack_rows.h"

static const char *cure_for_none(const struct snapshot *snapshot, int kind)
{
	if (kind == SF_STACK_EVENT)
		return "record with --sample, or lower its period";
	if (kind == SF_STACK_CPU)
		return snapshot_has_profile(snapshot) ?
			       "record for longer, or choose another --kind" :
			       "record with --profile";
	return snapshot_has_wait_stacks(snapshot) ?
		       "lower the MIN of --stacks, or choose another --kind" :
		       "record with --stacks";
}

int export_folded(const struct export_job *export)
{
	const struct recording *recording = &export->recording;
	const char *path = export->path;
	int kind = export->kind;
	const struct snapshot *snapshot = &recording->snapshot;
	const struct stacks *stacks = &recording->stacks;
	bool by_default = kind == DEFAULT_KIND;
	struct stack_rows rows = {};

	if (!recording_has_stacks(recording))
		return fail(
			"%s has no stacks; record with --stacks or --profile",
			path);
	if (by_default && snapshot_samples_event(snapshot))
		kind = SF_STACK_EVENT;
	else if (by_default)
		kind = snapshot_has_profile(snapshot) ? SF_STACK_CPU :
							SF_STACK_SLEEP;
	for (size_t i = 0; i < stacks->count; i++)
		if ((int)stacks->items[i].kind == kind)
			stack_rows_add(&rows, &stacks->items[i],
				       format_folded_stack);
	if (!rows.count)
		return fail("%s has no %s stacks; %s", path,
			    stack_kind_names[kind],
			    cure_for_none(snapshot, kind));
	if (by_default)
		message("exporting the %s stacks, in %s; --kind chooses others",
			stack_kind_names[kind],
			kind == SF_STACK_EVENT ? "events" : "nanoseconds");
	stack_rows_rank(&rows);
	for (size_t i = 0;
	     i < rows.count && i < (export->max_rows ?: rows.count); i++)
		printf("%s %llu\n", rows.items[i].text,
		       rows.items[i].weight_ns);
	stack_rows_free(&rows);
	return 0;
}
