// SPDX-License-Identifier: GPL-2.0
/* Chains of wakeups with a known path. */
#include <sys/resource.h>

#include "workload.h"

#define NR_STAGES 4
#define NR_WORKERS 3
#define QUERIES_PER_REQUEST 3

/* Long enough for every thread to be waiting for its first message. */
#define SETTLE (50 * MS)

static struct channel channels[NR_STAGES];
static long total_ns;
static long sent_at[NR_WORKERS], wait_ns;

static void open_channels(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(channels); i++)
		channel_open(&channels[i]);
}

static void print_mean(long count)
{
	printf("{\"mean_ns\": %ld, \"mean_wait_ns\": %ld}\n", total_ns / count,
	       wait_ns / count);
}

/* Ticks that are already due would wake nobody, so those are skipped. */
static long next_tick(long tick, long period)
{
	do {
		tick += period;
	} while (tick < now() + period / 10);
	sleep_until(tick);
	return tick;
}

/*
 * When an item came. A busy host wakes an idle guest late, which is no delay of
 * the guest's scheduler; but with nothing else to run, there is none anyway.
 */
static long arrival(long tick, bool has_rivals)
{
	return has_rivals ? tick : now();
}

/* What can be done to the second stage, for a comparison to find. */
static struct {
	long nice;
	long extra_work_ns;
	int cpu;
} decode = { .cpu = ANY_CPU };

static void stage(struct thread *self)
{
	long i, tick = now() + SETTLE, due = tick;
	long work_ns = args[1] * US, period = args[2] * US;

	if (self->index == 1) {
		work_ns += decode.extra_work_ns;
		if (decode.nice && setpriority(PRIO_PROCESS, 0, decode.nice))
			err(1, "setpriority");
	}
	for (i = 0; i < args[0]; i++) {
		if (self->index) {
			due = channel_receive(&channels[self->index]);
		} else {
			/* An item must not catch up with a late one. */
			while (due - tick > period / 10)
				tick += period;
			tick = next_tick(tick, period);
			due = arrival(tick, args[3]);
		}
		spin(work_ns);
		if (self->index + 1 < NR_STAGES)
			channel_send(&channels[self->index + 1], due);
		else
			total_ns += now() - due;
	}
	/* Exiting now would get in the way of the last item. */
	sleep_until(now() + 2 * period);
}

static void use_cpu(struct thread *self)
{
	char name[16];

	snprintf(name, sizeof(name), "hog-%d", self->index);
	set_name(name);
	for (;;)
		pass_time();
}

/* timer > source > decode > filter > sink */
void run_pipeline(void)
{
	struct thread stages[NR_STAGES] = {
		{ .name = "source", stage, ANY_CPU },
		{ .name = "decode", stage, decode.cpu },
		{ .name = "filter", stage, ANY_CPU },
		{ .name = "sink", stage, ANY_CPU },
	};
	struct thread *hogs = calloc(args[3] + 1, sizeof(*hogs));
	int i;

	open_channels();
	for (i = 0; i < args[3]; i++) {
		hogs[i] =
			(struct thread){ "hog", use_cpu, ANY_CPU, .index = i };
		thread_start(&hogs[i]);
	}
	run_threads(stages, NR_STAGES);
	print_mean(args[0]);
}

void run_planted(void)
{
	decode.nice = args[4];
	decode.extra_work_ns = args[5] * US;
	run_pipeline();
}

/* Holds its CPU for most of the time, in stretches of under a period. */
static void burst(struct thread *self)
{
	(void)self;
	for (;;) {
		spin(args[2] * US * 7 / 10);
		sleep_until(now() + args[2] * US / 10);
	}
}

/* Of counted CPUs the first has precedence, so the rival takes the second. */
void run_pinned(void)
{
	static struct thread rival = { .name = "burst", burst, 1, 1 };

	if (args[4])
		decode.cpu = 1;
	thread_start(&rival);
	run_pipeline();
}

static void ring_member(struct thread *self)
{
	long i, start = 0;

	if (!self->index) {
		sleep_until(now() + SETTLE);
		start = now();
	}
	for (i = 0; i < args[0]; i++) {
		if (self->index)
			channel_receive(&channels[self->index]);
		spin(args[1] * US);
		channel_send(&channels[(self->index + 1) % 3], 0);
		if (!self->index)
			channel_receive(&channels[0]);
	}
	if (!self->index)
		total_ns = now() - start;
}

