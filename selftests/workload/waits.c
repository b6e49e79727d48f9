// SPDX-License-Identifier: GPL-2.0
/* Waits with a known length and a known culprit. */
#include <fcntl.h>
#include <sys/resource.h>

#include "workload.h"

static struct channel channels[2];
static atomic_bool done;
static long total_ns;

static void spinner(struct thread *self)
{
	(void)self;
	while (!done)
		spin(100 * US);
}

static void bully(struct thread *self)
{
	long i;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		sleep_until(now() + args[1] * US);
		spin(args[1] * US);
	}
	done = true;
}

/* bully takes the CPU from victim, for a fixed time. */
void run_preempt(void)
{
	struct thread threads[] = {
		{ .name = "victim", spinner, 0, 1 },
		{ .name = "bully", bully, 0, 2 },
	};

	run_threads(threads, ARRAY_SIZE(threads));
}

static void first_holder(struct thread *self)
{
	long i;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		sleep_until(now() + 10 * MS);
		channel_send(&channels[0], 0);
		channel_send(&channels[1], 0);
		spin(args[1] * US);
	}
}

static void woken(struct thread *self)
{
	long i;

	for (i = 0; i < args[0]; i++) {
		channel_receive(&channels[self->index]);
		spin(self->index ? 0 : args[2] * US);
	}
}

/* victim waits behind first, and then behind last. */
void run_behind(void)
{
	struct thread threads[] = {
		{ .name = "last", woken, 0, 2 },
		{ .name = "victim", woken, 0, 1 },
		{ .name = "first", first_holder, 0, 3 },
	};

	channel_open(&channels[0]);
	channel_open(&channels[1]);
	run_threads(threads, ARRAY_SIZE(threads));
}

static atomic_bool blocking;
static struct thread *mover_thread;

static bool mover_is_on(int cpu)
{
	cpu_set_t set;

	pthread_getaffinity_np(mover_thread->id, sizeof(set), &set);
	return CPU_ISSET(cpu, &set);
}

static void blocker(struct thread *self)
{
	while (channel_receive(&channels[self->cpu])) {
		blocking = true;
		while (!mover_is_on(self->cpu))
			spin(10 * US);
		spin(args[1] * US);
		blocking = false;
	}
}

static void mover(struct thread *self)
{
	long i, start;

	mover_thread = self;
	for (i = 1; i <= args[0]; i++) {
		channel_send(&channels[i % 2], 1);
		while (!blocking)
			spin(10 * US);
		start = now();
		pin(i % 2);
		total_ns += now() - start;
	}
	channel_send(&channels[0], 0);
	channel_send(&channels[1], 0);
}

/* mover changes between CPUs 0 and 1, and finds a blocker on each. */
void run_migrate(void)
{
	struct thread threads[] = {
		{ .name = "blocker-0", blocker, 0, 2 },
		{ .name = "blocker-1", blocker, 1, 2 },
		{ .name = "mover", mover, 0, 1 },
	};

	channel_open(&channels[0]);
	channel_open(&channels[1]);
	pin(0);
	run_threads(threads, ARRAY_SIZE(threads));
	printf("{\"total_ns\": %ld}\n", total_ns);
}

static void starved(struct thread *self)
{
	channel_send(&channels[0], 0);
	spinner(self);
}

/* Where emulated CPUs take turns, this ends the turn. The task runs on. */
static void relax_cpu(void)
{
#ifdef __aarch64__
	asm volatile("yield");
#else
	asm volatile("pause");
#endif
}

static void tyrant(struct thread *self)
{
	(void)self;
	channel_receive(&channels[0]);
	/* Preempted in its write, starved could hold up RCU for ever. */
	sleep_until(now() + 20 * MS);
	puts("{}");
	fflush(stdout);
	/* With whole turns, a short test would starve the kernel for minutes. */
	while (!done) {
		spin(20 * US);
		relax_cpu();
	}
}

/* From its output on, until it is killed, tyrant keeps starved off the CPU. */
void run_starve(void)
{
	struct thread threads[] = {
		{ .name = "starved", starved, args[0], 1 },
		{ .name = "tyrant", tyrant, args[0], 2 },
	};

	channel_open(&channels[0]);
	run_threads(threads, ARRAY_SIZE(threads));
}

static void sleeper(struct thread *self)
{
	struct rusage before, after;
	long i;

	(void)self;
	getrusage(RUSAGE_THREAD, &before);
	for (i = 0; i < args[0]; i++)
		usleep(1000);
	done = true;
	getrusage(RUSAGE_THREAD, &after);
	set_name("finished");
	printf("{\"voluntary\": %ld, \"involuntary\": %ld}\n",
	       after.ru_nvcsw - before.ru_nvcsw,
	       after.ru_nivcsw - before.ru_nivcsw);
}

/* sleeper takes naps of 1 ms, perhaps beside a spinner. */
void run_sleeper(void)
{
	struct thread threads[] = {
		{ .name = "sleeper", sleeper, args[1] },
		{ .name = "spinner", spinner, args[1] },
	};

	run_threads(threads, args[2] ? 2 : 1);
}

/* A sleep brings the kernel's sums up to date, and starts a new slice. */
static void read_schedstat(int fd, long *run_ns, long *delay_ns)
{
	char text[100] = "";

	usleep(1000);
	if (pread(fd, text, sizeof(text) - 1, 0) < 0 ||
	    sscanf(text, "%ld %ld", run_ns, delay_ns) != 2)
		err(1, "schedstat");
}

static atomic_long kernel_run_ns, kernel_delay_ns;

static void timed_hog(struct thread *self)
{
	int fd = open("/proc/thread-self/schedstat", O_RDONLY);
	long run[2], delay[2];

	/* Twice, since the first read has much to set up. */
	read_schedstat(fd, &run[0], &delay[0]);
	read_schedstat(fd, &run[0], &delay[0]);
	set_name(self->index ? "hog-1" : "hog-0");
	spin(args[0] * MS);
	read_schedstat(fd, &run[1], &delay[1]);
	set_name("finished");
	kernel_run_ns += run[1] - run[0];
	kernel_delay_ns += delay[1] - delay[0];
}

/* Two hogs share CPU 0. Prints the kernel's own account of them. */
void run_hogs(void)
{
	struct thread threads[] = {
		{ .name = "starting", timed_hog, 0 },
		{ .name = "starting", timed_hog, 0 },
	};

	run_threads(threads, ARRAY_SIZE(threads));
	printf("{\"run_ns\": %ld, \"delay_ns\": %ld}\n", (long)kernel_run_ns,
	       (long)kernel_delay_ns);
}
