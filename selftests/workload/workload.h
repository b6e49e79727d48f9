/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Workloads that have a known answer. Each takes numbers as arguments, and
 * prints what its own clock saw as one JSON object.
 */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define US 1000L
#define MS 1000000L
#define ANY_CPU (-1)

#define ARRAY_SIZE(array) ((int)(sizeof(array) / sizeof(*(array))))

struct thread {
	const char *name;
	void (*body)(struct thread *self);
	int cpu;
	int priority; /* SCHED_FIFO; 0 for the fair class */
	int index;
	pthread_t id;
};

/* A pipe that carries one time stamp at a time. */
struct channel {
	int fd[2];
};

/* The numbers on the command line. */
extern long args[];

/*
 * Uses 64 instructions' worth of a counted guest's time. QEMU counts a nop but
 * emits no code for it, so this costs the host far less than a tight loop.
 */
static inline void pass_time(void)
{
	asm volatile(".rept 64; nop; .endr");
}

long now(void);
void spin(long ns);
void sleep_until(long when);
void pin(int cpu);
void set_name(const char *name);

void channel_open(struct channel *channel);
void channel_send(struct channel *channel, long value);
long channel_receive(struct channel *channel);

void thread_start(struct thread *thread);
void thread_join(struct thread *thread);
void run_threads(struct thread *threads, int count);

void run_pipeline(void);
void run_planted(void);
void run_pinned(void);
void run_ring(void);
void run_fanout(void);
void run_queries(void);
void run_unnamed(void);

void run_preempt(void);
void run_behind(void);
void run_migrate(void);
void run_starve(void);
void run_sleeper(void);
void run_hogs(void);

void run_spinners(void);
void run_tour(void);
void run_rehouse(void);
void run_balance(void);
void run_execs(void);
void run_stall(void);

void run_contest(void);
void run_hunger(void);
void run_ambush(void);
void run_jostle(void);
void run_alarm(void);

void run_faults(void);
void run_loops(void);

void run_pipes(void);
void run_deep(void);
void run_tcp(void);
void run_futex(void);
void run_mark(void);

void run_churn(void);
void run_yield(void);
void run_signals(void);
void run_rename(void);
void run_jobs(void);
void run_christen(void);
void run_exec(void);
void run_uring(void);

void run_queues(void);
void run_serve(void);

void run_team(void);
void run_timed_team(void);
void run_relay(void);
void run_neighbour(void);

void run_crowd(void);
void run_names(void);
void run_mesh(void);

#endif /* WORKLOAD_H */
