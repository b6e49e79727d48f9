// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/record/workload.h"
#include "util/clock.h"
#include "util/message.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define GRACE_NS (2 * NS_PER_S)

static int cannot_run(const char *program, int error)
{
	set_error("cannot run %s: %s; check %s", program, strerror(error),
		  error == ENOENT ? "its name and PATH" :
				    "that it is an executable file");
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int exec_error(const char *path)
{
	struct stat status;

	if (stat(path, &status) || eaccess(path, X_OK))
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

static int search_error(const char *program)
{
	char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	const char *folder;
	char *rest = folders;
	int error = ENOENT;

	while (error && (folder = strsep(&rest, ":"))) {
		char *path =
			xasprintf("%s/%s", *folder ? folder : ".", program);

		if (!access(path, F_OK))
			error = exec_error(path);
		free(path);
	}
	free(folders);
	return error;
}

/* Ahead of the exec, so that a typing error does not cost the old recording. */
int workload_check(const char *program)
{
	int error = strchr(program, '/') || !*program ? exec_error(program) :
							search_error(program);

	return error ? cannot_run(program, error) : 0;
}

/* Returns the number of our children, and lists them in allocated *@pids. */
static size_t list_children(pid_t **pids)
{
	const struct dirent *entry;
	size_t count = 0;
	siginfo_t info;
	DIR *proc;

	*pids = NULL;
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		return 0;
	proc = opendir("/proc");
	if (!proc)
		return 0;
	/* Ask the kernel: /proc may be that of another pid namespace. */
	while ((entry = readdir(proc))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 &&
		    !waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT))
			*ARRAY_PUSH(*pids, count) = pid;
	}
	closedir(proc);
	return count;
}

static void __attribute__((noreturn))
run_child(char **argv, const sigset_t *mask, int gate, const int *outputs)
{
	int status;
	char go;

	/* The end of the pipe without a byte means that the recorder gave up. */
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(EXIT_CANNOT_RUN);
	sigprocmask(SIG_SETMASK, mask, NULL);
	for (int i = 0; i < 2; i++)
		if (outputs[i])
			dup2(outputs[i], STDOUT_FILENO + i);
	execvp(argv[0], argv);
	status = cannot_run(argv[0], errno);
	message("%s", last_error());
	_exit(status);
}

int workload_fork(struct workload *workload, char **argv, const sigset_t *mask)
{
	char own_name[16] = "";
	int gate[2];
	pid_t pid;

	if (pipe2(gate, O_CLOEXEC))
		return fail("cannot make a pipe: %m");
	workload->nr_strangers = list_children(&workload->strangers);
	/* Orphans come to us, so that workload_end() can find them. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	/* The child inherits the name, so it is never traced under ours. */
	prctl(PR_GET_NAME, own_name);
	prctl(PR_SET_NAME, basename(argv[0]));
	pid = fork();
	if (!pid) {
		close(gate[1]);
		prctl(PR_SET_PDEATHSIG, workload->orphan_signal);
		run_child(argv, mask, gate[0], workload->outputs);
	}
	prctl(PR_SET_NAME, own_name);
	close(gate[0]);
	if (pid < 0) {
		close(gate[1]);
		return fail("cannot fork: %m; check the limit on processes");
	}
	workload->pid = pid;
	workload->gate = gate[1];
	return 0;
}

void workload_release(struct workload *workload)
{
	/* It fails only if the child was killed, which SIGCHLD will tell. */
	if (write(workload->gate, "", 1) < 0)
		kill(workload->pid, SIGKILL);
	close(workload->gate);
	workload->gate = -1;
}

bool workload_reap(struct workload *workload)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != workload->pid || workload->ended)
			continue;
		workload->ended = true;
		workload->status = WIFSIGNALED(status) ?
					   128 + WTERMSIG(status) :
					   WEXITSTATUS(status);
	}
	return workload->ended;
}

static bool is_listed(pid_t pid, const pid_t *pids, size_t count)
{
	while (count--)
		if (pids[count] == pid)
			return true;
	return false;
}

/* Signals the workload, or else its orphans. Returns whether there were any. */
static bool signal_survivors(struct workload *workload, int signal)
{
	bool found = false;
	size_t count;
	pid_t *pids;

	if (!workload_reap(workload)) {
		kill(workload->pid, signal);
		return true;
	}
	count = list_children(&pids);
	for (size_t i = 0; i < count; i++) {
		if (is_listed(pids[i], workload->strangers,
			      workload->nr_strangers))
			continue;
		kill(pids[i], signal);
		found = true;
	}
	free(pids);
	return found;
}

static bool child_ends_before(__u64 deadline_ns)
{
	struct timespec timeout = time_until(deadline_ns);
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	return monotonic_ns() < deadline_ns &&
	       (sigtimedwait(&signals, NULL, &timeout) > 0 || errno == EINTR);
}

void workload_end(struct workload *workload, int signal)
{
	__u64 deadline_ns = monotonic_ns() + GRACE_NS;

	if (!workload->pid)
		return;
	if (workload->gate >= 0)
		signal = SIGKILL;

	/* The workload has the first chance to end its own children. */
	if (!workload_reap(workload))
		kill(workload->pid, signal);
	while (!workload_reap(workload) && child_ends_before(deadline_ns))
		continue;
	while (signal_survivors(workload, SIGTERM) &&
	       child_ends_before(deadline_ns))
		continue;

	/* Bounded too, since a task can be stuck in the kernel. */
	deadline_ns = monotonic_ns() + 5 * GRACE_NS;
	while (signal_survivors(workload, SIGKILL) &&
	       child_ends_before(deadline_ns))
		continue;
}

void workload_free(struct workload *workload)
{
	if (workload->pid && workload->gate >= 0)
		close(workload->gate);
	free(workload->strangers);
}
