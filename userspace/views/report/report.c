// SPDX-License-Identifier: GPL-2.0
/* What the commands that show a recording do alike. */
#include "util/message.h"
#include "util/units.h"
#include "views/report/notes.h"
#include "views/report/report.h"

int report_read(struct recording *recording, const char *path,
		const struct window *window)
{
	static const char *const causes[] = {
		[RECORDING_UNFINISHED] =
			"unfinished: its recorder was killed, ran out of space or is still running",
		[RECORDING_CUT] =
			"cut short: the copy is partial, or its recorder died while writing",
	};

	if (recording_read(recording, path, window))
		return -1;
	if (recording->ending != RECORDING_COMPLETE)
		message("warning: %s is %s; reporting up to its last whole interval, at %s",
			path, causes[recording->ending],
			format_time(recording_bound_ns(recording,
						       recording->nr_snapshots))
				.text);
	return 0;
}

void report_warn_of_losses(const struct recording *recording)
{
	struct lines losses = {};

	note_module_losses(&losses, &recording->snapshot);
	for (size_t i = 0; i < losses.count; i++)
		message("warning: lost %s", losses.items[i]);
	lines_free(&losses);
}

int parse_max_rows(size_t *max_rows, const char *text)
{
	__u64 count = ALL_ROWS;

	if (text && parse_count("--top", text, &count))
		return -1;
	if (*max_rows && (*max_rows == ALL_ROWS) != !text)
		return fail("give only one of --all and --top");
	*max_rows = count;
	return 0;
}

struct lines table_names(void)
{
	struct lines names = {};

	for (int id = 0; id < SF_NR_TABLES; id++)
		if (sf_tables[id].title)
			lines_add(&names, "%s", sf_tables[id].name);
	return names;
}

int table_named(const char *name)
{
	for (int id = 0; id < SF_NR_TABLES; id++)
		if (!strcmp(name, sf_tables[id].name))
			return id;
	return -1;
}

int need_table(const struct snapshot *snapshot, enum sf_table_id id)
{
	const struct sf_table *table = &sf_tables[id];

	if (snapshot_has_table(snapshot, id))
		return 0;
	if (table->record_type > snapshot->begin->last_type)
		return fail(
			"the recording is older than the table %s; record it again",
			table->name);
	if (!table->option)
		return fail(
			"the recording has no table %s; record without --wakeups-only, and see 'schedflow check'",
			table->name);
	return fail("the recording has no table %s; record with --%s",
		    table->name, table->option);
}

/* Whether the table has the name and the columns that were asked for. */
static bool fits(const struct report_options *options,
		 const struct snapshot *snapshot, enum sf_table_id id)
{
	struct listing listing;
	bool has_columns;

	if (!sf_tables[id].title ||
	    (options->table && strcmp(options->table, sf_tables[id].name) != 0))
		return false;
	has_columns = !listing_make(&listing, snapshot, id, &(struct entries){},
				    options->choice, SF_IN_TEXT);
	listing_free(&listing);
	return has_columns;
}

bool is_selected(const struct report_options *options,
		 const struct snapshot *snapshot, enum sf_table_id id)
{
	return snapshot_has_table(snapshot, id) && fits(options, snapshot, id);
}

int report_check(const struct report_options *options,
		 const struct snapshot *snapshot)
{
	struct buffer known = {};
	int missing = -1;

	if (options->by_delay && snapshot->begin->last_type < SF_RECORD_DELAYED)
		return fail(
			"the recording is older than the ranking by delay; record it again");
	for (int id = 0; id < SF_NR_TABLES; id++) {
		if (is_selected(options, snapshot, id))
			return 0;
		if (fits(options, snapshot, id))
			missing = id;
	}
	if (missing >= 0)
		return need_table(snapshot, missing);
	for (int id = 0; id < SF_NR_TABLES; id++) {
		const struct report_options by_name = {
			.table = options->table
		};
		struct lines titles = column_titles(&sf_tables[id]);

		if (fits(&by_name, snapshot, id)) {
			buffer_printf(&known, "; %s has ", sf_tables[id].name);
			for (size_t i = 0; i < titles.count; i++)
				buffer_printf(&known, "%s%s", i ? "," : "",
					      titles.items[i]);
		}
		lines_free(&titles);
	}
	set_error("no table has all the columns of --sort and --fields%s",
		  known.data);
	buffer_free(&known);
	return -1;
}
