// SPDX-License-Identifier: GPL-2.0
/* Clocks, pipes and threads. Any failure ends the program. */
#include <errno.h>
#include <sys/prctl.h>
#include <time.h>

#include "workload.h"

#define SECOND (1000 * MS)

long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* Reading the clock is very slow under emulation, so it is done sparingly. */
void spin(long ns)
{
	long end = now() + ns;
	int i;

	while (now() < end)
		for (i = 0; i < 15; i++)
			pass_time();
}

void sleep_until(long when)
{
	struct timespec time = { when / SECOND, when % SECOND };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL))
		;
}

void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to CPU %d", cpu);
}

void set_name(const char *name)
{
	prctl(PR_SET_NAME, name);
}

void channel_open(struct channel *channel)
{
	if (pipe(channel->fd))
		err(1, "pipe");
}

void channel_send(struct channel *channel, long value)
{
	if (write(channel->fd[1], &value, sizeof(value)) != sizeof(value))
		err(1, "write");
}

long channel_receive(struct channel *channel)
{
	long value;

	if (read(channel->fd[0], &value, sizeof(value)) != sizeof(value))
		err(1, "read");
	return value;
}

static void *thread_main(void *data)
{
	struct thread *self = data;
	struct sched_param param = { self->priority };

	if (self->cpu != ANY_CPU)
		pin(self->cpu);
	if (self->priority && sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "SCHED_FIFO");
	prctl(PR_SET_TIMERSLACK, 1);

	/* Under its name, a thread does nothing but its part. */
	usleep(20000);
	set_name(self->name);
	self->body(self);
	return NULL;
}

void thread_start(struct thread *thread)
{
	errno = pthread_create(&thread->id, NULL, thread_main, thread);
	if (errno)
		err(1, "pthread_create");
}

void thread_join(struct thread *thread)
{
	pthread_join(thread->id, NULL);
}

void run_threads(struct thread *threads, int count)
{
	int i;

	for (i = 0; i < count; i++) {
		threads[i].index = i;
		thread_start(&threads[i]);
	}
	for (i = 0; i < count; i++)
		thread_join(&threads[i]);
}
