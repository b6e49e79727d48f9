// SPDX-License-Identifier: GPL-2.0
/* The file critical_path. */
#include "tracefs/views.h"

static void show_path(struct seq_file *m, const struct sf_reading *reading,
		      const struct sf_record *record)
{
	static const char *const kinds[] = { SF_CRITICAL_KINDS(SF_AS_NAME) };
	static const char *const states[] = { SF_STATES(SF_AS_NAME) };
	const struct sf_begin_record *begin = reading->list.data;
	const struct sf_critical_record *path = (const void *)record;
	const struct sf_critical_part *part;

	if (record->type != SF_RECORD_CRITICAL)
		return;
	for (part = path->parts; part < path->parts + path->nr_parts; part++) {
		seq_printf(m, "%-8s ", kinds[path->kind]);
		sf_put_time(m, part->ns, SF_CELL);
		sf_put_percent(m, part->ns, begin->now_ns - begin->start_ns, 6);
		seq_printf(m, "  %-8s ", states[part->state]);
		sf_put_role(m, reading, part->role);
		if (part->culprit)
			sf_put_role(m, reading, part->culprit);
		seq_putc(m, '\n');
	}
}

const struct sf_view sf_critical_view = {
	.heading =
		"# empty until the session stops, and with options/wakeups_only; each path adds up to its length\n"
		"# command: that of the last task to exit; work: the one that slept least\n"
		"# path          time  share  state    role                 culprit\n",
	.show = show_path,
};
