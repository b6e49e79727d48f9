// SPDX-License-Identifier: GPL-2.0
/* Loads that leave the scheduler only one thing to decide. */
#include <sys/resource.h>
#include <sys/syscall.h>

#include "workload.h"

static struct channel channels[2];
static atomic_bool done;

/* Reading the clock is slow under emulation, and these need not. */
static void spinner(struct thread *self)
{
	(void)self;
	while (!done)
		pass_time();
}

static void allow(pthread_t thread, int first, int last)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	while (first <= last)
		CPU_SET(first++, &set);
	if (pthread_setaffinity_np(thread, sizeof(set), &set))
		errx(1, "cannot change a thread's CPUs");
}

static void timekeeper(struct thread *self)
{
	(void)self;
	sleep_until(now() + args[0] * MS);
	done = true;
}

/* Some hogs that may run anywhere. */
void run_spinners(void)
{
	struct thread threads[5] = {
		{ .name = "timekeeper", timekeeper, ANY_CPU }
	};
	int i;

	for (i = 1; i < ARRAY_SIZE(threads); i++)
		threads[i] = (struct thread){ .name = "hog", spinner, ANY_CPU };
	run_threads(threads, 1 + args[1]);
}

static void tourist(struct thread *self)
{
	long i;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		pin(args[1]);
		pin(0);
	}
}

/* tourist moves itself from CPU 0 to another, and back. */
void run_tour(void)
{
	struct thread thread = { .name = "tourist", tourist, 0, 1 };

	run_threads(&thread, 1);
}

static atomic_bool guest_is_done;

static void guest(struct thread *self)
{
	/* The lighter it is, the longer it stays in debt. */
	if (!self->priority)
		setpriority(PRIO_PROCESS, 0, 8);
	while (channel_receive(&channels[0])) {
		spin(args[1] * US);
		guest_is_done = true;
	}
}

/* Before every other wakeup, it changes the CPU of the sleeping guest. */
static void host(struct thread *self)
{
	struct thread *moved = self - 1;
	long i;

	sleep_until(now() + 50 * MS);
	for (i = 0; i < args[0]; i++) {
		if (i % 2)
			allow(moved->id, (i + 1) / 2 % 2, (i + 1) / 2 % 2);
		guest_is_done = false;
		channel_send(&channels[0], 1);
		/* A reply would preempt it before it sleeps. */
		while (!guest_is_done)
			usleep(500);
		usleep(200);
	}
	done = true;
	set_name("finished");
	channel_send(&channels[0], 0);
}

/* Beside hogs, guest is fair and overdraws its share, which delays its dequeue. */
void run_rehouse(void)
{
	struct thread threads[] = {
		{ .name = "guest", guest, 0, !args[2] },
		{ .name = "host", host, 0, 2 },
		{ .name = "hog", spinner, 0 },
		{ .name = "hog", spinner, 1 },
	};

	channel_open(&channels[0]);
	run_threads(threads, args[2] ? 4 : 2);
}

static void napper(struct thread *self)
{
	(void)self;
	while (!done) {
		spin(200 * US);
		usleep(2000);
	}
}

enum balancer {
	BY_PERIODIC,
	BY_IDLE,
	BY_ACTIVE,
	BY_REALTIME
};

/* Returns to the crowded CPU 1 whenever a balancer has taken it away. */
static void drifter(struct thread *self)
{
	long i;

	(void)self;
	if (args[1] == BY_ACTIVE)
		setpriority(PRIO_PROCESS, 0, -20);
	for (i = 0; i < args[0]; i++) {
		pin(1);
		allow(pthread_self(), 0, 1);
		while (sched_getcpu())
			;
	}
	done = true;
}

/* What runs on CPU 0 decides which balancer gets to move drifter there. */
void run_balance(void)
{
	struct thread threads[] = {
		{ .name = "drifter", drifter, 1 },
		{ .name = "hog", spinner, 1 },
		{ .name = "hog", spinner, 1 },
		{ .name = "hog", spinner, 1 },
		{ .name = "hog", spinner, 1 },
		{ .name = "resident", spinner, 0 },
	};
	int count = ARRAY_SIZE(threads);

	if (args[1] == BY_IDLE)
		threads[count - 1].body = napper;
	if (args[1] == BY_ACTIVE)
		count = 2;
	if (args[1] == BY_REALTIME) {
		threads[0].priority = 1;
		threads[1] =
			(struct thread){ .name = "resident", napper, 1, 2 };
		count = 2;
	}
	run_threads(threads, count);
}

/* Each exec starts on CPU 1, where the caller keeps a hog. */
void run_execs(void)
{
	char left[24];

	if (!args[0])
		return;
	snprintf(left, sizeof(left), "%ld", args[0] - 1);
	pin(1);
	allow(pthread_self(), 0, 1);
	execlp("workload", "workload", "execs", left, NULL);
	err(1, "exec");
}

static void ticker(struct thread *self)
{
	long i;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		sleep_until(now() + (i ? 200 * US : 50 * MS));
		channel_send(&channels[0], now());
		if (i != args[0] / 2)
			continue;
		channel_send(&channels[1], 0);
		sleep_until(now() + 2 * args[1] * US);
	}
}

static void staller(struct thread *self)
{
	(void)self;
	channel_receive(&channels[1]);
	spin(args[1] * US);
}

static void listener(struct thread *self)
{
	long i, longest = 0;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		long ns = channel_receive(&channels[0]);

		ns = now() - ns;
		longest = ns > longest ? ns : longest;
	}
	printf("{\"longest_ns\": %ld, \"tid\": %ld}\n", longest,
	       syscall(SYS_gettid));
}

/* timer > ticker > listener, which has to wait behind staller just once. */
void run_stall(void)
{
	struct thread threads[] = {
		{ .name = "listener", listener, 0, 1 },
		{ .name = "staller", staller, 0, 2 },
		{ .name = "ticker", ticker, 0, 3 },
	};

	channel_open(&channels[0]);
	channel_open(&channels[1]);
	run_threads(threads, ARRAY_SIZE(threads));
}
