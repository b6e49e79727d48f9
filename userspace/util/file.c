// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/file.h"

int read_to_end(int fd, struct buffer *content)
{
	char block[65536];
	ssize_t got;

	do {
		got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)));
		buffer_append(content, block, got < 0 ? 0 : got);
	} while (got > 0);
	return got < 0 ? -1 : 0;
}

int read_file(const char *path, struct buffer *content)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int result;

	if (fd < 0)
		return -1;
	result = read_to_end(fd, content);
	close(fd);
	return result;
}

char *read_first_line(const char *path)
{
	struct buffer content = {};

	if (read_file(path, &content)) {
		buffer_free(&content);
		return NULL;
	}
	*strchrnul(content.data, '\n') = '\0';
	return content.data;
}

int read_number(const char *path, __u64 *value)
{
	char *line = read_first_line(path), *end;
	bool is_number;

	if (!line)
		return -1;
	*value = strtoull(line, &end, 10);
	is_number = end != line && !*end;
	free(line);
	errno = EINVAL;
	return is_number ? 0 : -1;
}

int write_all(int fd, const void *data, size_t size)
{
	const char *rest = data;

	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, rest, size));

		if (written < 0)
			return -1;
		rest += written;
		size -= written;
	}
	return 0;
}

int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int result;

	if (fd < 0)
		return -1;
	result = write_all(fd, text, strlen(text));
	close(fd);
	return result;
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

int give_to_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
	struct stat status;
	uid_t uid;

	if (geteuid() || !user || !group)
		return 0;
	uid = strtoul(user, NULL, 10);
	if (!fstat(fd, &status) && status.st_uid == uid)
		return 0;
	return fchown(fd, uid, strtoul(group, NULL, 10));
}

static int spawn_tool(const char *const argv[], int output_fd, pid_t *pid)
{
	char *in_sbin = xasprintf("/sbin/%s", argv[0]);
	char *const *args = (char *const *)argv;
	posix_spawn_file_actions_t actions;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
	error = posix_spawnp(pid, argv[0], &actions, NULL, args, environ);
	if (error)
		error = posix_spawn(pid, in_sbin, &actions, NULL, args,
				    environ);
	posix_spawn_file_actions_destroy(&actions);
	free(in_sbin);
	errno = error;
	return error ? -1 : 0;
}

int run_tool(const char *const argv[], struct buffer *output)
{
	int result, status;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	result = spawn_tool(argv, ends[1], &pid);
	close(ends[1]);
	if (!result) {
		read_to_end(ends[0], output);
		if (output->size && output->data[output->size - 1] == '\n')
			output->data[--output->size] = '\0';
		result = waitpid(pid, &status, 0) < 0 || status;
	}
	close(ends[0]);
	return result;
}
