// SPDX-License-Identifier: GPL-2.0
/* The cells that the text files have in common. */
#include <linux/bsearch.h>

#include "tracefs/views.h"

/* Fewer samples than this have no 99th percentile to speak of. */
#define LEAST_FOR_P99 100

int sf_compare_roles(const void *left, const void *right)
{
	const struct sf_shown_role *a = left, *b = right;

	return sf_descending(b->id, a->id);
}

/* A snapshot names every role that it uses. */
struct sf_shown_role *sf_role_in(const struct sf_reading *reading, u32 id)
{
	const struct sf_shown_role wanted = { id };

	return bsearch(&wanted, reading->roles, reading->nr_roles,
		       sizeof(wanted), sf_compare_roles);
}

/* In the row of (other) itself, the figure means something else. */
void sf_put_missed(struct seq_file *m, const struct sf_reading *reading,
		   u32 role)
{
	if (reading->missed && role != SF_ROLE_OTHER)
		seq_printf(m, "  (up to %llu more samples are in (other))",
			   reading->missed);
}

void sf_put_role(struct seq_file *m, const struct sf_reading *reading, u32 role)
{
	sf_put_text(m, sf_role_in(reading, role)->name, SF_ROLE_CELL);
	seq_putc(m, ' ');
}

void sf_put_count(struct seq_file *m, u64 count)
{
	seq_printf(m, " %*llu", SF_CELL, count);
}

void sf_put_mean(struct seq_file *m, u64 sum_ns, u64 count, int width)
{
	if (count)
		sf_put_time(m, sum_ns / count, width);
	else
		seq_printf(m, " %*s", width, "-");
}

void sf_put_percentile(struct seq_file *m, const struct sf_hist_record *hist,
		       u32 percent, int width)
{
	if (hist && (percent != 99 || hist->count >= LEAST_FOR_P99))
		sf_put_time(m, sf_hist_percentile(hist, percent), width);
	else
		seq_printf(m, " %*s", width, "-");
}

const struct sf_hist_record *sf_next_hist(const struct sf_record *record)
{
	do {
		record = sf_record_next(record);
	} while (record->type == SF_RECORD_OPEN ||
		 record->type == SF_RECORD_WAKEUPS);
	return record->type == SF_RECORD_HIST ? (const void *)record : NULL;
}
