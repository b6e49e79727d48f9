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
#include "symbols/names/symbols.h"
#include "symbols/names/worker.h"
#include "util/file.h"
#include "util/message.h"
#include "util/units.h"

/* For one request, which may have to unpack a large debug file. */
#define TIME_LIMIT_S 20
#define MAX_TEXT 4096
#define MAX_REPLY \
	(WORKER_MAX_FRAMES * (sizeof(struct place_record) + 2UL * MAX_TEXT + 8))
#define WORKER_SOCKET 3

/* Comes with the file's descriptor. The reply is a size, then the records. */
struct request {
	struct code_file file;
	size_t nr_frames;
	__u64 frames[WORKER_MAX_FRAMES];
	char path[PATH_MAX];
};

struct envelope {
	struct msghdr header;
	struct iovec content;
	size_t control[CMSG_SPACE(sizeof(int)) / sizeof(size_t)];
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

static bool send_request(int socket, struct request *request)
{
	struct envelope envelope;
	struct cmsghdr *rights;

	envelope_init(&envelope, request);
	if (request->file.fd < 0)
		return send(socket, request, sizeof(*request), MSG_NOSIGNAL) ==
		       sizeof(*request);
	rights = CMSG_FIRSTHDR(&envelope.header);
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(sizeof(int));
	memcpy(CMSG_DATA(rights), &request->file.fd, sizeof(int));
	return sendmsg(socket, &envelope.header, MSG_NOSIGNAL) ==
	       sizeof(*request);
}

static bool receive_request(struct request *request)
{
	const struct cmsghdr *rights;
	struct envelope envelope;

	envelope_init(&envelope, request);
	if (recvmsg(WORKER_SOCKET, &envelope.header, MSG_WAITALL) !=
	    sizeof(*request))
		return false;
	rights = CMSG_FIRSTHDR(&envelope.header);
	if (rights)
		memcpy(&request->file.fd, CMSG_DATA(rights), sizeof(int));
	return rights || request->file.fd < 0;
}

/* Opening a FIFO or a device could block, or have an effect. */
static void open_by_path(struct code_file *file, const char *path)
{
	int place = open(path, O_PATH);
	char *link = xasprintf("/proc/self/fd/%d", place);
	struct stat status;

	if (!fstat(place, &status) && S_ISREG(status.st_mode) &&
	    status.st_ctim.tv_sec * NS_PER_S + status.st_ctim.tv_nsec ==
		    file->ctime_ns) {
		file->fd = open(link, O_RDONLY | O_NONBLOCK);
		file->modified = status.st_mtim;
	}
	if (place >= 0)
		close(place);
	free(link);
}

static void append_place(struct buffer *places, __u64 frame,
			 const struct location *location)
{
	struct place_record record = {
		.head.type = RECORD_PLACE,
		.frame = frame,
		.line = location->line,
	};
	char *function = xasprintf("%.*s", MAX_TEXT, location->function ?: "");
	char *source = xasprintf("%.*s", MAX_TEXT, location->source ?: "");

	if (*function || *source)
		records_append_pair(places, &record.head, sizeof(record),
				    function, source);
	free(function);
	free(source);
}

static void answer(const struct request *request, struct buffer *places)
{
	static struct symbols *opened[SF_FILE_KERNEL + 1];
	struct symbols **symbols = &opened[sf_frame_file(request->frames[0])];
	const struct code_file *file = &request->file;
	struct stat status;

	/* If it was rewritten in place, it would give another program's names. */
	if (fstat(file->fd, &status) ||
	    status.st_mtim.tv_sec != file->modified.tv_sec ||
	    status.st_mtim.tv_nsec != file->modified.tv_nsec)
		return;
	/* A file names further files to open: use its owner's rights for that. */
	setfsgid(status.st_gid);
	setfsuid(status.st_uid);
	if (!*symbols)
		*symbols = symbols_open(file->fd, request->path, file->plain);

	for (size_t i = 0; *symbols && i < request->nr_frames; i++) {
		__u64 frame = request->frames[i];
		struct location location = symbols_locate(
			*symbols,
			sf_frame_offset(frame) - !!(frame & SF_FRAME_RETURN));

		append_place(places, frame, &location);
		free(location.function);
		free(location.source);
	}
	setfsuid(geteuid());
	setfsgid(getegid());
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
		if (request.file.fd < 0)
			open_by_path(&request.file, request.path);
		answer(&request, &places);
		close(request.file.fd);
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
