// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <schedflow/stacks.h>

#include "commands/record/server.h"
#include "reader/kernel/system.h"
#include "reader/kernel/tracefs.h"
#include "symbols/sframe/tables.h"
#include "util/file.h"
#include "util/units.h"

/* Descriptors that kept files leave to the rest of the recorder. */
#define SPARE_FDS 32

struct arrival {
	__u32 id;
	struct code_file file;
};

struct server {
	int tables;
	bool converts;
	rlim_t max_fds;
	int stop; /* an eventfd, or -1 while there is no thread */
	pthread_t thread;

	pthread_mutex_t lock; /* for the rest, and for reading a notice */
	struct arrival *arrivals;
	size_t nr_arrivals;
	struct folders folders; /* lent to the files, also once handed over */
	__u64 nr_unkept; /* files that will have no names */
	int unkept_errno;
};

static int send_command(const struct server *server,
			struct sf_tables_command command)
{
	return write_all(server->tables, &command, sizeof(command));
}

static void register_pids(int tables, const char *pids)
{
	char *rest;

	for (; pids && (pids = strpbrk(pids, DIGITS)); pids = rest) {
		pid_t pid = (pid_t)strtol(pids, &rest, 10);

		/* A cgroup lists the tasks of other pid namespaces as 0. */
		if (pid > 0)
			sframe_register_pid(tables, pid);
	}
}

