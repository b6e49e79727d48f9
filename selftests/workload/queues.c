// SPDX-License-Identifier: GPL-2.0
/* Work that waits in queues, timed by the program's own clock. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <schedflow/markers.h>

#include "workload.h"

#define MOST_ITEMS 20000
#define MOST_THREADS 64
#define MOST_BODY 2000

enum kind {
	PIPE,
	PAIR,
	DATAGRAM,
	TCP,
	UDP,
	EVENTFD,
	MARKED,
	UNIX,
	UNMARKED
};

struct item {
	long sent;
	long size; /* of the body */
	char body[MOST_BODY];
};

#define HEADER_SIZE (2 * sizeof(long))

struct queue {
	int in, out;
	/* For the kinds that carry no data. */
	pthread_mutex_t lock;
	pthread_cond_t filled;
	long sent[MOST_ITEMS], head, tail;
};

static enum kind kind;
static struct queue queues[MOST_THREADS];
static long times[MOST_ITEMS];
static atomic_int nr_times;
static atomic_bool is_over;

static int must(int result)
{
	if (result < 0)
		err(1, "a system call");
	return result;
}

static void connect_ends(struct queue *queue, int family, int type)
{
	struct sockaddr_in address = { .sin_family = family,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = family == AF_UNIX ? sizeof(sa_family_t) :
					     sizeof(address);
	int listener = must(socket(family, type, 0)), on = 1, room = 8 << 20;

	must(bind(listener, (void *)&address, size));
	size = sizeof(address);
	must(getsockname(listener, (void *)&address, &size));
	queue->in = must(socket(family, type, 0));
	if (type == SOCK_STREAM)
		must(listen(listener, 1));
	must(connect(queue->in, (void *)&address, size));
	queue->out = type == SOCK_STREAM ? must(accept(listener, NULL, NULL)) :
					   listener;
	setsockopt(queue->in, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	setsockopt(queue->out, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (type == SOCK_DGRAM)
		must(setsockopt(listener, SOL_SOCKET, SO_RCVBUFFORCE, &room,
				sizeof(room)));
}

static void open_queue(struct queue *queue)
{
	int ends[2] = {};

	if (kind == PIPE)
		must(pipe(ends));
	else if (kind == PAIR || kind == DATAGRAM)
		must(socketpair(AF_UNIX,
				kind == PAIR ? SOCK_STREAM : SOCK_DGRAM, 0,
				ends));
	else if (kind == EVENTFD)
		ends[0] = ends[1] = must(eventfd(0, EFD_SEMAPHORE));
	queue->out = ends[0];
	queue->in = ends[1];
	if (kind == TCP || kind == UDP || kind == UNIX)
		connect_ends(queue, kind == UNIX ? AF_UNIX : AF_INET,
			     kind == UDP ? SOCK_DGRAM : SOCK_STREAM);
}

static bool is_in_memory(void)
{
	return kind == EVENTFD || kind == MARKED || kind == UNMARKED;
}

static void put(struct queue *queue, int fd, const struct item *item)
{
	size_t size = HEADER_SIZE + item->size;

	if (!is_in_memory()) {
		if (write(fd, item, size) != (ssize_t)size)
			err(1, "write");
		return;
	}
	pthread_mutex_lock(&queue->lock);
	if (kind == MARKED)
		schedflow_put((uintptr_t)&queue->sent[queue->head]);
	queue->sent[queue->head++] = item->sent;
	pthread_mutex_unlock(&queue->lock);
	if (kind == EVENTFD)
		eventfd_write(fd, 1);
	else
		pthread_cond_signal(&queue->filled);
}

static void read_all(int fd, void *to, size_t size)
{
	while (size) {
		ssize_t got = must(read(fd, to, size));

		to += got;
		size -= got;
	}
}

/* A stream is read in parts: the header, and then the body. */
static void get(struct queue *queue, int fd, struct item *item)
{
	eventfd_t count;

	if (kind == DATAGRAM || kind == UDP) {
		must(read(fd, item, sizeof(*item)));
	} else if (!is_in_memory()) {
		read_all(fd, item, HEADER_SIZE);
		read_all(fd, item->body, item->size);
	} else {
		if (kind == EVENTFD)
			must(eventfd_read(fd, &count));
		pthread_mutex_lock(&queue->lock);
		while (queue->tail == queue->head)
			pthread_cond_wait(&queue->filled, &queue->lock);
		if (kind == MARKED)
			schedflow_take((uintptr_t)&queue->sent[queue->tail]);
		item->sent = queue->sent[queue->tail++];
		item->size = 0;
		pthread_mutex_unlock(&queue->lock);
	}
}

static int compare_times(const void *left, const void *right)
{
	long a = *(const long *)left, b = *(const long *)right;

	return (a > b) - (a < b);
}

static void print_times(void)
{
	long sum = 0;
	int i;

	qsort(times, nr_times, sizeof(*times), compare_times);
	for (i = 0; i < nr_times; i++)
		sum += times[i];
	printf("{\"count\": %d, \"mean_ns\": %ld, \"p50_ns\": %ld, \"p99_ns\": %ld}\n",
	       nr_times, sum / nr_times, times[nr_times / 2],
	       times[(nr_times * 99 + 99) / 100 - 1]);
}

static void hog(struct thread *self)
{
	(void)self;
	while (!is_over)
		spin(100 * US);
}

static void source(struct thread *self)
{
	static atomic_long start;
	long writers = args[4], period = args[3] * US, unset = 0, i;
	unsigned int seed = self->index;
	struct item item = {};

	atomic_compare_exchange_strong(&start, &unset, now() + 10 * MS);
	for (i = self->index; i < args[1]; i += writers) {
		long due = start + i * period;
		bool is_early = now() < due;

		if (is_early)
			sleep_until(due);
		item.size = rand_r(&seed) % MOST_BODY;
		/* A timer's flow starts when the timer is due. */
		item.sent = is_early && kind != MARKED ? due : now();
		if (kind == MARKED)
			schedflow_begin();
		put(&queues[0], queues[0].in, &item);
	}
}

static void stage(struct thread *self)
{
	struct item item;
	long i;

	(void)self;
	for (i = 0; i < args[1]; i++) {
		get(&queues[0], queues[0].out, &item);
		spin(args[2] * US);
		put(&queues[1], queues[1].in, &item);
	}
}

static void sink(struct thread *self)
{
	struct item item;

	(void)self;
	while (nr_times < args[1]) {
		get(&queues[1], queues[1].out, &item);
		times[nr_times++] = now() - item.sent;
		if (kind == MARKED)
			schedflow_end();
	}
	is_over = true;
	/* Or the last item's flow would go on to the thread that joins this one. */
	sleep_until(now() + MS);
}

/* Sources send items of random sizes through one stage, which may be too slow. */
void run_queues(void)
{
	struct thread threads[MOST_THREADS];
	int count = 0;

	kind = args[0];
	open_queue(&queues[0]);
	open_queue(&queues[1]);
	while (count < args[4])
		threads[count++] = (struct thread){ .name = "source",
						    .body = source,
						    .priority = 1 };
	threads[count++] = (struct thread){ .name = "stage", .body = stage };
	threads[count++] = (struct thread){ .name = "sink", .body = sink };
	if (args[5])
		threads[count++] =
			(struct thread){ .name = "hog", .body = hog };
	run_threads(threads, count);
	print_times();
}

static void client(struct thread *self)
{
	struct queue *queue = &queues[self->index];
	struct item item = { .size = 100 };
	long i;

	for (i = 0; i < args[2]; i++) {
		item.sent = now();
		put(queue, queue->in, &item);
		get(queue, queue->in, &item);
		times[nr_times++] = now() - item.sent;
		spin(args[4] * US);
	}
}

/* As redis does, it reads every request that is there before it answers any. */
static void server(struct thread *self)
{
	static struct item items[MOST_THREADS];
	struct epoll_event events[MOST_THREADS];
	int poller = must(epoll_create1(0)), i, count;
	long left = args[1] * args[2];

	(void)self;
	for (i = 0; i < args[1]; i++)
		must(epoll_ctl(poller, EPOLL_CTL_ADD, queues[i].out,
			       &(struct epoll_event){ EPOLLIN,
						      { .ptr = &queues[i] } }));
	for (; left; left -= count) {
		count = must(epoll_wait(poller, events, MOST_THREADS, -1));
		for (i = 0; i < count; i++) {
			struct queue *queue = events[i].data.ptr;

			get(queue, queue->out, &items[i]);
			spin(args[3] * US);
		}
		for (i = 0; i < count; i++) {
			struct queue *queue = events[i].data.ptr;

			put(queue, queue->out, &items[i]);
		}
	}
}

void run_serve(void)
{
	struct thread threads[MOST_THREADS];
	int count;

	kind = args[0];
	for (count = 0; count < args[1]; count++) {
		open_queue(&queues[count]);
		threads[count] =
			(struct thread){ .name = "client", .body = client };
	}
	threads[count++] = (struct thread){ .name = "server", .body = server };
	run_threads(threads, count);
	print_times();
}
