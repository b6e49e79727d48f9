// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "commands/check/workloads.h"
#include "util/clock.h"

/* Long beside a system call, which lies between our stamps and the module's. */
#define STEP_NS (10 * NS_PER_MS)
#define STEPS 200
/*
 * From waking the next until it sleeps, an actor is off the critical path, yet its
 * CPU clock runs. That takes 0.4 ms under emulation, so turns are longer than steps.
 */
#define TURN_NS (25 * NS_PER_MS)
#define LAPS 40
#define HOPS_NS (500 * NS_PER_MS)
#define TRIPS_PER_STAMP 100ULL

const char *const actor_names[MOST_ACTORS] = { "sf-first", "sf-second",
					       "sf-third" };

/* The process has one workload. Its actors write to @truth only in their turn. */
static struct {
	const struct script *script;
	struct truth *truth;
	pthread_barrier_t start;
	sem_t turns[MOST_ACTORS];
	int there[2], back[2]; /* each the end to read, and the end to write */
	__u64 start_ns;
} stage;

static int must(long result)
{
	if (result >= 0)
		return (int)result;
	stage.truth->error = errno;
	_exit(1);
}

static void move_to(int cpu)
{
	cpu_set_t *set = CPU_ALLOC(cpu + 1);
	size_t size = CPU_ALLOC_SIZE(cpu + 1);

	must(set ? 0 : -1);
	CPU_ZERO_S(size, set);
	CPU_SET_S(cpu, size, set);
	must(sched_setaffinity(0, size, set));
	CPU_FREE(set);
}

static void spin_until(__u64 deadline_ns)
{
	while (monotonic_ns() < deadline_ns)
		;
}

static void sleep_for(__u64 ns)
{
	struct timespec length = timespec_of(ns);

	must(nanosleep(&length, NULL));
}

static void act_rival(int actor)
{
	(void)actor;
	spin_until(stage.start_ns + STEPS * STEP_NS);
}

static void act_sleeper(int actor)
{
	(void)actor;
	for (; stage.truth->count < STEPS; stage.truth->count++) {
		__u64 start_ns = monotonic_ns();

		sleep_for(STEP_NS);
		stage.truth->ns += monotonic_ns() - start_ns;
	}
}

static void act_mover(int actor)
{
	(void)actor;
	for (int step = 1; step <= STEPS; step++) {
		int before = sched_getcpu();

		move_to(stage.script->cpus[step % 2]);
		stage.truth->count += sched_getcpu() != before;
		/* That ends its flow, which has room for only so many moves. */
		sleep_for(NS_PER_MS);
	}
}

static void act_in_ring(int actor)
{
	/* One that is preempted by its wakee may not sleep, and so leave the path. */
	must(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}));
	for (int lap = 0; lap < LAPS; lap++) {
		must(sem_wait(&stage.turns[actor]));
		spin_until(monotonic_ns() + TURN_NS);
		if (actor == MOST_ACTORS - 1) {
			stage.truth->count++;
			stage.truth->ns = monotonic_ns() - stage.start_ns;
		}
		sem_post(&stage.turns[(actor + 1) % MOST_ACTORS]);
	}
}

/* A message is the time of its send, which also suits an eventfd. */
static void act_with_messages(int actor)
{
	struct pollfd readable = { .fd = stage.there[0], .events = POLLIN };
	__u64 sent_ns;

	for (int step = 0; step < STEPS; step++) {
		if (!actor) {
			must(sem_wait(&stage.turns[0]));
			sent_ns = monotonic_ns();
			must(write(stage.there[1], &sent_ns, sizeof(sent_ns)));
			continue;
		}
		must(poll(&readable, 1, -1));
		sleep_for(STEP_NS);
		must(read(stage.there[0], &sent_ns, sizeof(sent_ns)));
		stage.truth->ns += monotonic_ns() - sent_ns;
		stage.truth->count++;
		sem_post(&stage.turns[0]);
	}
}

static void act_with_hops(int actor)
{
	__u64 start_ns = monotonic_ns();
	char byte = 0;

	if (actor) {
		while (must(read(stage.there[0], &byte, 1)))
			must(write(stage.back[1], &byte, 1));
		return;
	}
	while (stage.truth->ns < HOPS_NS) {
		for (size_t trip = 0; trip < TRIPS_PER_STAMP; trip++) {
			must(write(stage.there[1], &byte, 1));
			must(read(stage.back[0], &byte, 1));
		}
		stage.truth->count += 2 * TRIPS_PER_STAMP;
		stage.truth->ns = monotonic_ns() - start_ns;
	}
	close(stage.there[1]);
}

static const struct {
	void (*act)(int actor);
	int nr_actors;
	bool shares_cpu;
} plots[] = {
	[PLOT_RIVALS] = { act_rival, 2, true },
	[PLOT_SLEEPER] = { act_sleeper, 1, true },
	[PLOT_MOVER] = { act_mover, 1, false },
	[PLOT_RING] = { act_in_ring, 3, false },
	[PLOT_MESSAGES] = { act_with_messages, 2, false },
	[PLOT_HOPS] = { act_with_hops, 2, true },
};

static __u64 own_switches(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* @turn is its semaphore, and so tells which actor it is. */
static void *run_actor(void *turn)
{
	int actor = (int)((sem_t *)turn - stage.turns);
	typeof(&plots[0]) plot = &plots[stage.script->plot];
	typeof(&stage.truth->actors[0]) own = &stage.truth->actors[actor];

	if (!plot->shares_cpu)
		move_to(stage.script->cpus[actor % 2]);
	prctl(PR_SET_NAME, actor_names[actor]);
	pthread_barrier_wait(&stage.start);
	plot->act(actor);
	own->wall_ns = monotonic_ns() - stage.start_ns;
	own->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	own->switches = own_switches();
	return NULL;
}

static void connect_over_loopback(int type, int *ends)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	struct sockaddr *name = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	int server = must(socket(AF_INET, type, 0)), yes = 1;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	must(bind(server, name, size));
	must(getsockname(server, name, &size));
	if (type == SOCK_STREAM)
		must(listen(server, 1));
	ends[0] = server;
	ends[1] = must(socket(AF_INET, type, 0));
	must(connect(ends[1], name, size));
	if (type != SOCK_STREAM)
		return;
	must(setsockopt(ends[1], IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes)));
	ends[0] = must(accept(server, NULL, NULL));
	close(server);
}

static void open_channel(enum sf_channel_kind kind, int *ends)
{
	if (kind == SF_UNIX)
		must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	else if (kind == SF_TCP)
		connect_over_loopback(SOCK_STREAM, ends);
	else if (kind == SF_UDP)
		connect_over_loopback(SOCK_DGRAM, ends);
	else if (kind == SF_EVENTFD)
		ends[0] = ends[1] = must(eventfd(0, 0));
	else
		must(pipe(ends));
}

void perform(const struct script *script, struct truth *truth)
{
	int count = plots[script->plot].nr_actors;
	pthread_t threads[MOST_ACTORS];

	stage.script = script;
	stage.truth = truth;
	/* Under a real-time policy, one rival would never run. */
	must(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}));
	move_to(script->cpus[0]);
	open_channel(script->kind, stage.there);
	open_channel(SF_PIPE, stage.back);
	pthread_barrier_init(&stage.start, NULL, count + 1);
	for (int i = 0; i < count; i++) {
		sem_init(&stage.turns[i], 0, !i);
		errno = pthread_create(&threads[i], NULL, run_actor,
				       &stage.turns[i]);
		must(-errno);
	}
	stage.start_ns = monotonic_ns();
	pthread_barrier_wait(&stage.start);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	_exit(0);
}
