/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two accounts of elapsed time: what each CPU did, and the critical path. A
 * session with the option wakeups_only has neither. records.h has the rules.
 */
#ifndef _UAPI_SCHEDFLOW_ELAPSED_H
#define _UAPI_SCHEDFLOW_ELAPSED_H

#include "counts.h"

/* clang-format off */
#define SF_OWNERS(X)							\
	X(SF_OF_OTHERS, "others")					\
	X(SF_OF_WORKLOAD, "own")

/*
 * The first is the path of the last task to exit; a child of the process that
 * started the session outranks all others. The second is the path that spent the
 * least time asleep or ended, for a run whose length a timer has set.
 */
#define SF_CRITICAL_KINDS(X)						\
	X(SF_CRITICAL_COMMAND, "command")				\
	X(SF_CRITICAL_WORK, "work")

enum sf_owner { SF_OWNERS(SF_AS_ENUM) SF_NR_OWNERS };
enum sf_critical_kind { SF_CRITICAL_KINDS(SF_AS_ENUM) SF_NR_CRITICAL_KINDS };
/* clang-format on */

/* The first four sums add up to elapsed time. A CPU that is offline is idle. */
struct sf_cpu_record {
	struct sf_record head;
	__u32 cpu;
	__u32 pad;
	__u64 own_ns; /* traced tasks ran, or had their stacks taken */
	__u64 others_ns;
	__u64 idle_waiting_ns; /* at least: a traced task that may run here waited */
	__u64 idle_ns;
	__u64 waited_ns; /* the traced tasks' waits that ended here */
	__u64 allowed_ns; /* their run time anywhere, while they could run here; sampled */
};

/* The role of the time from the end of a path's last task to the stop. */
#define SF_END_ROLE_NAME "(until tracing stopped)"

struct sf_critical_part {
	__u32 role;
	__u32 state;
	__u32 culprit; /* or SF_ROLE_NONE */
	__u32 pad;
	__u64 ns;
};

/* Only once the session has stopped. The parts add up to its length, largest first. */
struct sf_critical_record {
	struct sf_record head;
	__u32 kind;
	__u32 nr_parts;
	__u64 undelayed_ns; /* the longest chain of the same work, if no task ever waited */
	struct sf_critical_part parts[];
};

#endif /* _UAPI_SCHEDFLOW_ELAPSED_H */
