// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/phrases.h"
#include "analysis/sched_ext.h"
#include "reader/recording/conditions.h"
#include "util/sort.h"
#include "util/text.h"
#include "util/units.h"

static void phrase_stalled(struct buffer *text, const struct snapshot *snapshot,
			   const struct sf_stalled_wait *wait)
{
	phrase_name(text, snapshot_role(snapshot, wait->role)->name);
	buffer_printf(text, " (thread %u) had waited %s ", wait->tid,
		      format_time(wait->ns).text);
	phrase_queue(text, snapshot_role(snapshot, wait->queue)->name);
	if (wait->depth)
		buffer_printf(text, " (%u deep)", wait->depth);
	for (int i = 0; i < SF_STALL_CULPRITS && wait->culprits[i]; i++) {
		buffer_printf(text, i ? ", " : ", while its CPUs ran ");
		phrase_name(text,
			    snapshot_role(snapshot, wait->culprits[i])->name);
		buffer_printf(text, " (%s)",
			      format_share(wait->culprit_ns[i], wait->ns).text);
	}
}

struct lines phrase_ejection(const struct snapshot *snapshot)
{
	const struct sf_ejection_record *ejection = snapshot->ejection;
	struct lines lines = {};
	char *reason;

	if (!ejection)
		return lines;
	reason = text_escape(ejection->reason);
	lines_add(
		&lines,
		"The kernel ejected the sched_ext scheduler %s into the run: %s.",
		format_time(ejection->at_ns - snapshot->origin_ns).text,
		reason);
	free(reason);
	for (__u32 i = 0; i < ejection->nr_waits; i++) {
		struct buffer text = {};

		phrase_stalled(&text, snapshot, &ejection->waits[i]);
		lines_add(&lines, "%s.", text.data);
		buffer_free(&text);
	}
	return lines;
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL :
						       text + strlen(prefix);
}

static int compare_callbacks(const void *left, const void *right)
{
	const struct callback *a = left, *b = right;

	return compare_numbers(b->ns, a->ns);
}

static int compare_events(const void *left, const void *right)
{
	const struct ext_event *a = left, *b = right;

	return compare_numbers(b->count, a->count);
}

struct ext_figures ext_figures_of(const struct recording *recording)
{
	const struct pairs *info = &recording->info;
	struct ext_figures all = {};

	for (size_t i = 0; i < info->count && !recording_is_window(recording);
	     i++) {
		const char *callback = after(info->items[i].name, CALLBACK_KEY);
		const char *event = after(info->items[i].name, EXT_EVENT_KEY);
		char *rest;
		__u64 count = strtoull(info->items[i].value, &rest, 10);

		if (callback)
			*ARRAY_PUSH(all.callbacks, all.nr_callbacks) =
				(struct callback){ callback, count,
						   strtoull(rest, NULL, 10) };
		if (event)
			*ARRAY_PUSH(all.events, all.nr_events) =
				(struct ext_event){ event, count };
	}
	ARRAY_SORT(all.callbacks, all.nr_callbacks, compare_callbacks);
	ARRAY_SORT(all.events, all.nr_events, compare_events);
	return all;
}

void ext_figures_free(struct ext_figures *figures)
{
	free(figures->callbacks);
	free(figures->events);
}

struct lines phrase_ext_figures(const struct recording *recording)
{
	struct ext_figures all = ext_figures_of(recording);
	struct buffer calls = {}, events = {};
	struct lines lines = {};

	for (size_t i = 0; i < all.nr_callbacks; i++) {
		const struct callback *one = &all.callbacks[i];

		if (one->count)
			buffer_printf(&calls, "%s%s %s (%s call%s of %s)",
				      calls.size ? ", " : "", one->name,
				      format_time(one->ns).text,
				      format_count(one->count).text,
				      plural(one->count),
				      format_mean(one->ns, one->count).text);
	}
	for (size_t i = 0; i < all.nr_events && all.events[i].count; i++)
		buffer_printf(&events, "%s%s +%s", i ? ", " : "",
			      all.events[i].name,
			      format_count(all.events[i].count).text);
	if (all.nr_callbacks)
		lines_add(
			&lines,
			"Time in the scheduler's callbacks, for all tasks: %s.",
			calls.data ?: "none was called");
	if (all.nr_events)
		lines_add(&lines, "sched_ext's event counters: %s.",
			  events.data ?: "none changed");
	buffer_free(&calls);
	buffer_free(&events);
	ext_figures_free(&all);
	return lines;
}
