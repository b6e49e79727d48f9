// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <schedflow/stacks.h>

#include "reader/recording/records.h"
#include "symbols/names/perf_map.h"
#include "symbols/names/symbols.h"
#include "symbols/names/worker.h"
#include "util/file.h"
#include "util/message.h"
#include "util/units.h"

/* For one request, which may have to unpack a large debug file. */
#define TIME_LIMIT_S 20
#define MAX_TEXT 4096
#define MAX_REPLY                                  \
	(WORKER_MAX_FRAMES * (1UL + MAX_INLINED) * \
	 (sizeof(struct place_record) + 2UL * MAX_TEXT + 8))
#define WORKER_SOCKET 3
#define NR_FDS (1 + NR_FOLDERS)
#define NO_GROUP 65534

/* Comes with the file's descriptors. The reply is a size, then the records. */
struct request {
	struct code_file file;
	size_t nr_frames;
	__u64 frames[WORKER_MAX_FRAMES];
	char path[PATH_MAX];
};

struct envelope {
	struct msghdr header;
	struct iovec content;
	size_t control[CMSG_SPACE(NR_FDS * sizeof(int)) / sizeof(size_t)];
};

static void envelope_init(struct envelope *envelope, struct request *request)
{
	*envelope = (struct envelope){
		.header.msg_iov = &envelope->content,
		.header.msg_iovlen = 1,
		.header.msg_control = envelope->control,
		.header.msg_controllen = sizeof(envelope->control),
		.content = { request, sizeof(*request) },
	};
}

/* Points at each descriptor that @file has, and returns their number. */
static size_t list_fds(struct code_file *file, int *fds[NR_FDS])
{
	size_t count = 0;

	if (file->fd >= 0)
		fds[count++] = &file->fd;
	for (size_t i = 0; i < NR_FOLDERS; i++)
		if (file->folders[i] >= 0)
			fds[count++] = &file->folders[i];
	return count;
}

static bool send_request(int socket, struct request *request)
{
	struct envelope envelope;
	struct cmsghdr *rights;
	int *fds[NR_FDS];
	size_t count = list_fds(&request->file, fds);

	envelope_init(&envelope, request);
	rights = CMSG_FIRSTHDR(&envelope.header);
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(count * sizeof(int));
	for (size_t i = 0; i < count; i++)
		memcpy(CMSG_DATA(rights) + i * sizeof(int), fds[i],
		       sizeof(int));
	envelope.header.msg_controllen = count ? rights->cmsg_len : 0;
	return sendmsg(socket, &envelope.header, MSG_NOSIGNAL) ==
	       sizeof(*request);
}

static bool receive_request(struct request *request)
{
	const struct cmsghdr *rights;
	struct envelope envelope;
	int *fds[NR_FDS];
	size_t count;

	envelope_init(&envelope, request);
	if (recvmsg(WORKER_SOCKET, &envelope.header, MSG_WAITALL) !=
	    sizeof(*request))
		return false;
	count = list_fds(&request->file, fds);
	rights = CMSG_FIRSTHDR(&envelope.header);
	if (!rights || rights->cmsg_len != CMSG_LEN(count * sizeof(int)))
		return !count;
	for (size_t i = 0; i < count; i++)
		memcpy(fds[i], CMSG_DATA(rights) + i * sizeof(int),
		       sizeof(int));
	return true;
}

static void open_by_path(struct code_file *file, const char *path)
{
	int found = folder_find(AT_FDCWD, path, 0);
	struct stat status;

	if (found < 0)
		return;
	if (!fstat(found, &status) &&
	    status.st_ctim.tv_sec * NS_PER_S + status.st_ctim.tv_nsec ==
		    file->ctime_ns) {
		file->fd = open_found(found);
		file->modified = status.st_mtim;
	}
	close(found);
}

static void append_place(struct buffer *places, struct place_record *record,
			 const char *function, const char *source)
{
	char *first = xasprintf("%.*s", MAX_TEXT, function ?: "");
	char *second = xasprintf("%.*s", MAX_TEXT, source ?: "");

	records_append_pair(places, &record->head, sizeof(*record), first,
			    second);
	free(first);
	free(second);
}

/* Frees the strings of @found. */
static void append_locations(struct buffer *places, __u64 frame,
			     const struct locations *found)
{
	for (size_t i = 0; i < found->count; i++) {
		const struct location *location = &found->items[i];
		struct place_record record = {
			.head.type = i ? RECORD_INLINED : RECORD_PLACE,
			.frame = frame,
			.line = location->line,
		};

		if (location->function || location->source || found->count > 1)
			append_place(places, &record, location->function,
				     location->source);
		free(location->function);
		free(location->source);
	}
}

/* A call can be the last instruction of its function. */
static __u64 offset_to_name(__u64 frame)
{
	return sf_frame_offset(frame) - !!(frame & SF_FRAME_RETURN);
}

