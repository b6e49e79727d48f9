// SPDX-License-Identifier: GPL-2.0
#include <linux/mount.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "reader/kernel/knobs.h"
#include "util/file.h"

#define DEBUGFS "/sys/kernel/debug"

/* A mount that is attached nowhere: nobody else sees it, and it goes with us. */
static long mount_privately(void)
{
	long context = syscall(SYS_fsopen, "debugfs", FSOPEN_CLOEXEC);
	long mount = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close((int)context);
	return mount;
}

static char *path_of(const char *name)
{
	static long mount = -1;

	if (mount < 0 && !file_exists(DEBUGFS "/sched"))
		mount = mount_privately();
	return mount < 0 ? xasprintf(DEBUGFS "/sched/%s", name) :
			   xasprintf("/proc/self/fd/%ld/sched/%s", mount, name);
}

char *knob_read(const char *name)
{
	char *path = path_of(name);
	char *line = read_first_line(path);

	free(path);
	return line;
}

int knob_write(const char *name, const char *value)
{
	char *path = path_of(name);
	int result = write_file(path, value);

	free(path);
	return result;
}

const char *slice_knob(void)
{
	static const char of_cfs[] = "min_granularity_ns";
	char *path = path_of(of_cfs);
	bool is_cfs = file_exists(path);

	free(path);
	return is_cfs ? of_cfs : "base_slice_ns";
}
