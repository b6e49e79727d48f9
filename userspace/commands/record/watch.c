// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "commands/record/watch.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"

static bool is_ignored(int signal)
{
	struct sigaction action;

	return !sigaction(signal, NULL, &action) &&
	       action.sa_handler == SIG_IGN;
}

static void add_fd(struct watch *watch, int fd)
{
	*ARRAY_PUSH(watch->fds, watch->nr_fds) =
		(struct pollfd){ .fd = fd, .events = POLLIN };
}

/* Those that end a program, and that a user or a limit may send. */
static const int stop_signals[] = { SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
				    SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };

bool stop_is_pending(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		if (sigismember(&pending, stop_signals[i]))
			return true;
	return false;
}

int watch_open(struct watch *watch)
{
	sigset_t signals;
	int fd;

	/* While it is ignored, the kernel discards the workload's status. */
	signal(SIGCHLD, SIG_DFL);

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&signals, stop_signals[i]);
	if (is_ignored(SIGHUP)) /* as under nohup */
		sigdelset(&signals, SIGHUP);
	fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		return fail("cannot watch for signals: %m");
	add_fd(watch, fd);
	watch->workload_signal = SIGTERM;

	/* With these blocked, a write fails instead of killing us. */
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &signals, &watch->original_mask);
	return 0;
}

void watch_close(struct watch *watch)
{
	for (size_t i = 0; i < watch->nr_fds; i++)
		close(watch->fds[i].fd);
	free(watch->fds);
}

/* A thread's id stands for its process. */
static long process_of(long pid)
{
	char *path = xasprintf("/proc/%ld/status", pid);
	struct buffer status = {};
	const char *line;

	line = read_file(path, &status) ? NULL : strstr(status.data, "\nTgid:");
	if (line)
		pid = strtol(line + strlen("\nTgid:"), NULL, 10);
	buffer_free(&status);
	free(path);
	return pid;
}

void watch_processes(struct watch *watch, const char *pids)
{
	char *rest;

	watch->follows_processes = true;
	for (; (pids = strpbrk(pids, DIGITS)); pids = rest) {
		long pid = strtol(pids, &rest, 10);
		long fd = syscall(SYS_pidfd_open, pid, 0);

		if (fd < 0 && errno != ESRCH)
			fd = syscall(SYS_pidfd_open, process_of(pid), 0);
		if (fd >= 0) {
			add_fd(watch, (int)fd);
		} else if (errno != ESRCH) {
			message("cannot watch pid %ld for its end: %m; stop with Ctrl-C",
				pid);
			watch->follows_processes = false;
		}
	}
}

/* The others mean something else to each program. */
static bool is_for_all(int signal)
{
	return signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

static bool stop_was_signalled(struct watch *watch)
{
	struct signalfd_siginfo info;

	while (read(watch->fds[0].fd, &info, sizeof(info)) == sizeof(info)) {
		int signal = (int)info.ssi_signo;

		if (signal == SIGCHLD)
			continue;
		/*
		 * A shell ignores SIGINT in what it runs in the background,
		 * and the workload has inherited that. Ctrl-C goes to the whole
		 * process group, and a second one could cut short a clean-up.
		 */
		if (is_ignored(signal) || !is_for_all(signal))
			signal = SIGTERM;
		else if ((signal == SIGINT || signal == SIGQUIT) &&
			 info.ssi_code == SI_KERNEL)
			signal = 0;
		watch->workload_signal = signal;
		return true;
	}
	return false;
}

static bool processes_have_ended(struct watch *watch)
{
	for (size_t i = watch->nr_fds - 1; i > 0; i--) {
		if (!watch->fds[i].revents)
			continue;
		close(watch->fds[i].fd);
		watch->fds[i] = watch->fds[--watch->nr_fds];
	}
	return watch->follows_processes && watch->nr_fds == 1;
}

enum stop_reason watch_sleep(struct watch *watch, struct workload *workload,
			     __u64 deadline_ns)
{
	struct timespec timeout = time_until(deadline_ns);

	if (processes_have_ended(watch))
		return STOP_EXIT;
	if (ppoll(watch->fds, watch->nr_fds, &timeout, NULL) <= 0)
		return STOP_NOT_YET;
	if (stop_was_signalled(watch))
		return STOP_SIGNAL;
	if (processes_have_ended(watch) || workload_reap(workload))
		return STOP_EXIT;
	return STOP_NOT_YET;
}
