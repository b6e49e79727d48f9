// SPDX-License-Identifier: GPL-2.0
/* Loads in which one rule of the scheduler decides. */
#include <semaphore.h>
#include <sys/resource.h>
#include <time.h>

#include "workload.h"

static atomic_bool done;
static sem_t calls[2];
static atomic_bool is_busy[2];
static long called_at, waited_ns[2];

static void play(struct thread *threads, int count)
{
	sem_init(&calls[0], 0, 0);
	sem_init(&calls[1], 0, 0);
	run_threads(threads, count);
}

static void call(int which)
{
	called_at = now();
	is_busy[which] = true;
	sem_post(&calls[which]);
}

static void answer(int which, int nice, long work_ns)
{
	setpriority(PRIO_PROCESS, 0, nice);
	while (!sem_wait(&calls[which]) && !done) {
		waited_ns[which] += now() - called_at;
		spin(work_ns);
		is_busy[which] = false;
	}
}

static void wakee(struct thread *self)
{
	(void)self;
	answer(0, args[1], args[2] * US);
	printf("{\"mean_ns\": %ld}\n", waited_ns[0] / args[0]);
}

static void rival(struct thread *self)
{
	(void)self;
	answer(1, -20, 0);
}

static void holder(struct thread *self)
{
	long i;

	(void)self;
	sleep_until(now() + 20 * MS);
	for (i = 0; i < args[0]; i++) {
		while (is_busy[0])
			pass_time();
		spin(args[3] * US);
		if (args[4] && !is_busy[1])
			call(1);
		call(0);
	}
	done = true;
	call(0);
	call(1);
}

/*
 * holder wakes wakee on its own CPU, a set time after wakee has finished. Just before,
 * it can wake the much heavier rival.
 */
void run_contest(void)
{
	struct thread threads[] = {
		{ .name = "wakee", wakee, 0 },
		{ .name = "rival", rival, 0 },
		{ .name = "holder", holder, 0 },
	};

	play(threads, ARRAY_SIZE(threads));
}

static void hungry(struct thread *self)
{
	(void)self;
	sem_wait(&calls[0]);
	printf("{\"waited_ns\": %ld}\n", now() - called_at);
}

static void glutton(struct thread *self)
{
	(void)self;
	sleep_until(now() + 20 * MS);
	call(0);
	spin(args[0] * MS);
	done = true;
}

static void ticker(struct thread *self)
{
	(void)self;
	while (!done) {
		usleep(args[1]);
		spin(args[2] * US);
	}
}

/* hungry waits once behind glutton, which ticker keeps interrupting. */
void run_hunger(void)
{
	struct thread threads[] = {
		{ .name = "hungry", hungry, 0, 1 },
		{ .name = "glutton", glutton, 0, 2 },
		{ .name = "ticker", ticker, 0, 3 },
	};

	play(threads, ARRAY_SIZE(threads));
}

static void dozer(struct thread *self)
{
	long i;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		if (i == args[0] / 2)
			call(0);
		usleep(1000);
	}
	call(0);
}

static void lurker(struct thread *self)
{
	(void)self;
	sem_wait(&calls[0]);
	usleep(500);
	spin(args[1] * US);
	sem_wait(&calls[0]);
}

/* A timer wakes dozer again and again. Just once, lurker has the CPU by then. */
void run_ambush(void)
{
	struct thread threads[] = {
		{ .name = "dozer", dozer, 0, 1 },
		{ .name = "lurker", lurker, 0, 2 },
	};

	play(threads, ARRAY_SIZE(threads));
}

static void plodder(struct thread *self)
{
	(void)self;
	usleep(20000);
	while (!done)
		pass_time();
	usleep(1000);
}

static void nudger(struct thread *self)
{
	(void)self;
	while (!done)
		usleep(2000);
}

static void shover(struct thread *self)
{
	(void)self;
	usleep(30000);
	spin(args[0] * US);
	usleep(1000);
	done = true;
	usleep(5000);
}

/* plodder is preempted several times in one run, and longest by shover. */
void run_jostle(void)
{
	struct thread threads[] = {
		{ .name = "plodder", plodder, 0, 1 },
		{ .name = "nudger", nudger, 0, 2 },
		{ .name = "shover", shover, 0, 2 },
	};

	play(threads, ARRAY_SIZE(threads));
}

/* Sleeps until a time on the wall clock. */
void run_alarm(void)
{
	struct timespec when = { time(NULL) + args[0], 0 };

	set_name("alarm");
	clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &when, NULL);
	usleep(1000);
}
