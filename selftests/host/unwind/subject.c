// SPDX-License-Identifier: GPL-2.0
/* Runs through every shape of frame, between two SIGSTOPs. See trace.c. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

static volatile long sink;
static pid_t self;

/* Not through libc, so that the signal interrupts code of this file. */
static inline __attribute__((always_inline)) void send(long signal)
{
#ifdef __aarch64__
	register long number asm("x8") = SYS_kill;
	register long first asm("x0") = self;
	register long second asm("x1") = signal;

	asm volatile("svc #0"
		     : "+r"(first)
		     : "r"(number), "r"(second)
		     : "memory");
#else
	long number = SYS_kill;

	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(self), "S"(signal)
		     : "rcx", "r11", "memory");
#endif
}

static SEPARATE long leaf(const volatile void *pointer)
{
	return (long)pointer + sink;
}

static SEPARATE long saves_registers(long a, long b, long c, long d, long e)
{
	long f = leaf(&sink);

	if (a == 1)
		return leaf(&sink) + f;
	return a * leaf(NULL) + b * leaf(NULL) + c * d * leaf(NULL) + e * f;
}

static SEPARATE long medium_frame(void)
{
	char buffer[1000];

	return leaf(buffer) + saves_registers(1, 2, 3, 4, 5);
}

/* Too large for two-byte offsets, and for the memo. */
static SEPARATE long large_frame(void)
{
	char buffer[200000];

	return leaf(buffer) + medium_frame();
}

static SEPARATE long variable_frame(long size)
{
	return leaf(alloca(size)) + saves_registers(2, 3, 4, 5, 6);
}

static SEPARATE long calls_variable_frame(long size)
{
	return leaf(alloca(size)) + variable_frame(size);
}

/* On x86, gcc keeps the CFA in a register here, and then in memory (DRAP). */
static SEPARATE long realigned_frame(long size)
{
	char buffer[64] __attribute__((aligned(64)));

	return leaf(buffer) + leaf(alloca(size));
}

static SEPARATE int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* Goes through the PLT both unbound and bound, and is called back. */
static SEPARATE long calls_libc(void)
{
	int numbers[] = { 3, 1, 2 };

	qsort(numbers, 3, sizeof(*numbers), compare);
	qsort(numbers, 2, sizeof(*numbers), compare);
	return numbers[0];
}

static SEPARATE void interrupted_leaf(long signal)
{
	send(signal);
	sink++;
}

static SEPARATE void inner_handler(int signal)
{
	sink += medium_frame();
}

static SEPARATE void outer_handler(int signal)
{
	interrupted_leaf(SIGUSR2);
	sink++;
}

static SEPARATE __attribute__((noreturn)) void never_returns(void)
{
	send(SIGSTOP);
	_exit(0);
}

/* Its return address lies outside of it. */
static SEPARATE void ends_in_call(void)
{
	sink += leaf(NULL);
	never_returns();
}

int main(void)
{
	/* Above the frames that it interrupts, so the walk has to go back. */
	char other_stack[1 << 16];
	stack_t stack = { .ss_sp = other_stack,
			  .ss_size = sizeof(other_stack) };
	struct sigaction outer = { .sa_handler = outer_handler,
				   .sa_flags = SA_ONSTACK };

	self = getpid();
	if (sigaltstack(&stack, NULL) || sigaction(SIGUSR1, &outer, NULL) ||
	    signal(SIGUSR2, inner_handler) == SIG_ERR)
		return 1;
	send(SIGSTOP);
	sink += large_frame();
	sink += calls_variable_frame(100);
	sink += realigned_frame(100);
	sink += calls_libc();
	interrupted_leaf(SIGUSR1);
	ends_in_call();
}
