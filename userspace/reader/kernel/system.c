// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "reader/kernel/system.h"
#include "util/file.h"
#include "util/message.h"

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3,
	};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, sets) &&
	       sets[capability / 32].effective & (1U << capability % 32);
}

int system_check_privilege(void)
{
	if (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN))
		return 0;
	return fail(
		"tracing needs root, or CAP_PERFMON and access to tracefs; run it with sudo");
}

int system_check_admin(void)
{
	if (has_capability(CAP_SYS_ADMIN))
		return 0;
	return fail(
		"unwind tables and names need CAP_SYS_ADMIN; run it with sudo");
}

bool system_may_raise_priority(void)
{
	return has_capability(CAP_SYS_NICE);
}

char *own_program(void)
{
	char *path = realpath("/proc/self/exe", NULL);

	if (!path)
		set_error(
			"cannot find the schedflow command itself: %m; mount /proc");
	return path;
}

char *system_lockdown(void)
{
	char *modes = read_first_line("/sys/kernel/security/lockdown");
	char *chosen = modes ? strchr(modes, '[') : NULL;
	char *mode;

	if (chosen)
		*strchrnul(chosen, ']') = '\0';
	mode = xstrdup(chosen ? chosen + 1 : "none");
	free(modes);
	return mode;
}

int system_check_lockdown(void)
{
	char *mode = system_lockdown();
	bool forbidden = !strcmp(mode, "confidentiality");

	free(mode);
	if (forbidden)
		return fail(
			"kernel lockdown (confidentiality) forbids tracing; boot with lockdown=integrity or without lockdown");
	return 0;
}

static bool has_eevdf(void)
{
	struct utsname system;
	unsigned long major;
	char *rest;

	uname(&system);
	major = strtoul(system.release, &rest, 10);
	return major > 6 ||
	       (major == 6 && *rest && strtoul(rest + 1, NULL, 10) >= 6);
}

char *system_scheduler(void)
{
	/* The file exists only while a scheduler is loaded. */
	char *ops = read_first_line("/sys/kernel/sched_ext/root/ops");
	char *state = read_first_line("/sys/kernel/sched_ext/state");
	__u64 takes_all = 1;
	char *name;

	read_number("/sys/kernel/sched_ext/switch_all", &takes_all);
	if (ops && state && !strcmp(state, "enabled"))
		name = xasprintf("sched_ext:%s%s", ops,
				 takes_all ? "" : " (partial)");
	else
		name = xstrdup(has_eevdf() ? "EEVDF" : "CFS");
	free(ops);
	free(state);
	return name;
}

__u64 system_sched_ext_loads(void)
{
	__u64 count;

	return read_number("/sys/kernel/sched_ext/enable_seq", &count) ? 0 :
									 count;
}

char *system_clocksource(void)
{
	return read_first_line(
		"/sys/devices/system/clocksource/clocksource0/current_clocksource");
}

char *system_cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *entry;
	char *root = NULL;

	if (!mounts)
		return NULL;
	while (!root && (entry = getmntent(mounts)))
		if (!strcmp(entry->mnt_type, "cgroup2"))
			root = xstrdup(entry->mnt_dir);
	endmntent(mounts);
	return root;
}
