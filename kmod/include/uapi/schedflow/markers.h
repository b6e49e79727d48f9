/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Markers let schedflow follow work through a queue in user space, which the kernel
 * does not see. This header is all that a program needs:
 *
 *	schedflow_begin();			a request starts here
 *	schedflow_put((uintptr_t)job);		before the job is queued
 *	...
 *	schedflow_take((uintptr_t)job);		in the thread that dequeues it
 *	schedflow_end();			the work is done
 *
 * An id is any number that no other item in the process's queues has. Leave out
 * schedflow_begin() to go on with the flow of a message that was just read.
 *
 * A marker is a prctl() that fails, so it needs no privilege. While nothing records,
 * it costs one read of the coarse clock. A recording is noticed within 100 ms.
 */
#ifndef _UAPI_SCHEDFLOW_MARKERS_H
#define _UAPI_SCHEDFLOW_MARKERS_H

#define SCHEDFLOW_PRCTL 0x53464c57 /* "SFLW" */

enum schedflow_verb {
	SCHEDFLOW_BEGIN,
	SCHEDFLOW_PUT,
	SCHEDFLOW_TAKE,
	SCHEDFLOW_END,
};

#ifndef __KERNEL__

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static inline int schedflow_is_recording(void)
{
	static __thread long asked_at = -1;
	static __thread char answer;
	struct timespec now;
	long tenths;
	int fd;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	tenths = now.tv_sec * 10 + now.tv_nsec / 100000000;
	if (tenths != asked_at) {
		asked_at = tenths;
		fd = open("/sys/module/schedflow/parameters/markers",
			  O_RDONLY | O_CLOEXEC);
		if (fd < 0 || read(fd, &answer, 1) != 1)
			answer = 'N';
		if (fd >= 0)
			close(fd);
	}
	return answer == 'Y';
}

static inline void schedflow_mark(enum schedflow_verb verb, uint64_t id)
{
	int saved = errno;

	if (schedflow_is_recording())
		prctl(SCHEDFLOW_PRCTL, (unsigned long)verb, (unsigned long)id,
		      0UL, 0UL);
	errno = saved;
}

static inline void schedflow_begin(void)
{
	schedflow_mark(SCHEDFLOW_BEGIN, 0);
}

static inline void schedflow_put(uint64_t id)
{
	schedflow_mark(SCHEDFLOW_PUT, id);
}

static inline void schedflow_take(uint64_t id)
{
	schedflow_mark(SCHEDFLOW_TAKE, id);
}

static inline void schedflow_end(void)
{
	schedflow_mark(SCHEDFLOW_END, 0);
}

#endif /* __KERNEL__ */

#endif /* _UAPI_SCHEDFLOW_MARKERS_H */
