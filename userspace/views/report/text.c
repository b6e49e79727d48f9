// SPDX-License-Identifier: GPL-2.0
/* The text report: its heading, and the order of its sections. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/phrases.h"
#include "analysis/sched_ext.h"
#include "views/report/notes.h"
#include "views/report/sections.h"

static void print_notes(struct lines *notes, const char *indent)
{
	for (size_t i = 0; i < notes->count; i++)
		print_line("%s%s", indent, notes->items[i]);
	lines_free(notes);
}

static void print_heading(const struct recording *recording)
{
	const struct snapshot *snapshot = &recording->snapshot;
	const struct pairs *info = &recording->info;
	__u32 cpus = snapshot->begin->nr_cpus;
	struct lines losses = {}, notes = {};

	note_all_losses(&losses, recording);
	note_run(&notes, recording);
	note_system(&notes, recording);
	print_line("Linux %s  %s  %u CPU%s  %s%s  %s",
		   pairs_get(info, "kernel", "?"),
		   pairs_get(info, "scheduler", "?"), cpus, plural(cpus),
		   format_time(snapshot_elapsed_ns(snapshot)).text,
		   recording->ending == RECORDING_COMPLETE ? "" :
							     " (incomplete)",
		   losses.count ? "some data lost:" : "nothing lost");
	print_notes(&losses, "  ");
	print_notes(&notes, "");
}

void print_ejection(const struct snapshot *snapshot)
{
	struct lines lines = phrase_ejection(snapshot);

	for (size_t i = 0; i < lines.count; i++)
		print_line("%s%s", i ? "  " : "", lines.items[i]);
	lines_free(&lines);
}

static void print_sched_ext(const struct recording *recording)
{
	struct lines lines = phrase_ext_figures(recording);

	if (lines.count)
		putchar('\n');
	print_notes(&lines, "");
}

void report_text(const struct recording *recording,
		 const struct report_options *options)
{
	const struct snapshot *snapshot = &recording->snapshot;
	const struct view view = { recording, snapshot, options };
	char *reason;

	print_heading(recording);
	print_ejection(snapshot);
	print_trigger(snapshot);
	if (options->worst) {
		print_worst(&view);
		return;
	}
	if (is_selection(options)) {
		for (int id = 0; id < SF_NR_TABLES; id++)
			if (is_selected(options, snapshot, id))
				print_table(&view, id);
		return;
	}
	if (!snapshot->tables[SF_TABLE_ROLES].count &&
	    !snapshot->tables[SF_TABLE_EDGES].count && !snapshot->nr_flows) {
		puts("\nNo traced task was seen. Record for longer, or check -p and -G.");
		return;
	}
	print_elapsed(&view);
	reason = why_no_path_dominates(snapshot);
	if (reason) {
		putchar('\n');
		print_line("No path dominates: %s. Edges and roles come first.",
			   reason);
		print_table(&view, SF_TABLE_EDGES);
		print_table(&view, SF_TABLE_ROLES);
		print_table(&view, SF_TABLE_CULPRITS);
		print_flows(&view);
	} else {
		print_flows(&view);
		print_table(&view, SF_TABLE_ROLES);
		print_table(&view, SF_TABLE_EDGES);
		print_table(&view, SF_TABLE_CULPRITS);
	}
	print_still_waiting(&view);
	for (int id = SF_TABLE_EDGES + 1; id < SF_NR_TABLES; id++)
		if (is_selected(options, snapshot, id))
			print_table(&view, id);
	if (snapshot_has_decisions(snapshot))
		print_wakeups(&view);
	else
		puts("\nRecord with --decisions to see how wakeups fared, preemptions, slices and wasted CPUs.");
	print_sched_ext(recording);
	print_counters(&view);
	print_functions(&view);
	print_stacks(&view);
	free(reason);
}
