// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "commands/record/aside.h"
#include "commands/record/relay.h"
#include "commands/record/watch.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"

#define NR_PIPES 2
#define PIPE_SIZE (16 << 20)
#define PERIOD_NS (250 * NS_PER_MS)
#define HURRIED_PERIOD_NS (5 * NS_PER_MS)
#define HURRY_FROM (256 << 10) /* bytes in one period */

struct relay {
	int pipes[NR_PIPES][2];
	int lifeline; /* the keeper waits for it to close */
	relay_look_fn *look;
	void *context;
	pthread_t thread;
	bool has_thread;

	/* For the rest, and for reading a pipe. Never held over a write. */
	pthread_mutex_t lock;
	pthread_cond_t change;
	struct buffer taken[NR_PIPES]; /* and shown, but not passed on */
	size_t backlog; /* bytes in those, and in the thread's hands */
	bool is_finished;
};

/*
 * The workload, or a daemon that it starts, can outlive us. Without a reader,
 * its next write would kill it.
 */
static void __attribute__((noreturn))
keep_pipes(const struct relay *relay, int lifeline)
{
	struct pollfd fds[NR_PIPES];
	char block[65536];

	setsid();
	dup2(lifeline, 0);
	for (int i = 0; i < NR_PIPES; i++)
		fds[i] = (struct pollfd){ .fd = dup2(relay->pipes[i][0], 1 + i),
					  .events = POLLIN };
	closefrom(1 + NR_PIPES);
	while (read(0, block, 1) > 0)
		continue;
	while ((fds[0].fd >= 0 || fds[1].fd >= 0) &&
	       poll(fds, NR_PIPES, -1) > 0)
		for (int i = 0; i < NR_PIPES; i++)
			if (fds[i].revents &&
			    read(fds[i].fd, block, sizeof(block)) <= 0)
				fds[i].fd = -1;
	_exit(0);
}

static int start_keeper(struct relay *relay)
{
	int lifeline[2];
	pid_t pid;

	if (pipe2(lifeline, O_CLOEXEC))
		return -1;
	relay->lifeline = lifeline[1];
	pid = fork();
	if (!pid)
		keep_pipes(relay, lifeline[0]);
	close(lifeline[0]);
	return pid < 0 ? -1 : 0;
}

