// SPDX-License-Identifier: GPL-2.0
/* What the commands that show a recording do alike. */
#include "report/notes.h"
#include "report/report.h"
#include "util/message.h"
#include "util/units.h"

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
