// SPDX-License-Identifier: GPL-2.0
/* The file of any flat table, as tables.h declares it; and the file stats. */
#include "tracefs/views.h"

#define for_each_column(column, table)                                \
	for ((column) = (table)->columns; (column)->name; (column)++) \
		if (!((column)->hidden & SF_IN_TEXT))

static int width_of(const struct sf_column *column)
{
	int length;

	sf_column_title(column, &length);
	return max(length,
		   column->kind == SF_KEY_ROLE ? SF_ROLE_CELL : SF_CELL);
}

void sf_put_titles(struct seq_file *m, const struct sf_table *table)
{
	const struct sf_column *column;
	int length, indent = 2;

	seq_printf(m, "# %s\n# ", table->about);
	for_each_column(column, table) {
		const char *title = sf_column_title(column, &length);

		seq_printf(m, column->kind <= SF_KEY_CPU ? "%-*.*s " : " %*.*s",
			   width_of(column) - indent, length, title);
		indent = 0;
	}
	seq_putc(m, '\n');
}

static void put_key(struct seq_file *m, const struct sf_reading *reading,
		    const struct sf_column *column, u32 key)
{
	int width = width_of(column);

	if (column->kind == SF_KEY_ROLE)
		sf_put_role(m, reading, key);
	else if (column->kind == SF_KEY_LABEL)
		seq_printf(m, "%-*s ", width, column->labels[key]);
	else if (column->kind == SF_KEY_CPU)
		seq_printf(m, "cpu%-*u ", width - 3, key);
	else
		seq_printf(m, "%-*u ", width, key);
}

static void put_tenths(struct seq_file *m, u64 sum, u64 per, int width)
{
	if (!per) {
		seq_printf(m, " %*s", width, "-");
		return;
	}
	sum = mul_u64_u64_div_u64(sum, 10, per);
	seq_printf(m, " %*llu.%llu", width - 2, sum / 10, sum % 10);
}

static void put_figure(struct seq_file *m, const struct sf_reading *reading,
		       const struct sf_column *column,
		       const struct sf_record *record, u32 role)
{
	const struct sf_begin_record *begin = reading->list.data;
	u64 sum = sf_sum_of(record, column->sum);
	const struct sf_hist_record *hist;
	int width = width_of(column);

	switch (column->kind) {
	case SF_COLUMN_COUNT:
		seq_printf(m, " %*llu", width, sum);
		break;
	case SF_COLUMN_TIME:
		sf_put_mean(m, sum,
			    record->type != SF_RECORD_ROLE ||
				    column->sum &
					    SF_STATE_SUM(0) *
						    begin->measured_states,
			    width);
		break;
	case SF_COLUMN_MEAN:
		sf_put_mean(m, sum, sf_sum_of(record, column->per), width);
		break;
	case SF_COLUMN_RATIO:
		put_tenths(m, sum, sf_sum_of(record, column->per), width);
		break;
	case SF_COLUMN_SHARE:
		sf_put_percent(m, sum, sf_role_in(reading, role)->waited_ns,
			       width);
		break;
	case SF_COLUMN_LOAD:
		sf_put_percent(m, sum, begin->now_ns - begin->start_ns, width);
		break;
	case SF_COLUMN_DEPTH:
		put_tenths(m, sum, begin->now_ns - begin->start_ns, width);
		break;
	default:
		hist = sf_next_hist(record);
		while (hist && hist->id != column->hist)
			hist = sf_next_hist(&hist->head);
		if (hist && !column->percent)
			sf_put_mean(m, hist->sum_ns, hist->count, width);
		else
			sf_put_percentile(m, hist, column->percent, width);
	}
}

/* @first stands for the record's first key, as a hop's role does for its place. */
void sf_put_row(struct seq_file *m, const struct sf_reading *reading,
		const struct sf_table *table, const struct sf_record *record,
		u32 first)
{
	const struct sf_role_record *role = (const void *)record;
	const struct sf_column *column;

	for_each_column(column, table) {
		u32 place = column - table->columns;

		if (column->kind <= SF_KEY_CPU)
			put_key(m, reading, column,
				place ? sf_key_of(record, place) : first);
		else
			put_figure(m, reading, column, record, first);
	}
	if (record->type == SF_RECORD_ROLE && role->still_waiting) {
		seq_printf(m, "  %u still waiting, for", role->still_waiting);
		sf_put_time(m, role->still_waiting_ns, 0);
	}
	if (record->type == table->record_type)
		sf_put_missed(m, reading, first);
	seq_putc(m, '\n');
}

void sf_show_table(struct seq_file *m, const struct sf_reading *reading,
		   const struct sf_record *record)
{
	const struct sf_table *table = reading->view->table;

	if (record->type == SF_RECORD_BEGIN && table->option)
		seq_printf(m, "# empty unless options/%s was set\n",
			   table->option);
	if (record->type == SF_RECORD_BEGIN)
		sf_put_titles(m, table);
	if (record->type == table->record_type)
		sf_put_row(m, reading, table, record, sf_key_of(record, 0));
}

static void show_stat(struct seq_file *m, const struct sf_reading *reading,
		      const struct sf_record *record)
{
	static const char *const help[] = { SF_COUNTERS(SF_AS_HELP) };
	const struct sf_counter_record *counter = (const void *)record;
	const struct sf_option_record *option = (const void *)record;
	const struct sf_begin_record *begin = (const void *)record;

	switch (record->type) {
	case SF_RECORD_BEGIN:
		seq_printf(m, "info    %-20s %llu\n", "memory_bytes",
			   begin->memory_bytes);
		break;
	case SF_RECORD_OPTION:
		seq_printf(m, "option  %-20s ", option->text);
		sf_put_text(m, option->text + strlen(option->text) + 1, 0);
		seq_putc(m, '\n');
		break;
	case SF_RECORD_COUNTER:
		seq_printf(m, "%-7s %-20s %-10llu # %s\n",
			   counter->is_loss ? "lost" : "info", counter->name,
			   counter->value, help[counter->id]);
		break;
	}
}

const struct sf_view sf_stats_view = {
	.show = show_stat,
};
