// SPDX-License-Identifier: GPL-2.0
/* More tasks and names than the module has room for by default. */
#include <limits.h>

#include "workload.h"

static pthread_barrier_t all_there;

static void *stand_by(void *unused)
{
	pthread_barrier_wait(&all_there);
	for (;;)
		pause();
	return unused;
}

/* Says so once all its threads are there, and ends with its input. */
void run_crowd(void)
{
	pthread_attr_t small;
	pthread_t thread;
	long i;

	set_name("crowd");
	pthread_barrier_init(&all_there, NULL, args[0] + 1);
	pthread_attr_init(&small);
	pthread_attr_setguardsize(&small, 0);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	for (i = 0; i < args[0]; i++)
		if (pthread_create(&thread, &small, stand_by, NULL))
			errx(1, "only %ld threads could be made", i);
	pthread_barrier_wait(&all_there);
	printf("{\"threads\": %ld}\n", args[0]);
	fflush(stdout);
	getchar();
}

static struct channel there, back;

static void namesake(struct thread *self)
{
	char name[32];
	long i;

	for (i = 0; i < args[0]; i++) {
		if (self->index) {
			channel_send(&back, channel_receive(&there));
			continue;
		}
		snprintf(name, sizeof(name), "n%ldx", i);
		set_name(name);
		channel_send(&there, i);
		channel_receive(&back);
	}
}

/* One thread takes name after name, and wakes another under each. */
void run_names(void)
{
	struct thread threads[] = {
		{ .name = "namer", namesake, 0, 1 },
		{ .name = "echo", namesake, 0, 1 },
	};

	channel_open(&there);
	channel_open(&back);
	run_threads(threads, ARRAY_SIZE(threads));
}
