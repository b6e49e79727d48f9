// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "reader/kernel/policy.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/units.h"

#define MAX_PRIORITY 99
#define MOST_CPUS 8192

int policy_parse(const char *text, struct policy *policy)
{
	size_t length = strcspn(text, ":");

	for (int i = 0; i <= POLICY_EXT; i++) {
		bool is_rt = i == SCHED_FIFO || i == SCHED_RR;
		const char *name = policy_name(i);
		__u64 priority = is_rt;

		/* A deadline task cannot fork. */
		if (*name == '?' || i == SCHED_DEADLINE ||
		    strlen(name) != length || strncmp(name, text, length) != 0)
			continue;
		if (text[length] &&
		    (!is_rt || parse_count("", text + length + 1, &priority) ||
		     priority > MAX_PRIORITY))
			break;
		*policy = (struct policy){ i, (int)priority };
		return 0;
	}
	return fail(
		"'%s' is not a policy: use other, batch, idle, ext, fifo[:1-99] or rr[:1-99]",
		text);
}

int policy_apply(const struct policy *policy, pid_t pid)
{
	struct sched_param parameters = { policy->priority };
	const char *name = policy_name(policy->number);

	if (sched_setscheduler(pid, policy->number, &parameters))
		return fail("cannot set the policy %s: %m; %s", name,
			    errno == EINVAL ?
				    "use a kernel that has it" :
				    "run as root, in a cgroup that may use it");
	if (sched_getscheduler(pid) != policy->number)
		return fail("the policy %s was set, but did not hold", name);
	return 0;
}

int nice_apply(const char *text, pid_t pid)
{
	char *end;
	long nice = strtol(text, &end, 10);

	if (end == text || *end || nice < PRIO_MIN || nice >= PRIO_MAX)
		return fail("'%s' is not a nice value from -20 to 19", text);
	if (pid && setpriority(PRIO_PROCESS, pid, (int)nice))
		return fail("cannot set the nice value %ld: %m; run as root",
			    nice);
	return 0;
}

static bool add_cpus(const char *range, cpu_set_t *sets, size_t size)
{
	unsigned long first, last;
	char *end;

	if (!strspn(range, DIGITS))
		return false;
	first = strtoul(range, &end, 10);
	last = *end == '-' && strspn(end + 1, DIGITS) ?
		       strtoul(end + 1, &end, 10) :
		       first;
	if (*end || first > last || last >= MOST_CPUS)
		return false;
	for (; first <= last; first++)
		CPU_SET_S(first, size, sets);
	return true;
}

int cpus_apply(const char *text, pid_t pid)
{
	cpu_set_t sets[MOST_CPUS / CPU_SETSIZE] = {};
	struct lines ranges = lines_split(text, ", ");
	bool is_list = ranges.count;

	if (!strcasecmp(text, "all"))
		memset(sets, 0xff, sizeof(sets));
	else
		for (size_t i = 0; i < ranges.count; i++)
			is_list &=
				add_cpus(ranges.items[i], sets, sizeof(sets));
	lines_free(&ranges);
	if (!is_list)
		return fail("'%s' is not all, or a list of CPUs such as 0-3,8",
			    text);
	if (pid && sched_setaffinity(pid, sizeof(sets), sets))
		return fail(
			"cannot keep the command on the CPUs %s: %m; name some that are online, and in this cpuset",
			text);
	return 0;
}
