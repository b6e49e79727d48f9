// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into QEMU, this keeps a busy host from making a counted guest's
 * timers late.
 *
 * While such a guest is idle, QEMU's main loop sleeps until the next timer is
 * due, and then gives the guest all the time that has passed on the host. That
 * includes any wait for a CPU of the host's, which can take many milliseconds.
 * So here QEMU's clock runs only during that sleep, and only for as long as
 * QEMU meant to sleep.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#define SECOND 1000000000L

/* QEMU's threads give deadlines by this clock to the kernel. None must be past. */
#define HEAD_START (365 * 24 * 3600 * SECOND)

static typeof(clock_gettime) *real_clock_gettime;
static typeof(ppoll) *real_ppoll;
static atomic_long now;

static long ns_of(const struct timespec *time)
{
	return time->tv_sec * SECOND + time->tv_nsec;
}

static long real_now(void)
{
	struct timespec time;

	real_clock_gettime(CLOCK_MONOTONIC, &time);
	return ns_of(&time);
}

/* Another library's constructor can ask for the time before ours would run. */
static void start(void)
{
	if (now)
		return;
	real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
	real_ppoll = dlsym(RTLD_NEXT, "ppoll");
	now = real_now() + HEAD_START;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
	long ns;

	start();
	if (clock != CLOCK_MONOTONIC)
		return real_clock_gettime(clock, time);
	ns = now;
	*time = (struct timespec){ ns / SECOND, ns % SECOND };
	return 0;
}

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
	  const sigset_t *mask)
{
	long began, slept;
	int result;

	start();
	began = real_now();
	result = real_ppoll(fds, count, timeout, mask);
	slept = real_now() - began;
	now += timeout && ns_of(timeout) < slept ? ns_of(timeout) : slept;
	return result;
}
