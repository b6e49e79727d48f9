// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/sched.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "commands/record/aside.h"
#include "reader/kernel/system.h"
#include "util/clock.h"
#include "util/memory.h"

/* A thread starves if it gets under a quarter of such a period. */
#define PERIOD_NS (20 * NS_PER_MS)

/* How long it may take, under its own policy, to act on the end of the run. */
#define GRACE_US 2000

#define LONGEST_SLICE_NS (100 * NS_PER_MS)

/* The kernel's struct sched_attr, which glibc has only from 2.41. */
struct scheduling {
	__u32 size, policy;
	__u64 flags;
	__s32 nice;
	__u32 priority;
	__u64 runtime_ns, deadline_ns, period_ns;
};

struct aside {
	pid_t tid;
	clockid_t clock; /* of its CPU time */
	struct scheduling own;
	int timer;
	int end_timer;
	/* Pidfds. The guard closes them from the last, as their processes end. */
	int *processes;
	size_t nr_processes;
	pthread_t guard;
	atomic_ullong used_ns; /* at the last look */
	atomic_bool is_closing;
	void (*stop)(void *argument); /* set before the thread first delegates */
	void *stop_argument;
	pthread_mutex_t lock; /* guards is_delegated, and a call of stop */
	bool is_delegated;
};

static void schedule_as(const struct aside *aside, const struct scheduling *how)
{
	syscall(SYS_sched_setattr, aside->tid, how, 0);
}

static void set_timer(const struct aside *aside, long ns)
{
	const struct itimerspec period = { { 0, ns }, { 0, ns } };

	timerfd_settime(aside->timer, 0, &period, NULL);
}

static void stand_in(struct aside *aside)
{
	/* If the thread has the lock, it may need hurry() to get on. */
	if (pthread_mutex_trylock(&aside->lock))
		return;
	if (aside->is_delegated)
		aside->stop(aside->stop_argument);
	aside->is_delegated = false;
	pthread_mutex_unlock(&aside->lock);
}

/*
 * Until tracing stops, the elapsed time grows. But CFS charges 341 times
 * for what runs as SCHED_IDLE: after 3 ms, a neighbour keeps the CPU for a second.
 */
static void hurry(struct aside *aside)
{
	const struct scheduling urgent = { sizeof(urgent), SCHED_FIFO,
					   SCHED_FLAG_RESET_ON_FORK,
					   .priority = aside->own.priority ?:
									     1 };
	bool is_urgent = false;

	stand_in(aside);
	/*
	 * By turns. Behind a real-time hog, only an ordinary task ever runs, while
	 * the hog is throttled. And the thread itself may set its policy meanwhile.
	 */
	for (usleep(GRACE_US); !aside->is_closing; usleep(GRACE_US)) {
		stand_in(aside);
		is_urgent = !is_urgent;
		schedule_as(aside, is_urgent ? &urgent : &aside->own);
	}
}

static void check_progress(struct aside *aside)
{
	__u64 used_ns = clock_ns(aside->clock);

	if (used_ns - atomic_exchange(&aside->used_ns, used_ns) < PERIOD_NS / 4)
		schedule_as(aside, &aside->own);
}

static int last_process(const struct aside *aside)
{
	return aside->nr_processes ? aside->processes[aside->nr_processes - 1] :
				     -1;
}

static void *guard(void *argument)
{
	struct aside *aside = argument;
	struct pollfd events[] = {
		{ .fd = last_process(aside), .events = POLLIN },
		{ .fd = aside->end_timer, .events = POLLIN },
		{ .fd = aside->timer, .events = POLLIN },
	};
	__u64 periods;

	while (!aside->is_closing && poll(events, ARRAY_SIZE(events), -1) > 0) {
		if (events[0].revents && aside->nr_processes > 1) {
			close(aside->processes[--aside->nr_processes]);
			events[0].fd = last_process(aside);
		} else if (events[0].revents || events[1].revents) {
			hurry(aside);
		} else if (read(aside->timer, &periods, sizeof(periods)) > 0) {
			check_progress(aside);
		}
	}
	return NULL;
}

static void free_aside(struct aside *aside)
{
	close(aside->timer);
	close(aside->end_timer);
	while (aside->nr_processes)
		close(aside->processes[--aside->nr_processes]);
	free(aside->processes);
	free(aside);
}

static int open_timer(void)
{
	return timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
}

struct aside *aside_open(const struct pollfd *processes, size_t nr_processes)
{
	struct aside *aside;

	if (!system_may_raise_priority())
		return NULL;
	aside = must_have(calloc(1, sizeof(*aside)));
	pthread_mutex_init(&aside->lock, NULL);
	aside->tid = gettid();
	syscall(SYS_sched_getattr, 0, &aside->own, sizeof(aside->own), 0);
	pthread_getcpuclockid(pthread_self(), &aside->clock);
	aside->timer = open_timer();
	aside->end_timer = open_timer();
	for (size_t i = 0; i < nr_processes; i++)
		*ARRAY_PUSH(aside->processes, aside->nr_processes) =
			fcntl(processes[i].fd, F_DUPFD_CLOEXEC, 0);
	if (aside->timer >= 0 &&
	    !pthread_create(&aside->guard, NULL, guard, aside))
		return aside;
	free_aside(aside);
	return NULL;
}

void aside_set_end(struct aside *aside, __u64 end_ns)
{
	const struct itimerspec end = { .it_value = timespec_of(end_ns) };

	if (aside)
		timerfd_settime(aside->end_timer, TFD_TIMER_ABSTIME, &end,
				NULL);
}

void aside_set_stop(struct aside *aside, void (*stop)(void *), void *argument)
{
	if (!aside)
		return;
	aside->stop = stop;
	aside->stop_argument = argument;
}

void aside_delegate(struct aside *aside, bool is_delegated)
{
	if (!aside)
		return;
	pthread_mutex_lock(&aside->lock);
	aside->is_delegated = is_delegated;
	pthread_mutex_unlock(&aside->lock);
}

void aside_close(struct aside *aside)
{
	if (!aside)
		return;
	aside->is_closing = true;
	set_timer(aside, NS_PER_MS);
	pthread_join(aside->guard, NULL);
	schedule_as(aside, &aside->own);
	free_aside(aside);
}

void aside_begin(struct aside *aside)
{
	struct scheduling patient = { sizeof(patient), SCHED_OTHER,
				      .runtime_ns = LONGEST_SLICE_NS };

	if (!aside)
		return;
	aside->used_ns = clock_ns(aside->clock);
	set_timer(aside, PERIOD_NS);
	/*
	 * From 6.12, SCHED_IDLE yields only to tasks of the same cgroup or
	 * autogroup. A shorter slice preempts across groups too.
	 */
	patient.nice = aside->own.nice;
	schedule_as(aside, &patient);
	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
}

void aside_end(struct aside *aside)
{
	if (!aside)
		return;
	schedule_as(aside, &aside->own);
	set_timer(aside, 0);
}
