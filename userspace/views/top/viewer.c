// SPDX-License-Identifier: GPL-2.0
/* top's loop: keys and the clock change its state, and it draws again. */
#include <curses.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/clock.h"
#include "views/top/screen.h"
#include "views/top/viewer.h"

#define MAX_DEPTH 32
#define KEY_ESCAPE 0x1b

struct viewer {
	struct source *source;
	struct subject tabs[MAX_LISTS];
	struct outlook lists[MAX_LISTS]; /* by tab */
	size_t nr_tabs, list;
	struct outlook opened[MAX_DEPTH]; /* from that list on */
	size_t depth;
	struct sheet sheet;
	size_t nr_columns; /* that fit */
	bool shows_total, is_paused, is_done;
};

static struct outlook *current(struct viewer *viewer)
{
	return viewer->depth ? &viewer->opened[viewer->depth - 1] :
			       &viewer->lists[viewer->list];
}

static const struct snapshot *shown(const struct viewer *viewer)
{
	const struct source *source = viewer->source;

	return viewer->shows_total || !source->recent.begin ? &source->total :
							      &source->recent;
}

static void make_sheet(struct viewer *viewer)
{
	struct outlook *outlook = current(viewer);
	struct sheet *sheet = &viewer->sheet;

	sheet_free(sheet);
	sheet_make(sheet, shown(viewer), &outlook->subject);
	/* Until then they are as in a report, where rare paths come last. */
	if (outlook->is_sorted)
		sheet_sort(sheet, outlook->order, outlook->reversed);
	else
		outlook->order = sheet->usual_order;
	for (size_t i = 0; outlook->followed.topic && i < sheet->nr_rows; i++)
		if (!memcmp(&sheet->rows[i].target, &outlook->followed,
			    sizeof(outlook->followed)))
			outlook->selected = i;
	if (outlook->selected >= sheet->nr_rows)
		outlook->selected = sheet->nr_rows - !!sheet->nr_rows;
}

static void draw(struct viewer *viewer)
{
	struct lines status = source_status(viewer->source, shown(viewer));
	char *first = xasprintf("%s%s", status.items[0],
				viewer->is_paused ? "  PAUSED" : "");
	char *warning = status.count < 2 ?
				NULL :
				xasprintf("%s%s", status.items[1],
					  status.count > 2 ? "; and more" : "");

	viewer->nr_columns = screen_draw(
		&viewer->sheet, current(viewer),
		&(struct frame_text){ first, warning, viewer->tabs,
				      viewer->nr_tabs, viewer->list });
	free(first);
	free(warning);
	lines_free(&status);
}

static void select_row(struct viewer *viewer, long step)
{
	struct outlook *outlook = current(viewer);
	long last = (long)viewer->sheet.nr_rows - 1;
	long row = (long)outlook->selected + step;

	if (last < 0)
		return;
	outlook->selected = row < 0 ? 0 : row > last ? last : row;
	outlook->followed = viewer->sheet.rows[outlook->selected].target;
}

static void open_row(struct viewer *viewer)
{
	struct subject target;

	if (!viewer->sheet.nr_rows)
		return;
	select_row(viewer, 0);
	target = current(viewer)->followed;
	if (!target.topic)
		return;
	viewer->depth += viewer->depth < MAX_DEPTH;
	*current(viewer) = (struct outlook){ .subject = target };
}

static void sort_list(struct viewer *viewer, int step)
{
	struct outlook *outlook = current(viewer);
	size_t count = viewer->nr_columns;

	if (viewer->depth || !count)
		return;
	*outlook = (struct outlook){
		.subject = outlook->subject,
		.order = (outlook->order + count + step) % count,
		.is_sorted = true,
		.reversed = !step && !outlook->reversed,
	};
}

static bool take_movement(struct viewer *viewer, int key)
{
	long page = (long)screen_rows(), all = (long)viewer->sheet.nr_rows;
	const struct {
		int key, letter;
		long step;
	} movements[] = {
		{ KEY_UP, 'k', -1 },	   { KEY_DOWN, 'j', 1 },
		{ KEY_PPAGE, 'b', -page }, { KEY_NPAGE, ' ', page },
		{ KEY_HOME, 'g', -all },   { KEY_END, 'G', all },
	};

	for (size_t i = 0; i < ARRAY_SIZE(movements); i++) {
		if (key == movements[i].key || key == movements[i].letter) {
			select_row(viewer, movements[i].step);
			return true;
		}
	}
	return false;
}

static void take_key(struct viewer *viewer, int key)
{
	if (take_movement(viewer, key))
		return;
	switch (key) {
	case '1' ... '9':
		if ((size_t)(key - '1') >= viewer->nr_tabs)
			return;
		viewer->list = key - '1';
		viewer->depth = 0;
		break;
	case '\t':
		viewer->list = (viewer->list + 1) % viewer->nr_tabs;
		viewer->depth = 0;
		break;
	case '\r':
	case '\n':
	case KEY_ENTER:
	case KEY_RIGHT:
		open_row(viewer);
		break;
	case KEY_ESCAPE:
	case KEY_BACKSPACE:
	case KEY_LEFT:
		viewer->depth -= !!viewer->depth;
		break;
	case '<':
	case '>':
	case 'r':
		sort_list(viewer, (key == '>') - (key == '<'));
		break;
	case 't':
		viewer->shows_total = !viewer->shows_total;
		break;
	case 'p':
		viewer->is_paused = !viewer->is_paused;
		break;
	case 'q':
		viewer->is_done = true;
		break;
	default:
		return;
	}
	make_sheet(viewer);
}

static int refresh_figures(struct viewer *viewer)
{
	__u64 origin_ns = viewer->source->total.origin_ns;

	if (source_refresh(viewer->source))
		return -1;
	/* Another session gives its ids to other roles. */
	if (viewer->source->total.origin_ns != origin_ns)
		viewer->depth = 0;
	make_sheet(viewer);
	return 0;
}

/* A resize ends the wait too, and then comes as a key. */
static void wait_for_keys(struct viewer *viewer, __u64 deadline_ns)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	struct timespec left = time_until(deadline_ns);
	int key;

	if (ppoll(&input, 1, &left, NULL) > 0 &&
	    (input.revents & (POLLHUP | POLLERR | POLLNVAL)))
		viewer->is_done = true;
	while (!viewer->is_done && (key = getch()) != ERR) {
		take_key(viewer, key);
		draw(viewer);
	}
}

int viewer_run(struct source *source, __u64 interval_ns)
{
	struct viewer viewer = { .source = source };
	__u64 due_ns = monotonic_ns() + interval_ns;
	int result = 0;

	viewer.nr_tabs = sheet_lists(&source->total, viewer.tabs);
	for (size_t i = 0; i < viewer.nr_tabs; i++)
		viewer.lists[i].subject = viewer.tabs[i];
	make_sheet(&viewer);
	while (!viewer.is_done && !result) {
		draw(&viewer);
		wait_for_keys(&viewer, due_ns);
		if (monotonic_ns() < due_ns)
			continue;
		if (!viewer.is_paused)
			result = refresh_figures(&viewer);
		due_ns = monotonic_ns() + interval_ns;
	}
	sheet_free(&viewer.sheet);
	return result;
}
