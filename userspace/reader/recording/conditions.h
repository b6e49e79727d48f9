/* SPDX-License-Identifier: GPL-2.0 */
/* The info records that say under which conditions a recording was made. */
#ifndef SCHEDFLOW_READER_RECORDING_CONDITIONS_H
#define SCHEDFLOW_READER_RECORDING_CONDITIONS_H

#include <stdbool.h>

#define UNAVAILABLE "unavailable"

/* Between items that have spaces of their own. */
#define ITEM_SEPARATOR " | "

/* X(name, what separates its items if it is a list) */
#define SYSTEM_CONDITIONS(X)                    \
	X(kernel, NULL)                         \
	X(kernel_build, NULL)                   \
	X(machine, NULL)                        \
	X(scheduler, NULL)                      \
	X(sched_features, " ")                  \
	X(slice_ns, NULL)                       \
	X(preemption, NULL)                     \
	X(hz, NULL)                             \
	X(cpu, NULL)                            \
	X(topology, NULL)                       \
	X(allowed_cpus, NULL)                   \
	X(governor, NULL)                       \
	X(energy_preference, NULL)              \
	X(turbo, NULL)                          \
	X(idle_driver, NULL)                    \
	X(idle_governor, NULL)                  \
	X(disabled_idle_states, ITEM_SEPARATOR) \
	X(clocksource, NULL)                    \
	X(kernel_command_line, " ")             \
	X(mitigations, ITEM_SEPARATOR)          \
	X(libc, NULL)

/* What the recorder was told, or chose. */
#define RUN_CONDITIONS(X) \
	X(policy, NULL)   \
	X(workload, NULL) \
	X(route, NULL)

/* A name follows each. The values are "CALLS NANOSECONDS", and a count. */
#define CALLBACK_KEY "sched_ext_callback."
#define EXT_EVENT_KEY "sched_ext_event."

struct condition_kind {
	const char *name;
	const char *separator;
};

/* Both lists. One without a name ends them. */
extern const struct condition_kind condition_kinds[];

bool list_has_item(const char *list, const char *separator, const char *item);

/*
 * Returns an allocated "NAME, BEFORE -> AFTER", or NULL if they are equal. Of a
 * list it gives only the items that differ.
 */
char *condition_change(const char *name, const char *before, const char *after);

#define POLICY_EXT 7

/* As chrt calls it, or "?". */
const char *policy_name(unsigned int number);

/* Returns "higher" or "lower"; or NULL, with the error set. */
const char *parse_better(const char *text);

#endif /* SCHEDFLOW_READER_RECORDING_CONDITIONS_H */
