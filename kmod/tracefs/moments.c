// SPDX-License-Identifier: GPL-2.0
/* The files of single moments: worst, most_delayed and ejection. */
#include "tracefs/views.h"

/* Of a moment's time: a shorter slice is not listed. */
#define LEAST_SLICE_PART 50

static void put_worst_hop(struct seq_file *m, const struct sf_reading *reading,
			  const struct sf_worst_hop *hop)
{
	sf_put_hop(m, reading, hop->role, hop->state_ns, 1);
	seq_printf(m, " %7u %4u%c", hop->tid, hop->cpu,
		   hop->migrated ? '*' : ' ');
	if (hop->culprit) {
		sf_put_time(m, hop->culprit_ns, SF_CELL);
		seq_putc(m, ' ');
		sf_put_text(m, sf_role_in(reading, hop->culprit)->name, 0);
	}
	seq_putc(m, '\n');
}

static void put_moment(struct seq_file *m, const struct sf_reading *reading,
		       const struct sf_moment_record *moment, u64 total_ns)
{
	const struct sf_moment_slice *slice =
		moment->slices + moment->nr_slices;

	seq_puts(m, "  scheduler delay");
	sf_put_time(m, moment->delay_ns, 0);
	seq_putc(m, '\n');
	while (slice-- > moment->slices) {
		if (slice->ns < total_ns / LEAST_SLICE_PART)
			continue;
		seq_printf(m, "  cpu%-4u %llu.%06llu", slice->cpu,
			   slice->start_ns / NSEC_PER_SEC,
			   slice->start_ns % NSEC_PER_SEC / NSEC_PER_USEC);
		sf_put_time(m, slice->ns, SF_CELL);
		seq_putc(m, ' ');
		sf_put_text(m, sf_role_in(reading, slice->role)->name, 0);
		seq_puts(m,
			 slice->held_ns < slice->ns ? ", and others\n" : "\n");
	}
}

static void put_sample(struct seq_file *m, const struct sf_reading *reading,
		       const struct sf_record *record)
{
	const struct sf_moment_record *moment = sf_record_next(record);
	const struct sf_worst_record *worst = (const void *)record;
	u32 i;

	seq_printf(m, "\n%s ", sf_flow_kind_names[worst->kind]);
	for (i = 0; i < worst->nr_hops; i++) {
		seq_puts(m, i ? " > " : "");
		sf_put_text(m, sf_role_in(reading, worst->hops[i].role)->name,
			    0);
	}
	seq_puts(m, "\n  took");
	sf_put_time(m, worst->total_ns, 0);
	seq_printf(m, ", until %llu.%06llu", worst->end_ns / NSEC_PER_SEC,
		   worst->end_ns % NSEC_PER_SEC / NSEC_PER_USEC);
	if (record->type == SF_RECORD_TRIGGER) {
		seq_puts(m, "; it passed stop_above, and froze the trace");
	} else {
		seq_printf(m, "; the p50 of its %llu samples is",
			   worst->path_count);
		sf_put_time(m, worst->path_p50_ns, 0);
	}
	seq_putc(m, '\n');
	sf_put_hop_titles(m, "     tid  cpu");
	for (i = worst->kind != SF_FLOW_LOOP; i < worst->nr_hops; i++)
		put_worst_hop(m, reading, &worst->hops[i]);
	if (moment->head.type == SF_RECORD_MOMENT)
		put_moment(m, reading, moment, worst->total_ns);
}

static void show_worst(struct seq_file *m, const struct sf_reading *reading,
		       const struct sf_record *record)
{
	if (record->type == SF_RECORD_WORST ||
	    record->type == SF_RECORD_TRIGGER)
		put_sample(m, reading, record);
}

const struct sf_view sf_worst_view = {
	.heading =
		"# the slowest flows, whole; paths with under 20 samples last; * migrated\n",
	.show = show_worst,
};

static void show_delayed(struct seq_file *m, const struct sf_reading *reading,
			 const struct sf_record *record)
{
	if (record->type == SF_RECORD_DELAYED)
		put_sample(m, reading, record);
}

const struct sf_view sf_delayed_view = {
	.heading = "# as worst, but ranked by scheduler delay\n",
	.show = show_delayed,
};

static void put_stalled(struct seq_file *m, const struct sf_reading *reading,
			const struct sf_stalled_wait *wait)
{
	u32 i;

	sf_put_role(m, reading, wait->role);
	seq_printf(m, "%7u", wait->tid);
	sf_put_time(m, wait->ns, SF_CELL);
	seq_puts(m, "  ");
	sf_put_role(m, reading, wait->queue);
	if (wait->depth)
		seq_printf(m, "%5u ", wait->depth);
	else
		seq_printf(m, "%5s ", "-");
	for (i = 0; i < SF_STALL_CULPRITS && wait->culprits[i]; i++) {
		sf_put_percent(m, wait->culprit_ns[i], wait->ns, 0);
		seq_putc(m, ' ');
		sf_put_text(m, sf_role_in(reading, wait->culprits[i])->name, 0);
	}
	seq_putc(m, '\n');
}

static void show_ejection(struct seq_file *m, const struct sf_reading *reading,
			  const struct sf_record *record)
{
	const struct sf_ejection_record *ejection = (const void *)record;
	u32 i;

	if (record->type != SF_RECORD_EJECTION)
		return;
	seq_printf(m, "at %llu.%06llu: ", ejection->at_ns / NSEC_PER_SEC,
		   ejection->at_ns % NSEC_PER_SEC / NSEC_PER_USEC);
	sf_put_text(m, ejection->reason, 0);
	seq_puts(
		m,
		"\n# role                   tid    waited  queue                depth  culprits\n");
	for (i = 0; i < ejection->nr_waits; i++)
		put_stalled(m, reading, &ejection->waits[i]);
}

const struct sf_view sf_ejection_view = {
	.heading =
		"# why the kernel threw out a sched_ext scheduler, and the longest waits then\n",
	.show = show_ejection,
};
