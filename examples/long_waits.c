// SPDX-License-Identifier: GPL-2.0
/* Loads long_waits.bpf.o, and prints its records while a command runs. */
#include <bpf/libbpf.h>
#include <schedflow/records.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int print_wait(void *output, void *data, size_t size)
{
	const struct sf_wait_event *wait = data;

	if (size >= sizeof(*wait))
		fprintf(output, "pid %u waited %llu ns for CPU %u\n", wait->pid,
			wait->wait_ns, wait->cpu);
	return 0;
}

static void watch(struct ring_buffer *ring, char **command)
{
	pid_t child = fork();

	if (!child) {
		execvp(command[0], command);
		perror(command[0]);
		_exit(127);
	}
	while (child > 0 && !waitpid(child, NULL, WNOHANG)) {
		ring_buffer__consume(ring);
		usleep(100000);
	}
	ring_buffer__consume(ring);
}

int main(int argc, char **argv)
{
	struct ring_buffer *ring = NULL;
	struct bpf_link *link = NULL;
	struct bpf_object *object;
	__u64 dropped = 0;
	__u32 key = 0;

	if (argc < 3) {
		fputs("usage: long_waits long_waits.bpf.o COMMAND...\n",
		      stderr);
		return 2;
	}
	object = bpf_object__open(argv[1]);
	if (object && !bpf_object__load(object))
		link = bpf_program__attach(
			bpf_object__find_program_by_name(object, "on_wait"));
	if (link)
		ring = ring_buffer__new(
			bpf_object__find_map_fd_by_name(object, "waits"),
			print_wait, stdout, NULL);
	if (!ring) {
		perror("cannot attach; is schedflow.ko loaded, and are you root?");
		return 1;
	}
	watch(ring, argv + 2);
	bpf_map__lookup_elem(bpf_object__find_map_by_name(object, ".bss"), &key,
			     sizeof(key), &dropped, sizeof(dropped), 0);
	printf("%llu dropped\n", dropped);
	return 0;
}
