// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "reader/kernel/tracefs.h"
#include "reader/recording/records.h"
#include "util/file.h"
#include "util/message.h"

int tracefs_mount(void)
{
	struct statfs mounted;

	if (!statfs(TRACEFS, &mounted) && mounted.f_type == TRACEFS_MAGIC)
		return 0;
	if (!mount("tracefs", TRACEFS, "tracefs",
		   MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
		return 0;
	return fail("cannot mount tracefs on " TRACEFS ": %m; %s",
		    errno == ENOENT || errno == ENODEV ?
			    "use a kernel with CONFIG_TRACING, and mount /sys" :
			    "run it as root, outside any container");
}

static int open_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == EPERM || errno == EACCES)
		return fail(
			"cannot open %s: %m; run it as root, outside any container and without lockdown=confidentiality",
			path);
	return fail("cannot open %s: %m; run 'schedflow check'", path);
}

int tracefs_open_control(void)
{
	return open_file(TRACEFS_SCHEDFLOW "/control");
}

int tracefs_open_snapshot(void)
{
	return open_file(TRACEFS_SCHEDFLOW "/snapshot");
}

int tracefs_open_tables(void)
{
	return open_file(TRACEFS_SCHEDFLOW "/tables");
}

int tracefs_command(int control, const char *command)
{
	char reason[512] = "";
	ssize_t length;
	int error;

	if (write(control, command, strlen(command)) >= 0)
		return 0;
	error = errno;
	length = pread(control, reason, sizeof(reason) - 1, 0);
	if (length > 0 && reason[length - 1] == '\n')
		reason[length - 1] = '\0';
	errno = error;
	return fail("%s", *reason ? reason : strerror(error));
}

bool tracefs_has_tripped(void)
{
	__u64 tripped;

	return !read_number(TRACEFS_SCHEDFLOW "/tripped", &tripped) && tripped;
}

int tracefs_read_snapshot(int snapshot, struct buffer *bytes)
{
	bytes->size = 0;
	if (read_to_end(snapshot, bytes))
		return fail("cannot read the snapshot: %m");
	return records_check_snapshot(bytes);
}
