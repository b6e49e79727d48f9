/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hooks of pipes. A pipe has no hook under its mutex but mutex_unlock(): the
 * copies cannot be traced, and the order in which writers enter is not that of
 * their data. Whatever has held the mutex shows in how many bytes are queued.
 *
 * Only a write makes a channel for a mutex, and the last close, which takes that
 * mutex too, forgets it. So a mutex that has a channel is a pipe's.
 */
#ifndef _SCHEDFLOW_HOOKS_PIPES_H
#define _SCHEDFLOW_HOOKS_PIPES_H

#include <linux/pipe_fs_i.h>
#include <linux/uio.h>

#include "hooks/work.h"

/* A fuller pipe takes too long to measure, and its messages go unmatched. */
#define SF_MOST_PIPE_BUFFERS 1024

static __always_inline void sf_on_pipe_write(struct sf_tracer *tracer,
					     struct kiocb *iocb,
					     struct iov_iter *from)
{
	struct sf_task *task = sf_running(tracer, sf_this_cpu(tracer), current);
	struct pipe_inode_info *pipe = iocb->ki_filp->private_data;

	/* Each of these might leave @writing set after the pipe has gone. */
#ifdef CONFIG_WATCH_QUEUE
	if (pipe->watch_queue)
		return;
#endif
	if (!iov_iter_count(from) || sf_is_stand_in(task))
		return;
	task->links.writing = sf_key_of_address(&pipe->mutex, SF_KEY_OF_PIPE);
	task->links.found_empty = READ_ONCE(pipe->head) ==
				  READ_ONCE(pipe->tail);
	task->links.to_write = iov_iter_count(from);
	task->links.unfinished = 0;
}

static __always_inline void sf_on_mutex_unlock(struct sf_tracer *tracer,
					       struct mutex *mutex)
{
	u64 key = sf_key_of_address(mutex, SF_KEY_OF_PIPE);
	struct sf_cpu *cpu = sf_this_cpu(tracer);
	struct sf_task *task = cpu->running;
	bool is_write = task->links.writing == key && task->key == current;
	struct sf_channel *channel =
		sf_channel_lock(&tracer->engine.channels, key, is_write);
	struct pipe_inode_info *pipe =
		container_of(mutex, struct pipe_inode_info, mutex);
	u32 slot, head, queued = 0;
	struct sf_transfer transfer;

	if (is_write)
		task->links.writing = 0;
	if (!channel) {
		if (is_write && task->traced)
			sf_count(&cpu->store, SF_COUNT_NO_CHANNEL);
		return;
	}
	slot = pipe->tail;
	head = pipe->head;
	if (unlikely(!(pipe->readers | pipe->writers) ||
		     head - slot > SF_MOST_PIPE_BUFFERS)) {
		sf_tokens_put(&cpu->tokens, &channel->first);
		sf_channel_forget(channel);
		sf_channel_unlock(channel);
		return;
	}
	for (; slot != head; slot++)
		queued += pipe->bufs[slot & (pipe->ring_size - 1)].len;
	if (unlikely(!channel->is_counted)) {
		channel->is_counted = true;
		channel->queued = task->links.found_empty ? 0 : queued;
	}
	if (queued == channel->queued) {
		sf_channel_unlock(channel);
		return;
	}
	sf_transfer_init(&transfer, tracer, SF_PIPE);
	transfer.route = key;
	if (queued < channel->queued)
		sf_pipe_drained(&transfer, channel, queued);
	else
		sf_pipe_filled(&transfer, channel, queued);
}

#endif /* _SCHEDFLOW_HOOKS_PIPES_H */
