// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

#include "reader/kernel/policy.h"
#include "util/message.h"
#include "util/units.h"

#define MAX_PRIORITY 99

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