static int open_pipe(int ends[2])
{
	int size = PIPE_SIZE;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	/* Without CAP_SYS_RESOURCE, the most is usually 1 MiB. */
	while (size > PIPE_BUF && fcntl(ends[0], F_SETPIPE_SZ, size) < 0)
		size /= 2;
	return fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

struct relay *relay_open(relay_look_fn *look, void *context, int outputs[2])
{
	struct relay *relay = must_have(malloc(sizeof(*relay)));

	*relay = (struct relay){
		.pipes = { { -1, -1 }, { -1, -1 } },
		.lifeline = -1,
		.look = look,
		.context = context,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.change = PTHREAD_COND_INITIALIZER,
	};
	if (open_pipe(relay->pipes[0]) || open_pipe(relay->pipes[1]) ||
	    start_keeper(relay)) {
		set_error(
			"cannot take the command's output: %m; check the limits on files and processes");
		relay_close(relay);
		return NULL;
	}
	for (int i = 0; i < NR_PIPES; i++)
		outputs[i] = relay->pipes[i][1];
	return relay;
}

/* Takes only what is there now, since a writer may be faster than we are. */
static void take_all(struct relay *relay)
{
	/* Stdout comes last, so that its match wins. */
	for (int i = NR_PIPES; i--;) {
		struct buffer *taken = &relay->taken[i];
		int size = 0;
		ssize_t got;
		char *text;

		ioctl(relay->pipes[i][0], FIONREAD, &size);
		if (size <= 0)
			continue;
		text = buffer_extend(taken, size);
		got = read(relay->pipes[i][0], text, size);
		got = got < 0 ? 0 : got;
		taken->size -= size - got;
		relay->backlog += got;
		relay->look(relay->context, i, text, got);
	}
}

/* In small pieces, so that slow can be told from stalled. */
static void pass_on(struct relay *relay, int stream)
{
	struct buffer text = relay->taken[stream];

	relay->taken[stream] = (struct buffer){};
	for (size_t at = 0, size; at < text.size; at += size) {
		size = text.size - at < PIPE_BUF ? text.size - at : PIPE_BUF;
		pthread_mutex_unlock(&relay->lock);
		/* A reader that has gone does not spoil the figure. */
		write_all(STDOUT_FILENO + stream, text.data + at, size);
		pthread_mutex_lock(&relay->lock);
		relay->backlog -= size;
	}
	buffer_free(&text);
}

static int wait_for_change(struct relay *relay, __u64 ns)
{
	struct timespec end = timespec_of(monotonic_ns() + ns);

	return pthread_cond_clockwait(&relay->change, &relay->lock,
				      CLOCK_MONOTONIC, &end);
}

static void *run(void *argument)
{
	struct aside *aside = aside_open(NULL, 0);
	struct relay *relay = argument;
	size_t moved = 0;

	pthread_mutex_lock(&relay->lock);
	while (!relay->is_finished || relay->backlog) {
		if (!relay->is_finished)
			wait_for_change(relay, moved < HURRY_FROM ?
						       PERIOD_NS :
						       HURRIED_PERIOD_NS);
		if (!relay->is_finished) {
			aside_begin(aside);
			take_all(relay);
		}
		moved = moved / 2 + relay->backlog;
		for (int i = NR_PIPES; i--;)
			pass_on(relay, i);
		aside_end(aside);
	}
	pthread_cond_broadcast(&relay->change);
	pthread_mutex_unlock(&relay->lock);
	aside_close(aside);
	return NULL;
}

int relay_start(struct relay *relay)
{
	int error = pthread_create(&relay->thread, NULL, run, relay);

	relay->has_thread = !error;
	if (error)
		return fail(
			"cannot start a thread: %s; check the limit on processes",
			strerror(error));
	return 0;
}

void relay_finish(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	if (relay->has_thread && !relay->is_finished)
		take_all(relay);
	relay->is_finished = true;
	pthread_cond_broadcast(&relay->change);
	pthread_mutex_unlock(&relay->lock);
}

/* Returns the bytes that are left after up to @ns. */
static size_t wait_for_reader(struct relay *relay, __u64 ns)
{
	size_t backlog;

	pthread_mutex_lock(&relay->lock);
	if (relay->backlog)
		wait_for_change(relay, ns);
	backlog = relay->backlog;
	pthread_mutex_unlock(&relay->lock);
	return backlog;
}

size_t relay_drain(struct relay *relay, __u64 patient_until_ns)
{
	size_t left = wait_for_reader(relay, 0);
	__u64 moved_ns = monotonic_ns();

	while (left && !stop_is_pending() &&
	       (monotonic_ns() < patient_until_ns ||
		monotonic_ns() - moved_ns < NS_PER_S)) {
		size_t earlier_left = left;

		left = wait_for_reader(relay, NS_PER_S / 10);
		if (left < earlier_left)
			moved_ns = monotonic_ns();
	}
	return left;
}

void relay_close(struct relay *relay)
{
	size_t backlog;

	if (!relay)
		return;
	relay_finish(relay);
	backlog = wait_for_reader(relay, 0);
	if (backlog) {
		if (stderr_has_room())
			message("dropped the last %s of the command's output, which nobody read",
				format_size(backlog).text);
		/* The thread is stuck in a write, and ends with us. */
		return;
	}
	if (relay->has_thread)
		pthread_join(relay->thread, NULL);
	for (int i = 0; i < NR_PIPES; i++) {
		close(relay->pipes[i][0]);
		close(relay->pipes[i][1]);
	}
	close(relay->lifeline);
	free(relay);
}
