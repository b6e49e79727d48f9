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
	char name[32], *digit;
	long i;

	for (i = 0; i < args[0]; i++) {
		if (self->index) {
			channel_send(&back, channel_receive(&there));
			continue;
		}
		/* Digits would be folded into one role. */
		snprintf(name, sizeof(name), "n%ldx", i);
		for (digit = name; *digit; digit++)
			if (*digit <= '9')
				*digit += 'g' - '0';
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

#define NR_NODES 10
#define MESH_HOPS 5

static struct channel inboxes[NR_NODES];

/* A message is the rest of its route: a digit in base 16 for each node, plus 1. */
static void forward(long route)
{
	channel_send(&inboxes[route % 16 - 1], route / 16);
}

static void node(struct thread *self)
{
	long route;

	while ((route = channel_receive(&inboxes[self->index])) >= 0)
		if (route)
			forward(route);
}

static void router(struct thread *self)
{
	long i, hop, route, used, next;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		for (hop = 0, route = 0, used = 0; hop < MESH_HOPS; hop++) {
			do {
				next = random() % NR_NODES;
			} while (used & 1 << next);
			used |= 1 << next;
			route = route * 16 + next + 1;
		}
		usleep(1000);
		forward(route);
	}
	usleep(100000);
	for (i = 0; i < NR_NODES; i++)
		channel_send(&inboxes[i], -1);
}

/* Each request visits five of ten threads, chosen at random. */
void run_mesh(void)
{
	static const char *const trees[NR_NODES] = { "ash",  "birch", "elm",
						     "fir",  "larch", "oak",
						     "pine", "rowan", "willow",
						     "yew" };
	struct thread threads[NR_NODES + 1] = {
		[NR_NODES] = { .name = "router", router, 0 },
	};
	int i;

	for (i = 0; i < NR_NODES; i++) {
		threads[i] = (struct thread){ .name = trees[i], node, 0 };
		channel_open(&inboxes[i]);
	}
	run_threads(threads, ARRAY_SIZE(threads));
}
