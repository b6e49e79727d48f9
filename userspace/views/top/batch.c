// SPDX-License-Identifier: GPL-2.0
/* top without a screen: the same lists as plain text, one update after another. */
#include <stdio.h>
#include <stdlib.h>

#include "util/clock.h"
#include "util/message.h"
#include "views/report/sections.h"
#include "views/top/batch.h"
#include "views/top/sheet.h"

static void print_list(const struct snapshot *snapshot, struct subject list,
		       size_t max_rows)
{
	struct column columns[TABLE_MAX_COLUMNS + 1] = {};
	struct sheet sheet;
	struct table table;

	sheet_make(&sheet, snapshot, &list);
	printf("\n%s\n", list_title(&list));
	memcpy(columns, sheet.columns, sheet.nr_columns * sizeof(*columns));
	table_start(&table, columns);
	for (size_t row = 0; row < sheet.nr_rows && row < max_rows; row++)
		for (size_t i = 0; i < sheet.nr_columns; i++)
			table_text(&table,
				   i < sheet.rows[row].nr_cells ?
					   sheet.rows[row].cells[i].text :
					   "");
	table_finish(&table);
	if (sheet.nr_rows > max_rows)
		printf("  ... and %zu more; --top all shows every row\n",
		       sheet.nr_rows - max_rows);
	sheet_free(&sheet);
}

static int print_update(const struct source *source, const struct batch *batch)
{
	const struct snapshot *snapshot =
		source->recent.begin ? &source->recent : &source->total;
	size_t max_rows = batch->max_rows ?: DEFAULT_ROWS;
	struct lines status;

	if (batch->table < SF_NR_TABLES && need_table(snapshot, batch->table))
		return -1;
	status = source_status(source, snapshot);
	for (size_t i = 0; i < status.count; i++)
		print_line("%s", status.items[i]);
	lines_free(&status);
	if (batch->table < SF_NR_TABLES) {
		print_list(snapshot,
			   (struct subject){ .topic = TOPIC_TABLE,
					     .kind = batch->table },
			   max_rows);
	} else {
		print_list(snapshot,
			   (struct subject){ .topic = TOPIC_TABLE,
					     .kind = SF_TABLE_ROLES },
			   max_rows);
		print_list(snapshot, (struct subject){ .topic = TOPIC_FLOWS },
			   max_rows);
		print_list(snapshot,
			   (struct subject){ .topic = TOPIC_TABLE,
					     .kind = SF_TABLE_CULPRITS },
			   max_rows);
	}
	putchar('\n');
	return fflush(stdout) ? fail("cannot write: %m") : 0;
}

int batch_run(struct source *source, __u64 interval_ns,
	      const struct batch *batch)
{
	if (source_has_stopped(source))
		return print_update(source, batch);
	for (__u64 count = 0; count < (batch->count ?: UINT64_MAX) &&
			      !source_has_stopped(source);) {
		struct timespec left = time_until(monotonic_ns() + interval_ns);
		__u64 last_ns = source->total.begin->now_ns;

		nanosleep(&left, NULL);
		if (source_refresh(source))
			return -1;
		/* A recording may not have grown yet. */
		if (source->total.begin->now_ns == last_ns)
			continue;
		if (print_update(source, batch))
			return -1;
		count++;
	}
	return 0;
}
