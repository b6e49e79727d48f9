// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "reader/kernel/module.h"
#include "reader/kernel/tracefs.h"
#include "reader/recording/difference.h"
#include "reader/recording/reader.h"
#include "symbols/names/starts.h"
#include "util/message.h"
#include "util/units.h"
#include "views/report/notes.h"
#include "views/top/source.h"

#define NO_SESSION \
	"there is no session to watch; start one with 'schedflow top -a' or 'schedflow record'"

static int read_module(struct snapshot *snapshot)
{
	static struct pairs starts;
	int fd, result;

	if (!module_is_loaded())
		return fail(NO_SESSION);
	fd = tracefs_open_snapshot();
	if (fd < 0)
		return errno == ENODATA ? fail(NO_SESSION) : -1;
	result = tracefs_read_snapshot(fd, &snapshot->bytes);
	close(fd);
	if (result || records_check(&snapshot->bytes))
		return -1;
	starts_name(&starts, &snapshot->bytes);
	return snapshot_parse(snapshot);
}

static int read_last_two(const char *path, struct snapshot *later,
			 struct snapshot *earlier)
{
	struct recording recording = {};
	int result = recording_read(&recording, path, NULL);

	*later = recording.snapshot;
	recording.snapshot = (struct snapshot){};
	if (!result && recording.nr_snapshots > 1)
		result = recording_snapshot(
			&recording, recording.nr_snapshots - 2, earlier);
	recording_free(&recording);
	return result;
}

int source_refresh(struct source *source)
{
	struct snapshot earlier = {};
	int result;

	if (!source->path) {
		earlier = source->total;
		source->total = (struct snapshot){};
	}
	source_free(source);
	result = source->path ?
			 read_last_two(source->path, &source->total, &earlier) :
			 read_module(&source->total);
	if (!result && earlier.begin && !source_has_stopped(source) &&
	    snapshot_follows(&source->total, &earlier))
		result = snapshot_subtract(&source->recent, &source->total,
					   &earlier);
	snapshot_free(&earlier);
	return result;
}

struct lines source_status(const struct source *source,
			   const struct snapshot *shown)
{
	__u32 cpus = source->total.begin->nr_cpus;
	struct lines status = {}, losses = {};
	bool is_total = shown == &source->total;

	note_module_losses(&losses, shown);
	lines_add(&status, "schedflow  %s %s  %u CPU%s  %s%s%s",
		  source_has_stopped(source) ? "stopped after" : "tracing for",
		  format_time(snapshot_elapsed_ns(&source->total)).text, cpus,
		  plural(cpus), is_total ? "in total" : "the last ",
		  is_total ? "" : format_time(snapshot_elapsed_ns(shown)).text,
		  losses.count ? "" : "  nothing lost");
	for (size_t i = 0; i < losses.count; i++)
		lines_add(&status, "Lost %s", losses.items[i]);
	lines_free(&losses);
	return status;
}

void source_free(struct source *source)
{
	snapshot_free(&source->total);
	snapshot_free(&source->recent);
	*source = (struct source){ .path = source->path };
}
