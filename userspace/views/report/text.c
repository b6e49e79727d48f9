// SPDX-License-Identifier: GPL-2.0
/* The text report: its heading, and the order of its sections. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/counters/analysis.h"
#include "analysis/phrases.h"
#include "analysis/sched_ext.h"
#include "util/message.h"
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

static void print_sched_ext(const struct view *view)
{
	struct lines lines = phrase_ext_figures(view->recording);

	if (lines.count)
		putchar('\n');
	print_notes(&lines, "");
}

static bool has_elapsed(const struct recording *recording)
{
	return snapshot_has_table(&recording->snapshot, SF_TABLE_CPUS);
}

static bool has_flows(const struct recording *recording)
{
	return recording->snapshot.nr_flows;
}

static bool has_wakeups(const struct recording *recording)
{
	return snapshot_has_decisions(&recording->snapshot);
}

static bool has_sched_ext(const struct recording *recording)
{
	struct lines lines = phrase_ext_figures(recording);
	bool has_any = lines.count;

	lines_free(&lines);
	return has_any;
}

static bool has_counters(const struct recording *recording)
{
	struct counted counted;
	bool were_asked_for = counted_make(&counted, recording);

	counted_free(&counted);
	return were_asked_for;
}

static bool has_functions(const struct recording *recording)
{
	return snapshot_has_profile(&recording->snapshot);
}

/* Besides the flat tables, which come after the first two. */
static const struct section {
	const char *name;
	void (*print)(const struct view *view);
	bool (*exists)(const struct recording *recording);
	const char *cure;
} sections[] = {
	{ "elapsed", print_elapsed, has_elapsed,
	  "record without --wakeups-only" },
	{ "flows", print_flows, has_flows,
	  "no flow ended, so record for longer" },
	{ "wakeups", print_wakeups, has_wakeups, "record with --decisions" },
	{ "sched_ext", print_sched_ext, has_sched_ext,
	  "record under sched_ext with --decisions" },
	{ "counters", print_counters, has_counters, "record with --counters" },
	{ "functions", print_functions, has_functions,
	  "record with --profile" },
	{ "stacks", print_stacks, recording_has_stacks,
	  "record with --stacks or --profile" },
};

#define BEFORE_TABLES 2

struct lines section_names(void)
{
	struct lines names = table_names();

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		lines_add(&names, "%s", sections[i].name);
	lines_add(&names, "all");
	return names;
}

static bool is_named(const struct report_options *options, const char *name)
{
	return lines_find(&options->sections, name) >= 0;
}

int need_sections(const struct report_options *options,
		  const struct recording *recording)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (is_named(options, sections[i].name) &&
		    !sections[i].exists(recording))
			return fail("the recording has no section %s; %s",
				    sections[i].name, sections[i].cure);
	for (int id = 0; id < SF_NR_TABLES; id++)
		if (sf_tables[id].title &&
		    is_named(options, sf_tables[id].name) &&
		    need_table(&recording->snapshot, id))
			return -1;
	return 0;
}

static bool is_wanted(const struct view *view, const char *name)
{
	return !view->options->sections.count ||
	       is_named(view->options, "all") || is_named(view->options, name);
}

static void print_sections(const struct view *view, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		if (is_wanted(view, sections[i].name) &&
		    sections[i].exists(view->recording))
			sections[i].print(view);
}

static void print_wanted_table(const struct view *view, enum sf_table_id id)
{
	if (is_selected(view->options, view->snapshot, id) &&
	    is_wanted(view, sf_tables[id].name))
		print_table(view, id);
}

static void print_body(const struct view *view, const char *why_not_flows)
{
	print_sections(view, 0, 1);
	if (why_not_flows && is_wanted(view, "flows")) {
		putchar('\n');
		print_line("No path dominates: %s.%s", why_not_flows,
			   is_wanted(view, "edges") ?
				   " Edges and roles come first." :
				   "");
	}
	if (why_not_flows)
		print_wanted_table(view, SF_TABLE_EDGES);
	else
		print_sections(view, 1, BEFORE_TABLES);
	print_wanted_table(view, SF_TABLE_ROLES);
	if (!why_not_flows)
		print_wanted_table(view, SF_TABLE_EDGES);
	print_wanted_table(view, SF_TABLE_CULPRITS);
	if (why_not_flows)
		print_sections(view, 1, BEFORE_TABLES);
	if (is_wanted(view, "roles"))
		print_still_waiting(view);
	for (int id = SF_TABLE_EDGES + 1; id < SF_NR_TABLES; id++)
		print_wanted_table(view, id);
	print_sections(view, BEFORE_TABLES, ARRAY_SIZE(sections));
}

static void print_contents(const struct view *view)
{
	struct buffer names = {};

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		for (int id = 0; i == BEFORE_TABLES && id < SF_NR_TABLES; id++)
			if (is_selected(view->options, view->snapshot, id) &&
			    view->snapshot->tables[id].count)
				buffer_printf(&names, "%s, ",
					      sf_tables[id].name);
		if (sections[i].exists(view->recording))
			buffer_printf(&names, "%s, ", sections[i].name);
	}
	putchar('\n');
	print_line(
		"For more, give --section and any of: %sall. --worst shows the slowest flows.",
		names.data ?: "");
	buffer_free(&names);
}

/* Where the time went, which work was held up, and by whom. */
static void print_summary(const struct view *view, const char *why_not_flows)
{
	print_elapsed(view);
	if (why_not_flows) {
		putchar('\n');
		print_line("No path dominates: %s.", why_not_flows);
	} else {
		print_flows(view);
	}
	print_table(view, SF_TABLE_CULPRITS);
	print_contents(view);
}

void report_text(const struct recording *recording,
		 const struct report_options *options)
{
	const struct snapshot *snapshot = &recording->snapshot;
	/* A number of rows, or histograms, are meant for every list. */
	const struct view view = { recording, snapshot, options,
				   !options->sections.count &&
					   !options->max_rows &&
					   !options->histograms &&
					   !options->worst &&
					   !is_selection(options) };
	char *why_not_flows;

	print_heading(recording);
	print_ejection(snapshot);
	print_trigger(snapshot);
	if (options->worst) {
		print_worst(&view);
		return;
	}
	if (is_selection(options)) {
		for (int id = 0; id < SF_NR_TABLES; id++)
			print_wanted_table(&view, id);
		return;
	}
	if (!snapshot->tables[SF_TABLE_ROLES].count &&
	    !snapshot->tables[SF_TABLE_EDGES].count && !snapshot->nr_flows) {
		puts("\nNo traced task was seen. Record for longer, or check -p and -G.");
		return;
	}
	why_not_flows = why_no_path_dominates(snapshot);
	(view.is_brief ? print_summary : print_body)(&view, why_not_flows);
	if (!has_wakeups(recording) && is_wanted(&view, "wakeups"))
		puts("\nRecord with --decisions to see how wakeups fared, preemptions, slices and wasted CPUs.");
	free(why_not_flows);
}
