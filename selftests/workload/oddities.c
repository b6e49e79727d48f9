// SPDX-License-Identifier: GPL-2.0
/* What a task can do that a naive reading of the tracepoints gets wrong. */
#include <linux/io_uring.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "workload.h"

static struct channel channels[2];
static atomic_bool done;

static void ignore(int signal)
{
	(void)signal;
}

static void churner(struct thread *self)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	unsigned int seed = self->index;

	for (;;) {
		switch (self->index % 4) {
		case 0:
			channel_send(&channels[0], 0);
			channel_receive(&channels[1]);
			break;
		case 1:
			channel_send(&channels[1],
				     channel_receive(&channels[0]));
			break;
		case 2:
			pin(rand_r(&seed) % cpus);
			usleep(rand_r(&seed) % 500);
			break;
		default:
			spin(rand_r(&seed) % 500 * US);
			sched_yield();
			usleep(rand_r(&seed) % 2000);
		}
	}
}

/* Wakes, moves, yields and sleeps, until it is killed. */
void run_churn(void)
{
	struct thread threads[8];
	int i;

	channel_open(&channels[0]);
	channel_open(&channels[1]);
	for (i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] =
			(struct thread){ .name = "churn", churner, ANY_CPU };
	run_threads(threads, ARRAY_SIZE(threads));
}

static pthread_barrier_t together;

static void yielder(struct thread *self)
{
	long i;

	(void)self;
	pthread_barrier_wait(&together);
	for (i = 0; i < args[0]; i++)
		sched_yield();
}

/* At one real-time priority, every yield hands the CPU to the other. */
void run_yield(void)
{
	struct thread threads[] = {
		{ .name = "yielder-0", yielder, 0, 1 },
		{ .name = "yielder-1", yielder, 0, 1 },
	};

	pthread_barrier_init(&together, NULL, ARRAY_SIZE(threads));
	run_threads(threads, ARRAY_SIZE(threads));
}

static void signalled(struct thread *self)
{
	(void)self;
	while (!done)
		usleep(200);
}

/* A signal that is pending at a sleep cancels it, and no wakeup follows. */
void run_signals(void)
{
	struct thread threads[] = {
		{ .name = "target", signalled, 0 },
		{ .name = "rival", signalled, 0 },
	};
	long i;

	signal(SIGUSR1, ignore);
	thread_start(&threads[0]);
	thread_start(&threads[1]);
	pin(1);
	usleep(50000);
	for (i = 0; i < args[0]; i++)
		pthread_kill(threads[0].id, SIGUSR1);
	done = true;
	thread_join(&threads[0]);
	thread_join(&threads[1]);
}

static void nap(long times)
{
	while (times--)
		usleep(5000);
}

static long lived_ns;

static void renamer(struct thread *self)
{
	long start = now();

	(void)self;
	nap(args[0]);
	set_name("after");
	nap(2 * args[0]);
	lived_ns = now() - start;
}

void run_rename(void)
{
	struct thread thread = { .name = "before", renamer, ANY_CPU };

	run_threads(&thread, 1);
	printf("{\"life_ns\": %ld}\n", lived_ns);
}

static void pool_worker(struct thread *self)
{
	long i;

	(void)self;
	for (i = 0; i < args[0]; i++) {
		usleep(1000);
		set_name("job-parse");
		spin(6 * MS);
		set_name("job-render");
		spin(2 * MS);
		set_name("pool-idle");
	}
}

static long began_at, ended_at;
static _Atomic long renamed_at;

static void named_by_another(struct thread *self)
{
	char name[16];

	(void)self;
	began_at = now();
	if (args[0]) {
		/* Emulated CPUs take turns, so the renamer's clock can be late. */
		while (!prctl(PR_GET_NAME, name) && strcmp(name, "after"))
			spin(100 * US);
		renamed_at = now();
		spin(300 * MS);
	} else {
		usleep(400000);
	}
	ended_at = now();
}

/* A thread takes the name of each job while it works on it. */
void run_jobs(void)
{
	struct thread thread = { .name = "pool-idle", pool_worker, ANY_CPU };

	run_threads(&thread, 1);
}

/* A thread that runs or sleeps for 400 ms is renamed from another CPU. */
void run_christen(void)
{
	struct thread thread = { .name = "before", named_by_another, 1 };

	pin(0);
	thread_start(&thread);
	usleep(20000 + 100000);
	pthread_setname_np(thread.id, "after");
	if (!args[0])
		renamed_at = now();
	thread_join(&thread);
	printf("{\"before_ns\": %ld, \"after_ns\": %ld}\n",
	       renamed_at - began_at, ended_at - renamed_at);
}

static void execer(struct thread *self)
{
	char times[32];

	(void)self;
	snprintf(times, sizeof(times), "%ld", args[0]);
	execl("/proc/self/exe", "workload", "rename", times, NULL);
	err(1, "exec");
}

/* A thread that is not the leader execs, and so takes the leader's pid. */
void run_exec(void)
{
	struct thread thread = { .name = "execer", execer, ANY_CPU };

	run_threads(&thread, 1);
}

static void *map_ring(int ring, size_t size, off_t part)
{
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring,
			 part);

	if (map == MAP_FAILED)
		err(1, "mmap");
	return map;
}

/* Each request is forced on to a worker, which no fork event announces. */
void run_uring(void)
{
	struct io_uring_params params = {};
	int ring = syscall(SYS_io_uring_setup, 1, &params);
	struct io_uring_sqe *request;
	char *rings;
	long i;

	if (ring < 0)
		err(1, "io_uring_setup");
	rings = map_ring(ring, params.sq_off.array + sizeof(int),
			 IORING_OFF_SQ_RING);
	request = map_ring(ring, sizeof(*request), IORING_OFF_SQES);

	for (i = 0; i < args[0]; i++) {
		*request = (struct io_uring_sqe){ .opcode = IORING_OP_NOP,
						  .flags = IOSQE_ASYNC };
		atomic_fetch_add((atomic_uint *)(rings + params.sq_off.tail),
				 1);
		if (syscall(SYS_io_uring_enter, ring, 1, 1,
			    IORING_ENTER_GETEVENTS, NULL, 0) != 1)
			err(1, "io_uring_enter");
		atomic_fetch_add((atomic_uint *)(rings + params.cq_off.head),
				 1);
		/* Time for the worker to fall asleep, even under KASAN. */
		nap(10);
	}
}