static void register_cgroup(int tables, char *folder)
{
	FTS *tree = fts_open((char *[]){ folder, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	const FTSENT *entry;

	if (!tree)
		return;
	while ((entry = fts_read(tree))) {
		struct buffer pids = {};

		if (!strcmp(entry->fts_name, "cgroup.procs") &&
		    !read_file(entry->fts_path, &pids))
			register_pids(tables, pids.data);
		buffer_free(&pids);
	}
	fts_close(tree);
}

/* So that the traced tasks do not wait for these. */
static void register_ahead(int tables, const struct record_options *options)
{
	sframe_register_vdso(tables);
	/* Our own threads never wait, and a workload runs our code until its exec. */
	sframe_register_pid(tables, getpid());
	if (options->workload)
		sframe_register_command(tables, options->workload[0]);
	if (options->all_tasks)
		sframe_register_pid(tables, 0);
	if (options->cgroup)
		register_cgroup(tables, options->cgroup);
	register_pids(tables, options->pids.data);
}

static rlim_t raise_fd_limit(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	if (setrlimit(RLIMIT_NOFILE,
		      &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		return limit.rlim_cur;
	return limit.rlim_max;
}

struct server *server_open(const struct record_options *options)
{
	struct sf_tables_command serve = { .op = SF_TABLES_SERVE };
	struct server *server;
	int tables;

	if (system_check_admin())
		return NULL;
	tables = tracefs_open_tables();
	if (tables < 0)
		return NULL;
	server = must_have(malloc(sizeof(*server)));
	*server = (struct server){
		.tables = tables,
		.converts = SFRAME_CONVERTS && !options->no_convert,
		.max_fds = raise_fd_limit(),
		.stop = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	if (server->converts) {
		register_ahead(tables, options);
		serve.flags = SF_SERVE_CONVERTS;
	}
	if (!send_command(server, serve))
		return server;
	set_error(
		"cannot serve the module's tables: %m; stop the program that has them open");
	server_close(server);
	return NULL;
}

/*
 * Keeps a copy of the descriptor, since the namer may close that at any time.
 * Takes over the root.
 */
static void keep_file(struct server *server,
		      const struct sf_file_notice *notice)
{
	bool is_anonymous = notice->flags & SF_NOTICE_ANONYMOUS;
	int given = is_anonymous ? notice->root : notice->fd, fd = -1;
	bool has_room = given >= 0 &&
			(rlim_t)given + SPARE_FDS < server->max_fds;

	if (has_room && !is_anonymous)
		fd = fcntl(given, F_DUPFD_CLOEXEC, 0);
	if (has_room && (is_anonymous || fd >= 0)) {
		struct code_file file = code_file_of(fd);

		code_file_locate(&file, notice, &server->folders);
		*ARRAY_PUSH(server->arrivals, server->nr_arrivals) =
			(struct arrival){ notice->file, file };
		return;
	}
	server->nr_unkept++;
	server->unkept_errno = given < 0 ? -given : EMFILE;
	if (notice->root >= 0)
		close(notice->root);
}

/* The caller closes both descriptors of @notice. */
static bool take_notice(struct server *server, struct sf_file_notice *notice)
{
	bool taken;

	pthread_mutex_lock(&server->lock);
	taken = read(server->tables, notice, sizeof(*notice)) ==
		sizeof(*notice);
	if (taken && !(notice->flags & SF_NOTICE_VDSO) &&
	    notice->file < SF_FILE_KERNEL) {
		struct sf_file_notice kept = *notice;

		notice->root = fcntl(kept.root, F_DUPFD_CLOEXEC, 0);
		keep_file(server, &kept);
	}
	pthread_mutex_unlock(&server->lock);
	return taken;
}

/* A file that gets no table shows in the ends of its stacks. */
static void answer_notices(struct server *server)
{
	struct sf_file_notice notice;

	while (take_notice(server, &notice)) {
		if (server->converts && !(notice.flags & SF_NOTICE_HAS_TABLE)) {
			if (notice.flags & SF_NOTICE_VDSO)
				sframe_register_vdso(server->tables);
			else if (notice.fd >= 0)
				sframe_register_file(server->tables, notice.fd,
						     notice.root);
		}
		send_command(server, (struct sf_tables_command){
					     .op = SF_TABLES_DONE,
					     .file = notice.file,
				     });
		if (notice.fd >= 0)
			close(notice.fd);
		if (notice.root >= 0)
			close(notice.root);
	}
}

static void *serve(void *argument)
{
	struct server *server = argument;
	struct pollfd fds[] = {
		{ .fd = server->stop, .events = POLLIN },
		{ .fd = server->tables, .events = POLLIN },
	};

	while (TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1)) > 0 &&
	       !fds[0].revents && fds[1].revents & POLLIN)
		answer_notices(server);
	return NULL;
}

int server_start(struct server *server)
{
	int error;

	server->stop = eventfd(0, EFD_CLOEXEC);
	if (server->stop < 0)
		return fail("cannot make an eventfd: %m");
	error = pthread_create(&server->thread, NULL, serve, server);
	if (!error)
		return 0;
	close(server->stop);
	server->stop = -1;
	return fail("cannot start a thread: %s; check the limit on processes",
		    strerror(error));
}

void server_hand_over(struct server *server, struct namer *namer)
{
	answer_notices(server);
	pthread_mutex_lock(&server->lock);
	for (size_t i = 0; i < server->nr_arrivals; i++)
		namer_add_file(namer, server->arrivals[i].id,
			       server->arrivals[i].file);
	server->nr_arrivals = 0;
	pthread_mutex_unlock(&server->lock);
}

void server_close(struct server *server)
{
	if (!server)
		return;
	if (server->stop >= 0) {
		eventfd_write(server->stop, 1);
		pthread_join(server->thread, NULL);
		close(server->stop);
	}
	if (server->nr_unkept)
		message("%llu file%s could not be kept open, so offsets stand for names there: %s%s",
			server->nr_unkept, plural(server->nr_unkept),
			strerror(server->unkept_errno),
			server->unkept_errno == EMFILE ? "; raise ulimit -Hn" :
							 "");
	for (size_t i = 0; i < server->nr_arrivals; i++)
		if (server->arrivals[i].file.fd >= 0)
			close(server->arrivals[i].file.fd);
	folders_free(&server->folders);
	free(server->arrivals);
	close(server->tables);
	free(server);
}
