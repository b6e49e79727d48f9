// SPDX-License-Identifier: GPL-2.0
/* Two tasks that wake each other as fast as they can. */
#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "workload.h"

#define WARM_UP 200

static void pass(int in, int out, long times, bool first)
{
	char byte = 0;

	while (times--)
		if ((first && write(out, &byte, 1) != 1) ||
		    read(in, &byte, 1) != 1 ||
		    (!first && write(out, &byte, 1) != 1))
			err(1, "ping-pong");
}

static void play(int ping_in, int ping_out, int pong_in, int pong_out)
{
	pid_t pong = fork();
	long start;

	if (pong < 0)
		err(1, "fork");
	set_name(pong ? "ping" : "pong");
	if (!pong) {
		pass(pong_in, pong_out, WARM_UP + args[0], false);
		_exit(0);
	}
	pass(ping_in, ping_out, WARM_UP, true);
	start = now();
	pass(ping_in, ping_out, args[0], true);
	printf("{\"hops\": %ld, \"ns\": %ld}\n", 2 * args[0], now() - start);
	wait(NULL);
}

void run_pipes(void)
{
	struct channel there, back;

	channel_open(&there);
	channel_open(&back);
	play(back.fd[0], there.fd[1], there.fd[0], back.fd[1]);
}

static __attribute__((noinline)) void descend(long frames)
{
	if (frames > 1)
		descend(frames - 1);
	else
		run_pipes();
	asm volatile(""); /* no tail call */
}

/* The same, under some more frames. */
void run_deep(void)
{
	descend(args[1]);
}

void run_tcp(void)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	int ping = socket(AF_INET, SOCK_STREAM, 0), pong, on = 1;
	socklen_t size = sizeof(address);

	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) ||
	    connect(ping, (void *)&address, size))
		err(1, "loopback");
	pong = accept(listener, NULL, NULL);
	setsockopt(ping, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	setsockopt(pong, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	play(ping, ping, pong, pong);
}

static atomic_int turn;

static void futex_player(struct thread *self)
{
	int other = !self->index;
	long i;

	for (i = 0; i < args[0]; i++) {
		while (turn == other)
			syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, other,
				NULL);
		turn = other;
		syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
	}
	/* Its last sleep, which nobody ends, is not the player's. */
	set_name("finished");
}

/* On two CPUs, where a wakeup often overtakes the switch-out. */
void run_futex(void)
{
	struct thread threads[] = {
		{ .name = "ping", futex_player, 0 },
		{ .name = "pong", futex_player, 1 },
	};

	run_threads(threads, ARRAY_SIZE(threads));
}

/* A no-op by which the emulator's plugin knows when to count; x86 only. */
void run_mark(void)
{
#ifdef __x86_64__
	asm volatile(".byte 0x0f, 0x1f, 0x80; .ascii \"flow\"");
#endif
}
