// SPDX-License-Identifier: GPL-2.0
/* Drives a view over a snapshot. The position is a record's offset. */
#include "tracefs/files.h"
#include "tracefs/views.h"

#define sf_for_each_record(record, list)                               \
	for ((record) = (list)->data; (record)->type != SF_RECORD_END; \
	     (record) = sf_record_next(record))

static int index_names(struct sf_reading *reading)
{
	const struct sf_record *record;
	size_t count = 0;

	sf_for_each_record(record, &reading->list)
		count += record->type == SF_RECORD_NAME;
	reading->roles = sf_alloc_array(count, sizeof(*reading->roles));
	if (!reading->roles)
		return -ENOMEM;
	sf_for_each_record(record, &reading->list) {
		const struct sf_name_record *name = (const void *)record;

		if (record->type == SF_RECORD_NAME)
			reading->roles[reading->nr_roles++] =
				(struct sf_shown_role){ name->role,
							name->name };
	}
	sf_sort(reading->roles, count, sizeof(*reading->roles),
		sf_compare_roles);
	return 0;
}

static int index_snapshot(struct sf_reading *reading)
{
	const struct sf_counter_record *counter;
	const struct sf_culprit_record *culprit;
	const struct sf_record *record;

	if (index_names(reading))
		return -ENOMEM;
	sf_for_each_record(record, &reading->list) {
		if (reading->view->index &&
		    reading->view->index(reading, record))
			return -ENOMEM;
		switch (record->type) {
		case SF_RECORD_CULPRIT:
			culprit = (const void *)record;
			sf_role_in(reading, culprit->victim)->waited_ns +=
				sf_culprit_ns(culprit);
			break;
		case SF_RECORD_BACKLOG:
			if (!reading->backlogs)
				reading->backlogs = (const void *)record;
			break;
		case SF_RECORD_COUNTER:
			counter = (const void *)record;
			reading->lossy |= counter->is_loss && counter->value;
			break;
		}
	}
	return 0;
}

static void show_session(struct seq_file *m, const struct sf_reading *reading)
{
	const struct sf_begin_record *begin = reading->list.data;

	seq_printf(m, "# session %llu, %s", begin->session,
		   begin->flags & SF_BEGIN_FINAL ? "stopped after" :
						   "running for");
	sf_put_time(m, begin->now_ns - begin->start_ns, 0);
	if (reading->status.owned) {
		seq_printf(m, ", held by pid %d (", reading->status.owner_pid);
		sf_put_text(m, reading->status.owner_comm, 0);
		seq_putc(m, ')');
	}
	seq_printf(m, ", %s\n",
		   reading->lossy ? "WITH LOSSES (see stats)" : "nothing lost");
}

static void *view_start(struct seq_file *m, loff_t *pos)
{
	const struct sf_reading *reading = m->private;

	if (!reading->list.size)
		return *pos ? NULL : SEQ_START_TOKEN;
	return *pos < reading->list.size ? reading->list.data + *pos : NULL;
}

static void *view_next(struct seq_file *m, void *item, loff_t *pos)
{
	const struct sf_record *record = item;

	*pos += item == SEQ_START_TOKEN ? 1 : record->size;
	/* It was shown with the record that follows it. */
	if (item != SEQ_START_TOKEN && record->type == SF_RECORD_MISSED)
		*pos += ((const struct sf_record *)sf_record_next(record))->size;
	return view_start(m, pos);
}

static void view_stop(struct seq_file *m, void *item)
{
}

static int view_show(struct seq_file *m, void *item)
{
	struct sf_reading *reading = m->private;
	const struct sf_record *record = item;

	if (item == SEQ_START_TOKEN) {
		seq_puts(m, "# no session yet: echo 1 > enable\n");
		return 0;
	}
	if (record->type == SF_RECORD_BEGIN) {
		show_session(m, reading);
		seq_puts(m, reading->view->heading ?: "");
	}
	reading->missed = 0;
	if (record->type == SF_RECORD_MISSED) {
		reading->missed =
			((const struct sf_missed_record *)item)->samples;
		record = sf_record_next(record);
	}
	reading->view->show(m, reading, record);
	return 0;
}

static const struct seq_operations view_ops = {
	.start = view_start,
	.next = view_next,
	.stop = view_stop,
	.show = view_show,
};

static int view_release(struct inode *inode, struct file *file)
{
	struct seq_file *m = file->private_data;
	struct sf_reading *reading = m->private;

	xa_destroy(&reading->parts);
	kvfree(reading->roles);
	sf_records_free(&reading->list);
	return seq_release_private(inode, file);
}

static int view_open(struct inode *inode, struct file *file)
{
	struct sf_reading *reading;
	int err = sf_may_open();

	if (err)
		return err;
	reading = __seq_open_private(file, &view_ops, sizeof(*reading));
	if (!reading)
		return -ENOMEM;
	xa_init(&reading->parts);
	reading->view = inode->i_private;
	reading->status = sf_session_status();

	err = sf_session_snapshot(&reading->list) ?: index_snapshot(reading);
	if (!err || err == -ENODATA)
		return 0;
	view_release(inode, file);
	return err;
}

const struct file_operations sf_view_fops = {
	.owner = THIS_MODULE,
	.open = view_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = view_release,
};