static void answer_from_file(struct request *request, struct buffer *places)
{
	static struct symbols *opened[SF_FILE_KERNEL + 1];
	struct symbols **symbols = &opened[sf_frame_file(request->frames[0])];
	struct code_file *file = &request->file;
	struct stat status;

	if (file->fd < 0)
		open_by_path(file, request->path);
	/* If it was rewritten in place, it would give another program's names. */
	if (fstat(file->fd, &status) ||
	    status.st_mtim.tv_sec != file->modified.tv_sec ||
	    status.st_mtim.tv_nsec != file->modified.tv_nsec)
		return;
	/* A file names further files to open: use its owner's rights for that. */
	setfsgid(status.st_gid);
	setfsuid(status.st_uid);
	if (!*symbols)
		*symbols = symbols_open(file, request->path);

	for (size_t i = 0; *symbols && i < request->nr_frames; i++) {
		struct locations found = symbols_locate(
			*symbols, offset_to_name(request->frames[i]));

		append_locations(places, request->frames[i], &found);
	}
}

static void answer_from_map(const struct request *request,
			    struct buffer *places)
{
	/* The requests for one process come in a row. */
	static struct perf_map map;

	/* A process must not get into a recording what it could not read. */
	setfsgid(NO_GROUP);
	setfsuid(request->file.process.uid);
	if (!perf_map_load(&map, &request->file))
		return;
	for (size_t i = 0; i < request->nr_frames; i++) {
		struct place_record record = {
			.head.type = RECORD_PLACE,
			.frame = request->frames[i],
		};
		const char *name =
			perf_map_find(&map, offset_to_name(record.frame));

		if (name)
			append_place(places, &record, name, NULL);
	}
}

static void answer(struct request *request, struct buffer *places)
{
	int *fds[NR_FDS];

	if (request->file.process.pid)
		answer_from_map(request, places);
	else
		answer_from_file(request, places);
	setfsuid(geteuid());
	setfsgid(getegid());
	for (size_t count = list_fds(&request->file, fds); count--;)
		close(*fds[count]);
}

static void confine(int socket)
{
	sigset_t signals;

	/* The session has to end with the recorder, whatever becomes of us. */
	if (dup2(socket, WORKER_SOCKET) < 0)
		_exit(1);
	closefrom(WORKER_SOCKET + 1);
	setgroups(0, NULL);

	signal(SIGALRM, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
#ifndef __SANITIZE_ADDRESS__ /* whose shadow memory would count */
	rlim_t half = sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE);

	setrlimit(RLIMIT_DATA, &(struct rlimit){ half, half });
#endif
}

static void __attribute__((noreturn)) run_worker(int socket)
{
	struct buffer places = {};
	struct request request;

	confine(socket);
	while (receive_request(&request)) {
		places.size = 0;
		alarm(TIME_LIMIT_S);
		answer(&request, &places);
		alarm(0);
		if (write_all(WORKER_SOCKET, &places.size,
			      sizeof(places.size)) ||
		    write_all(WORKER_SOCKET, places.data, places.size))
			break;
	}
	_exit(0);
}

static int worker_start(struct worker *worker)
{
	/* For a worker that is stuck where its alarm cannot end it. */
	const struct timeval patience = { .tv_sec = TIME_LIMIT_S + 1 };
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail("cannot make a socket: %m");
	pid = fork();
	if (!pid) {
		close(ends[0]);
		run_worker(ends[1]);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return fail("cannot fork: %m");
	}
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience,
		   sizeof(patience));
	worker->running = true;
	worker->socket = ends[0];
	/* Its pid could be reused, since the recorder reaps any child. */
	worker->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	return 0;
}

static void worker_end(struct worker *worker, int wait_flags)
{
	siginfo_t info;

	close(worker->socket);
	worker->running = false;
	if (worker->pidfd < 0)
		return;
	syscall(SYS_pidfd_send_signal, worker->pidfd, SIGKILL, NULL, 0);
	waitid(P_PIDFD, worker->pidfd, &info, WEXITED | wait_flags);
	close(worker->pidfd);
}

void worker_stop(struct worker *worker)
{
	if (worker->running)
		worker_end(worker, 0);
}

static bool receive_all(int socket, char *data, size_t size)
{
	while (size) {
		ssize_t got = TEMP_FAILURE_RETRY(read(socket, data, size));

		if (got <= 0)
			return false;
		data += got;
		size -= got;
	}
	return true;
}

static bool receive_reply(int socket, struct buffer *places)
{
	struct buffer reply = {};
	size_t size;
	bool sound = receive_all(socket, (char *)&size, sizeof(size)) &&
		     size <= MAX_REPLY &&
		     receive_all(socket, buffer_extend(&reply, size), size) &&
		     !records_check(&reply);

	if (sound)
		buffer_append(places, reply.data, reply.size);
	buffer_free(&reply);
	return sound;
}

size_t worker_batch_size(const __u64 *frames, size_t count)
{
	size_t size = 1;

	while (size < count && size < WORKER_MAX_FRAMES &&
	       sf_frame_file(frames[size]) == sf_frame_file(frames[0]))
		size++;
	return size;
}

int worker_name(struct worker *worker, const struct code_file *file,
		const char *path, const __u64 *frames, size_t nr_frames,
		struct buffer *places)
{
	struct request request = { .file = *file, .nr_frames = nr_frames };

	memcpy(request.frames, frames, nr_frames * sizeof(*frames));
	snprintf(request.path, sizeof(request.path), "%s", path);
	if (!worker->running && worker_start(worker))
		return -1;
	if (send_request(worker->socket, &request) &&
	    receive_reply(worker->socket, places))
		return 0;
	worker_end(worker, WNOHANG);
	return fail("reading it crashed, or took too much time or memory");
}
