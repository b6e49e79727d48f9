// SPDX-License-Identifier: GPL-2.0
/* The tables file: SFrame tables in, notices of new files out. */
#include <linux/capability.h>
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "tracefs/files.h"
#include "unwind/tables/files.h"

/*
 * A table steers every user's walks, and a notice opens any user's file. So
 * only the opener may use the descriptor, too.
 */
static int tables_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	return sf_may_open() ?: stream_open(inode, file);
}

static int run_command(struct file *file,
		       const struct sf_tables_command *command)
{
	if (command->flags & ~SF_SERVE_CONVERTS || command->pad)
		return -EINVAL;
	switch (command->op) {
	case SF_TABLES_REGISTER:
		return sf_registry_add(command);
	case SF_TABLES_FORGET:
		return sf_registry_forget();
	case SF_TABLES_SERVE:
		return sf_server_join(file, command->flags & SF_SERVE_CONVERTS);
	case SF_TABLES_DONE:
		return sf_server_answer(file, command->file);
	default:
		return -EINVAL;
	}
}

static ssize_t tables_write(struct file *file, const char __user *buf,
			    size_t count, loff_t *pos)
{
	struct sf_tables_command command;

	if (file->f_cred != current_cred())
		return -EPERM;
	if (count != sizeof(command))
		return -EINVAL;
	if (copy_from_user(&command, buf, sizeof(command)))
		return -EFAULT;
	return run_command(file, &command) ?: count;
}

static ssize_t tables_read(struct file *file, char __user *buf, size_t count,
			   loff_t *pos)
{
	if (file->f_cred != current_cred())
		return -EPERM;
	if (count < offsetof(struct sf_file_notice, root))
		return -EINVAL;
	return sf_server_read_notice(file, buf, count);
}

static __poll_t tables_poll(struct file *file, poll_table *wait)
{
	poll_wait(file, &sf_tables_changed, wait);
	return sf_server_has_notice(file) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int tables_release(struct inode *inode, struct file *file)
{
	sf_server_leave(file);
	return 0;
}

const struct file_operations sf_tables_fops = {
	.owner = THIS_MODULE,
	.open = tables_open,
	.read = tables_read,
	.write = tables_write,
	.poll = tables_poll,
	.release = tables_release,
};
