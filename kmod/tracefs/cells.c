// SPDX-License-Identifier: GPL-2.0
/* The cells that the text files have in common. */
#include "tracefs/views.h"

/* Fewer samples than this have no 99th percentile to speak of. */
#define LEAST_FOR_P99 100

void sf_put_role(struct seq_file *m, const struct sf_reading *reading, u32 role)
{
	sf_put_text(m, reading->names[role], SF_ROLE_CELL);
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
	if (hist && (percent < 99 || hist->count >= LEAST_FOR_P99))
		sf_put_time(m, sf_hist_percentile(hist, percent), width);
	else
		seq_printf(m, " %*s", width, "-");
}

const struct sf_hist_record *sf_next_hist(const struct sf_record *record)
{
	record = sf_record_next(record);
	return record->type == SF_RECORD_HIST ? (const void *)record : NULL;
}

void sf_put_states(struct seq_file *m, const struct sf_reading *reading,
		   const u64 *state_ns, u64 count, bool with_sleep)
{
	const struct sf_begin_record *begin = reading->list.data;
	int state;

	for (state = 0; state < SF_NR_STATES; state++)
		if (state != SF_SLEEP || with_sleep)
			sf_put_mean(
				m, state_ns[state],
				begin->measured_states & BIT(state) ? count : 0,
				SF_CELL);
}
