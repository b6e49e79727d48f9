// SPDX-License-Identifier: GPL-2.0
/*
 * The snapshot file. Each open takes one snapshot, which never changes, so it
 * needs no lock. A read returns its bytes; a write sends the same bytes through
 * a tracepoint. A BPF program on that runs inside the reader's own write, so
 * the reader can ask for just what its ring holds, and nothing is lost.
 */
#include <linux/uaccess.h>

#include "events/trace.h"
#include "session.h"
#include "tracefs/files.h"

static int snapshot_release(struct inode *inode, struct file *file)
{
	sf_records_free(file->private_data);
	kfree(file->private_data);
	return 0;
}

static int snapshot_open(struct inode *inode, struct file *file)
{
	int err = sf_may_open();

	if (err)
		return err;
	file->private_data = kzalloc(sizeof(struct sf_records), GFP_KERNEL);
	if (!file->private_data)
		return -ENOMEM;
	err = sf_session_snapshot(file->private_data);
	if (err)
		snapshot_release(inode, file);
	return err;
}

static ssize_t snapshot_read(struct file *file, char __user *buf, size_t count,
			     loff_t *pos)
{
	const struct sf_records *list = file->private_data;

	return simple_read_from_buffer(buf, count, pos, list->data, list->size);
}

static ssize_t snapshot_publish(struct file *file, const char __user *buf,
				size_t count, loff_t *pos)
{
	const struct sf_records *list = file->private_data;
	struct sf_publish request;
	size_t offset;

	if (count != sizeof(request))
		return -EINVAL;
	if (copy_from_user(&request, buf, sizeof(request)))
		return -EFAULT;

	for (offset = (size_t)request.first * SF_CHUNK_SIZE;
	     request.count && offset < list->size;
	     offset += SF_CHUNK_SIZE, request.count--) {
		const struct sf_chunk chunk = {
			.cookie = request.cookie,
			.total_size = list->size,
			.index = offset / SF_CHUNK_SIZE,
			.size = min_t(size_t, list->size - offset,
				      SF_CHUNK_SIZE),
		};

		trace_schedflow_chunk(&chunk, list->data + offset);
		sf_give_way();
	}
	return count;
}

const struct file_operations sf_snapshot_fops = {
	.owner = THIS_MODULE,
	.open = snapshot_open,
	.read = snapshot_read,
	.write = snapshot_publish,
	.llseek = default_llseek,
	.release = snapshot_release,
};
