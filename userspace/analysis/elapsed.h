/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two accounts of one run's elapsed time. The ledger explains a run that is short
 * of CPUs, and the critical path one that waits on its own chain of work.
 *
 * Say that make -j4 takes 10 s on 2 CPUs beside a hog. Its path is mostly queueing
 * behind other compilers, which costs nothing, as the CPUs do its work meanwhile. The
 * ledger says that of 2 x 10 s, the compilers had 14 and the hog 6.
 */
#ifndef SCHEDFLOW_ANALYSIS_ELAPSED_H
#define SCHEDFLOW_ANALYSIS_ELAPSED_H

#include "reader/recording/reader.h"

enum term {
	TERM_OWN,
	TERM_OTHERS,
	TERM_IDLE_WAITING,
	TERM_IDLE,
	NR_TERMS
};

extern const char *const term_names[NR_TERMS];
extern const char *const critical_kind_names[SF_NR_CRITICAL_KINDS];

struct ledger_part {
	const struct role *role; /* NULL for idle time */
	enum term term;
	__u64 ns;
};

/* Its terms add up to @cpus times the elapsed time, and so do its parts. */
struct ledger {
	__u64 cpus; /* that the workload may use; 0 if there is no ledger */
	__u64 ns[NR_TERMS];
	bool is_busy; /* the workload had work for them nearly all the time */
	struct ledger_part *parts; /* allocated; the largest first */
	size_t count;
};

struct ledger ledger_of(const struct snapshot *snapshot);

/*
 * The command's critical path; or that of the work, where the command only marks time
 * or was stopped. NULL if there is none.
 */
const struct sf_critical_record *
critical_path_of(const struct recording *recording);

/* Why there is no such path. */
const char *why_no_critical_path(const struct recording *recording);

/* The least time that the run could take, if no task ever waited for a CPU. */
struct headroom {
	const char *why_not; /* else the rest is known */
	__u64 chain_ns; /* its longest chain of work */
	__u64 floor_ns; /* its work, divided by its CPUs */
	double gain; /* the share of the run beyond the greater of those */
};

struct headroom headroom_of(const struct recording *recording);

/* The time for each operation, if the benchmark's figure in @unit is a rate; else 0. */
double ns_per_operation(double value, const char *unit);

/* Likewise, for the first such figure of a whole run. */
double run_ns_per_operation(const struct recording *recording);

#endif /* SCHEDFLOW_ANALYSIS_ELAPSED_H */