/* A token goes round three threads. At one priority, none preempts another. */
void run_ring(void)
{
	struct thread members[] = {
		{ .name = "north", ring_member, 0, 1 },
		{ .name = "east", ring_member, 0, 1 },
		{ .name = "south", ring_member, 0, 1 },
	};

	open_channels();
	run_threads(members, ARRAY_SIZE(members));
	print_mean(args[0]);
}

static void boss(struct thread *self)
{
	long i, due = now() + SETTLE;
	int worker;

	for (i = 0; i < args[0]; i++) {
		due = next_tick(due, 2 * (NR_WORKERS + 1) * args[1] * US);
		due = arrival(due, false);
		spin(args[1] * US);
		for (worker = 0; worker < self->index; worker++) {
			sent_at[worker] = now();
			channel_send(&channels[worker], due);
		}
	}
}

static void worker(struct thread *self)
{
	long i, due;

	for (i = 0; i < args[0]; i++) {
		due = channel_receive(&channels[self->index]);
		wait_ns += now() - sent_at[self->index];
		spin(args[1] * US);
		total_ns += now() - due;
	}
}

/* timer > boss > worker-*, with three branches that queue behind each other. */
void run_fanout(void)
{
	struct thread threads[NR_WORKERS + 1] = {
		{ .name = "worker-0", worker, 0, 1 },
		{ .name = "worker-1", worker, 0, 1 },
		{ .name = "worker-2", worker, 0, 1 },
		{ .name = "boss", boss, 0, 1 },
	};

	open_channels();
	run_threads(threads, ARRAY_SIZE(threads));
	print_mean(args[0] * NR_WORKERS);
}

enum {
	TO_SERVER,
	TO_CLIENT,
	TO_DB,
	FROM_DB
};

static void client(struct thread *self)
{
	long i, start;

	(void)self;
	sleep_until(now() + SETTLE);
	start = now();
	for (i = 0; i < args[0]; i++) {
		channel_send(&channels[TO_SERVER], 0);
		channel_receive(&channels[TO_CLIENT]);
	}
	total_ns = now() - start;
}

static void server(struct thread *self)
{
	long i, query;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		channel_receive(&channels[TO_SERVER]);
		for (query = 0; query < QUERIES_PER_REQUEST; query++) {
			channel_send(&channels[TO_DB], 0);
			channel_receive(&channels[FROM_DB]);
		}
		channel_send(&channels[TO_CLIENT], 0);
	}
}

static void db(struct thread *self)
{
	long i;

	(void)self;
	for (i = 0; i < args[0] * QUERIES_PER_REQUEST; i++) {
		channel_receive(&channels[TO_DB]);
		spin(200 * US);
		channel_send(&channels[FROM_DB], 0);
	}
}

/* The server's inner loop with db hides the request, but for --from client. */
void run_queries(void)
{
	struct thread threads[] = {
		{ .name = "client", client, 0, 1 },
		{ .name = "server", server, 0, 1 },
		{ .name = "db", db, 0, 1 },
	};

	open_channels();
	run_threads(threads, ARRAY_SIZE(threads));
	print_mean(args[0]);
}

static struct channel jobs, lines;

static void *dispatch(void *unused)
{
	for (long i = 0; i < args[0]; i++) {
		sleep_until(now() + MS);
		channel_send(&jobs, 1);
	}
	return unused;
}

static void *handle(void *unused)
{
	while (channel_receive(&jobs)) {
		spin(100 * US);
		channel_send(&lines, 1);
	}
	return unused;
}

static void *log_it(void *unused)
{
	while (channel_receive(&lines))
		spin(20 * US);
	return unused;
}

/* A dispatcher, its workers and a logger, none of which has a name of its own. */
void run_unnamed(void)
{
	void *(*const bodies[])(void *) = { log_it, handle, handle, handle,
					    dispatch };
	pthread_t last;

	channel_open(&jobs);
	channel_open(&lines);
	for (int i = 0; i < ARRAY_SIZE(bodies); i++)
		if (pthread_create(&last, NULL, bodies[i], NULL))
			errx(1, "cannot start a thread");
	pthread_join(last, NULL);
	sleep_until(now() + MS);
}
