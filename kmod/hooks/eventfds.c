// SPDX-License-Identifier: GPL-2.0
/* The hooks of eventfds. */
#include <linux/fs.h>
#include <linux/poll.h>

#include "hooks/work.h"

static u64 key_of(const struct file *file)
{
	return sf_key_of_address(file->private_data, SF_KEY_OF_EVENTFD);
}

/* Without a table, an eventfd's poll only reads the count. */
static bool is_zero(struct file *file)
{
	return !(vfs_poll(file, NULL) & EPOLLIN);
}

void sf_on_eventfd_write(struct sf_tracer *tracer, struct file *file)
{
	struct sf_transfer send;

	sf_transfer_init(&send, tracer, SF_EVENTFD);
	send.route = key_of(file);
	sf_counter_add(&send, is_zero(file));
}

void sf_on_eventfd_read(struct sf_tracer *tracer, struct kiocb *iocb)
{
	struct sf_transfer receive;

	sf_transfer_init(&receive, tracer, SF_EVENTFD);
	receive.route = key_of(iocb->ki_filp);
	sf_counter_take(&receive, is_zero(iocb->ki_filp),
			!(iocb->ki_filp->f_flags & O_NONBLOCK ||
			  iocb->ki_flags & IOCB_NOWAIT));
}

void sf_on_eventfd_release(struct sf_tracer *tracer, struct file *file)
{
	sf_channel_closed(sf_this_cpu(tracer), key_of(file));
}
