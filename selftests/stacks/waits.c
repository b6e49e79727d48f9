// SPDX-License-Identifier: GPL-2.0
/* Scenarios that block in libc, wake each other, or are preempted. */
#include <dlfcn.h>
#include <execinfo.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "chains.h"

#define ROUNDS 10

static struct timespec after_a_nap(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_sec += (time.tv_nsec + NAP_NS) / (1000 * MS);
	time.tv_nsec = (time.tv_nsec + NAP_NS) % (1000 * MS);
	return time;
}

void in_sleep(void)
{
	usleep(NAP_NS / US);
}

void in_poll(void)
{
	poll(NULL, 0, NAP_NS / MS);
}

void in_epoll(void)
{
	struct epoll_event event;

	epoll_wait(epoll_create1(0), &event, 1, NAP_NS / MS);
}

void in_mutex(void)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	struct timespec end = after_a_nap();

	pthread_mutex_lock(&mutex);
	pthread_mutex_timedlock(&mutex, &end);
}

void in_condition(void)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
	struct timespec end = after_a_nap();

	pthread_mutex_lock(&mutex);
	pthread_cond_timedwait(&condition, &mutex, &end);
}

void in_fgets(void)
{
	struct itimerspec once = { .it_value.tv_nsec = NAP_NS };
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	FILE *stream = fdopen(timer, "r");
	char line[2];

	timerfd_settime(timer, 0, &once, NULL);
	if (!fgets(line, sizeof(line), stream))
		err(1, "fgets");
}

/* While the child runs, vfork() keeps its return address in a register. */
void in_vfork(void)
{
	if (!vfork()) {
		nap();
		_exit(0);
	}
}

/* The first byte wakes it, but it stays in the kernel until the second. */
void in_recv(void)
{
	char bytes[2];

	printf("%d\n", getpid());
	fflush(stdout);
	if (recv(STDIN_FILENO, bytes, 2, MSG_WAITALL) != 2)
		errx(1, "recv was interrupted");
}

static FRAME void timed_nap(const char *key, long ns)
{
	long start = now();

	usleep(ns / US);
	printf("%s %ld\n", key, now() - start);
}

#define DEFINE_NAP(name, ns)            \
	static FRAME void name(void)    \
	{                               \
		timed_nap(#name, (ns)); \
	}

DEFINE_NAP(long_nap, 24 * MS)
DEFINE_NAP(short_nap, 8 * MS)
DEFINE_NAP(tiny_nap, 1 * MS)

void naps(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		long_nap();
		short_nap();
		tiny_nap();
	}
}

void many_naps(void)
{
	for (int i = 0; i < 1000; i++)
		usleep(200);
}

static struct channel items;

static FRAME void send_items(struct thread *self __attribute__((unused)))
{
	for (int i = 0; i < ROUNDS; i++) {
		nap();
		channel_send(&items, i);
	}
}

static FRAME void receive_items(struct thread *self __attribute__((unused)))
{
	long start = now();

	for (int i = 0; i < ROUNDS; i++)
		channel_receive(&items);
	printf("%s %ld\n", __func__, now() - start);
}

void hand_over(void)
{
	struct thread threads[] = {
		{ .name = "receiver", .body = receive_items },
		{ .name = "sender", .body = send_items },
	};

	channel_open(&items);
	run_threads(threads, ARRAY_SIZE(threads));
}

static atomic_bool bully_is_done, victim_has_run;

static FRAME void suffer(struct thread *self __attribute__((unused)))
{
	while (!bully_is_done)
		atomic_store_explicit(&victim_has_run, true,
				      memory_order_relaxed);
}

static FRAME void bully(struct thread *self __attribute__((unused)))
{
	for (int i = 0; i < ROUNDS; i++) {
		long start;

		/* Another task can take a whole gap, and so join two waits. */
		for (victim_has_run = false; !victim_has_run;)
			usleep(2000);
		start = now();
		spin(25 * MS);
		printf("%s %ld\n", __func__, now() - start);
	}
	bully_is_done = true;
	nap();
}

void preempted(void)
{
	struct thread threads[] = {
		{ .name = "victim", .body = suffer },
		{ .name = "bully", .body = bully, .priority = 1 },
	};

	run_threads(threads, ARRAY_SIZE(threads));
}

/* Prints its callers as libgcc's unwinder sees them: address less load base. */
static FRAME void nap_with_backtrace(const char *key)
{
	void *frames[64];
	int count = backtrace(frames, ARRAY_SIZE(frames));

	for (int i = 1; i < count; i++) {
		Dl_info info;

		if (!dladdr(frames[i], &info))
			errx(1, "no file at %p", frames[i]);
		printf("%s %td\n", key, frames[i] - info.dli_fbase);
	}
	nap();
}

static FRAME int compare(const void *a, const void *b)
{
	static bool done;

	if (!done)
		nap_with_backtrace("in_qsort");
	done = true;
	return *(const int *)a - *(const int *)b;
}

void in_qsort(void)
{
	int numbers[64] = {};

	qsort(numbers, ARRAY_SIZE(numbers), sizeof(*numbers), compare);
}

static FRAME void on_raise(int number __attribute__((unused)))
{
	nap_with_backtrace("in_handler");
}

void in_handler(void)
{
	signal(SIGUSR1, on_raise);
	raise(SIGUSR1);
}

/* Each has the same frame, so only return addresses tell their stacks apart. */
#define DEFINE_TWIN(name)            \
	static FRAME void name(void) \
	{                            \
		usleep(50);          \
	}

DEFINE_TWIN(first_twin)
DEFINE_TWIN(second_twin)

/* A timer can expire before its task sleeps, so ask the kernel if it did. */
static FRAME long count_sleeps(action_t *action)
{
	struct rusage before, after;

	getrusage(RUSAGE_SELF, &before);
	action();
	getrusage(RUSAGE_SELF, &after);
	return after.ru_nvcsw - before.ru_nvcsw;
}

void twins(void)
{
	long sleeps[2] = {};

	for (int i = 0; i < 300; i++)
		sleeps[i % 3 != 0] +=
			count_sleeps(i % 3 ? second_twin : first_twin);
	printf("first_twin %ld\nsecond_twin %ld\n", sleeps[0], sleeps[1]);
}
