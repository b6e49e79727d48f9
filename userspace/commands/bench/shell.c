// SPDX-License-Identifier: GPL-2.0
/* Runs the user's commands, and the part of a setting that consists of them. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/bench/journal.h"
#include "commands/record/watch.h"
#include "util/clock.h"
#include "util/message.h"

#define SEPARATOR ";;"

/* How long a command may go on once the user has asked to stop. */
#define GRACE_NS (10 * NS_PER_S)

enum {
	ON,
	OFF,
	CHECK,
	NR_COMMANDS
};

pid_t shell_start(const struct shell *shell, const char *command,
		  int parent_death_signal)
{
	pid_t pid = fork();

	if (pid < 0)
		return fail("cannot fork: %m; check the limit on processes");
	if (pid)
		return pid;
	setsid();
	prctl(PR_SET_PDEATHSIG, parent_death_signal);
	signal(SIGINT, SIG_DFL);
	sigprocmask(SIG_SETMASK, shell->mask, NULL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(shell->log, STDOUT_FILENO);
	dup2(shell->log, STDERR_FILENO);
	if (!shell->folder || !chdir(shell->folder))
		execl("/bin/sh", "sh", "-c", command, NULL);
	_exit(127);
}

static int run_command(const struct shell *shell, const char *command)
{
	pid_t pid = shell_start(shell, command, 0);
	__u64 calm_ns = monotonic_ns();
	int status = 0;

	if (pid < 0)
		return -1;
	while (!waitpid(pid, &status, WNOHANG)) {
		if (!stop_is_pending())
			calm_ns = monotonic_ns();
		else if (monotonic_ns() - calm_ns > GRACE_NS)
			kill(-pid, SIGKILL);
		usleep(10000);
	}
	if (!status)
		return 0;
	return fail("'%s' ended with status %d", command,
		    WIFEXITED(status) ? WEXITSTATUS(status) :
					128 + WTERMSIG(status));
}

static struct lines split_commands(const char *value)
{
	struct lines commands = {};

	for (;;) {
		const char *end = strstr(value, SEPARATOR) ?:
							     strchr(value, '\0');
		const char *last = end;

		value += strspn(value, " ");
		while (last > value && last[-1] == ' ')
			last--;
		lines_add(&commands, "%.*s",
			  last > value ? (int)(last - value) : 0, value);
		if (!*end)
			return commands;
		value = end + strlen(SEPARATOR);
	}
}

static int check_commands(const char *value)
{
	struct lines commands = split_commands(value);
	bool is_sound = commands.count > OFF && commands.count <= NR_COMMANDS;

	for (size_t i = 0; i < commands.count; i++)
		is_sound &= commands.items[i][0] != '\0';
	lines_free(&commands);
	return is_sound ?
		       0 :
		       fail("give 'commands:ON ;; OFF' or 'commands:ON ;; OFF ;; CHECK'");
}

static int run_one(const struct part *part, size_t which)
{
	struct lines commands = split_commands(part->value);
	int result = which < commands.count ?
			     run_command(part->shell, commands.items[which]) :
			     0;

	lines_free(&commands);
	return result;
}

static int apply_commands(struct part *part)
{
	struct lines commands = split_commands(part->value);

	free(part->saved);
	part->saved = xstrdup(commands.items[OFF]);
	lines_free(&commands);
	if (journal_add(part, part->saved))
		return -1;
	/* One that fails may have done half of its work. */
	part->is_applied = true;
	return run_one(part, ON);
}

static int verify_commands(struct part *part)
{
	return run_one(part, CHECK);
}

static int restore_commands(struct part *part)
{
	return run_command(part->shell, part->saved);
}

const struct part_kind commands_part = {
	.prefix = "commands:",
	.takes_the_rest = true,
	.check = check_commands,
	.apply = apply_commands,
	.verify = verify_commands,
	.restore = restore_commands,
};
