// SPDX-License-Identifier: GPL-2.0
/* Workloads whose performance counters are known. */
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "workload.h"

#define LOOP_SLICES 20

/* On PREEMPT_RT a pipe would wake faulter into a lock that its waker holds. */
static sem_t moved;
static atomic_int ready_to_move; /* faulter's thread id, until it is taken */

static __attribute__((noinline)) void touch_pages(volatile char *pages,
						  long count)
{
	long size = getpagesize(), i;

	for (i = 0; i < count; i++)
		pages[i * size] = 1;
}

static __attribute__((noinline)) void after_moving(char *pages)
{
	touch_pages(pages, args[1]);
	asm volatile("");
}

static __attribute__((noinline)) void after_sleeping(char *pages)
{
	touch_pages(pages, 3 * args[1]);
	asm volatile("");
}

static void faulter(struct thread *self)
{
	long size = args[1] * getpagesize(), i;
	char *pages = mmap(NULL, 4 * args[0] * size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)self;
	if (pages == MAP_FAILED)
		err(1, "mmap");
	madvise(pages, 4 * args[0] * size, MADV_NOHUGEPAGE);
	/* The faults of the code's first use come before the first move. */
	touch_pages(pages, 0);
	sem_post(&moved);
	sem_wait(&moved);
	usleep(20000);
	for (i = 0; i < args[0]; i++, pages += 4 * size) {
		ready_to_move = gettid();
		sem_wait(&moved);
		after_moving(pages);
		usleep(20000);
		after_sleeping(pages + size);
	}
}

/* The kernel names a thread's system call only once it has left its CPU. */
static bool sleeps_on_futex(int id)
{
	char path[64], text[16] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", id);
	file = fopen(path, "r");
	if (!file || !fgets(text, sizeof(text), file))
		err(1, "%s", path);
	fclose(file);
	return *text != 'r' && strtol(text, NULL, 10) == SYS_futex;
}

/*
 * After each move faulter takes PAGES faults, and after each sleep thrice that.
 * It is moved in its sleep: a thread that moves itself may block on arrival,
 * which would end the slice before the faults.
 */
void run_faults(void)
{
	struct thread thread = { .name = "faulter", faulter, 0, 1 };
	cpu_set_t set;
	int i, id;

	sem_init(&moved, 0, 0);
	thread_start(&thread);
	for (i = 0; i < args[0]; i++) {
		while (!(id = atomic_exchange(&ready_to_move, 0)))
			usleep(5000);
		while (!sleeps_on_futex(id))
			usleep(5000);
		CPU_ZERO(&set);
		CPU_SET(!(i % 2), &set);
		if (sched_setaffinity(id, sizeof(set), &set))
			err(1, "cannot move faulter");
		sem_post(&moved);
	}
	thread_join(&thread);
}

/* A turn is two instructions. */
static void loop(long turns)
{
#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	asm volatile("1: sub $1, %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

static void looper(struct thread *self)
{
	int i;

	for (i = 0; i < LOOP_SLICES; i++) {
		loop((self->index ? 3 : 1) * args[0] / LOOP_SLICES);
		usleep(1000);
	}
}

/* On one CPU, "once" makes TURNS turns and "thrice" three times as many. */
void run_loops(void)
{
	struct thread threads[] = {
		{ .name = "once", looper, 0, 0 },
		{ .name = "thrice", looper, 0, 0 },
	};

	run_threads(threads, ARRAY_SIZE(threads));
}
