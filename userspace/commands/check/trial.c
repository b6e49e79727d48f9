// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/check/trial.h"
#include "reader/kernel/tracefs.h"
#include "util/message.h"

/* A workload takes three seconds at most, unless a firewall drops its packets. */
#define PATIENCE_S 60

static volatile sig_atomic_t is_interrupted;

static void on_signal(int signal)
{
	(void)signal;
	is_interrupted = true;
}

void trials_catch_signals(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT,
				       SIGTERM };
	const struct sigaction action = { .sa_handler = on_signal };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
	/* If it was ignored, waitpid() would find no child. */
	signal(SIGCHLD, SIG_DFL);
}

/* The child starts once *@gate has been closed. */
static pid_t fork_workload(const struct script *script, struct truth *truth,
			   int *gate)
{
	int ends[2];
	pid_t pid;
	char byte;

	if (pipe(ends))
		return fail("cannot make a pipe: %m");
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ends[1]);
		if (read(ends[0], &byte, 1))
			_exit(1);
		alarm(PATIENCE_S);
		perform(script, truth);
	}
	if (pid < 0) {
		set_error("cannot fork: %m; check the limit on processes");
		close(ends[1]);
	}
	close(ends[0]);
	*gate = ends[1];
	return pid;
}

static int start_session(int control, pid_t pid, enum tracing tracing)
{
	char pids[32];

	snprintf(pids, sizeof(pids), "pids=%d", pid);
	if (control < 0 || tracefs_command(control, pids) ||
	    (tracing == TRACING_WAKEUPS_ONLY &&
	     tracefs_command(control, "wakeups_only=1")) ||
	    tracefs_command(control, "start"))
		return fail("cannot start tracing: %s", last_error());
	return 0;
}

static int finish_session(int control, struct snapshot *snapshot)
{
	int file, result;

	if (tracefs_command(control, "stop"))
		return fail("cannot stop tracing: %s", last_error());
	file = tracefs_open_snapshot();
	if (file < 0)
		return -1;
	result = tracefs_read_snapshot(file, &snapshot->bytes);
	close(file);
	return result ?: snapshot_parse(snapshot);
}

static int await_workload(pid_t pid, struct truth *truth)
{
	int status = 0;

	do {
		if (is_interrupted)
			kill(pid, SIGKILL);
	} while (waitpid(pid, &status, 0) < 0 && errno == EINTR);
	if (is_interrupted)
		return fail("interrupted");
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		truth->error = ETIMEDOUT;
	if (status && !truth->error)
		return fail("a workload was killed; see dmesg");
	return 0;
}

static int run_child(struct trial *trial, const struct script *script,
		     enum tracing tracing, struct truth *shared)
{
	int gate = -1, control = -1, result = 0;
	/* First, so that the child never holds the session. */
	pid_t pid = fork_workload(script, shared, &gate);

	if (pid < 0)
		return -1;
	if (tracing != TRACING_OFF) {
		control = tracefs_open_control();
		result = start_session(control, pid, tracing);
	}
	if (result)
		kill(pid, SIGKILL);
	close(gate);
	if (result)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	else
		result = await_workload(pid, shared);
	if (control < 0)
		return result;
	result = result ?: finish_session(control, &trial->snapshot);
	close(control);
	return result;
}

int trial_run(struct trial *trial, const struct script *script,
	      enum tracing tracing)
{
	struct truth *shared = mmap(NULL, sizeof(*shared),
				    PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int result;

	if (shared == MAP_FAILED)
		return fail("cannot map a page: %m");
	result = run_child(trial, script, tracing, shared);
	trial->truth = *shared;
	munmap(shared, sizeof(*shared));
	return result;
}

const struct sf_role_record *trial_actor(const struct trial *trial, int actor)
{
	static const struct sf_role_record unseen;

	for (size_t i = 0; i < trial->snapshot.nr_roles; i++) {
		const struct role *role = &trial->snapshot.roles[i];

		if (role->stats && !strcmp(role->name, actor_names[actor]))
			return role->stats;
	}
	return &unseen;
}
