// SPDX-License-Identifier: GPL-2.0
/* Scenarios that stay on the CPU. */
#include <math.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "chains.h"

static FRAME void three_parts(long part)
{
	count_to(3 * part);
}

static FRAME void one_part(long part)
{
	count_to(part);
}

static long cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

void split(void)
{
	long start = cpu_time();

	/*
	 * Parts of changing length cannot fall in step with the samples. They
	 * are long, since QEMU's PMU interrupts only at a timer tick.
	 */
	while (cpu_time() - start < 600 * MS) {
		long part = 8000000 + random() % 4000000;

		three_parts(part);
		one_part(part);
	}
	printf("%s %ld\n", __func__, cpu_time() - start);
}

void in_pow(void)
{
	volatile double value = 1.5;

	for (int i = 0; i < 100000 * STRETCH; i++)
		value = pow(value, 0.7) + 1;
}

/* The coarse clock never leaves the vDSO, whatever the clock source is. */
void in_vdso(void)
{
	struct timespec time;

	for (int i = 0; i < 300000 * STRETCH; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
}

void page_faults(void)
{
	action_t *allocate = plugin_function("plugin_allocate");

	allocate();
}

static volatile sig_atomic_t was_handled;

static FRAME void on_timer(int number __attribute__((unused)))
{
	count_to(5000000 * STRETCH);
	was_handled = true;
}

static FRAME void interrupted_leaf(void)
{
	while (!was_handled)
		;
}

void on_altstack(void)
{
	static char memory[1 << 17];
	stack_t stack = { .ss_sp = memory, .ss_size = sizeof(memory) };
	struct sigaction action = { .sa_flags = SA_ONSTACK };
	struct itimerval once = { .it_value.tv_usec = 10000 };

	action.sa_handler = on_timer;
	if (sigaltstack(&stack, NULL) || sigaction(SIGVTALRM, &action, NULL) ||
	    setitimer(ITIMER_VIRTUAL, &once, NULL))
		err(1, "cannot set up the signal");
	interrupted_leaf();
}

void execs(void)
{
	for (int i = 0; i < 20 * STRETCH; i++) {
		if (!fork()) {
			execl("/proc/self/exe", "chains", NULL);
			err(1, "exec");
		}
		wait(NULL);
	}
}

void forever(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
	count_to(-1UL >> 1);
}
