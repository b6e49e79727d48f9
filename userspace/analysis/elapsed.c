// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/elapsed.h"
#include "reader/recording/metrics.h"
#include "util/map.h"
#include "util/sort.h"

/* A CPU counts if this share as much of the work could run there as on any other. */
#define LEAST_ALLOWED 0.05

/* Of the CPUs' time: idle with nothing waiting; and the workload's runs and waits. */
#define MOST_IDLE_IF_BUSY 0.25
#define LEAST_DEMAND_IF_BUSY 0.9

/* Of a path, asleep for a timer. Running sooner may then only lengthen the sleep. */
#define MOST_PACED 0.25

const char *const term_names[] = { "own", "others", "idle_waiting", "idle" };
const char *const critical_kind_names[] = { SF_CRITICAL_KINDS(SF_AS_NAME) };

static __u64 usable_ns(const struct sf_cpu_record *cpu)
{
	return cpu->allowed_ns > cpu->own_ns ? cpu->allowed_ns : cpu->own_ns;
}

static __u64 take(__u64 *left_ns, __u64 ns)
{
	ns = ns < *left_ns ? ns : *left_ns;
	*left_ns -= ns;
	return ns;
}

/* A snapshot of a running session can miss a slice that is just ending. */
static void add_cpu(struct ledger *ledger, const struct sf_cpu_record *cpu,
		    __u64 left_ns)
{
	ledger->cpus++;
	ledger->ns[TERM_OWN] += take(&left_ns, cpu->own_ns);
	ledger->ns[TERM_OTHERS] += take(&left_ns, cpu->others_ns);
	ledger->ns[TERM_IDLE_WAITING] += take(&left_ns, cpu->idle_waiting_ns);
	ledger->ns[TERM_IDLE] += left_ns;
}

static void add_part(struct ledger *ledger, struct map *places,
		     const struct role *role, enum term term, __u64 ns)
{
	const __u32 key[] = { role ? role->id : 0, term };
	size_t *place;

	if (!ns)
		return;
	place = map_find_or_add(places, key, sizeof(key), sizeof(*place));
	if (!*place) {
		*ARRAY_PUSH(ledger->parts, ledger->count) =
			(struct ledger_part){ role, term, 0 };
		*place = ledger->count;
	}
	assert(ledger->parts);
	ledger->parts[*place - 1].ns += ns;
}

static int compare_parts(const void *left, const void *right)
{
	return compare_numbers(((const struct ledger_part *)right)->ns,
			       ((const struct ledger_part *)left)->ns);
}

static void add_parts(struct ledger *ledger, const struct snapshot *snapshot,
		      const struct map *cpus)
{
	struct map places = {};
	__u64 left_ns[NR_TERMS];

	memcpy(left_ns, ledger->ns, sizeof(left_ns));
	for_each_entry(entry, snapshot, SF_TABLE_CPU_ROLES) {
		const struct sf_waits_record *ran = entry->waits;
		enum term term = ran->second == SF_OF_WORKLOAD ? TERM_OWN :
								 TERM_OTHERS;

		if (map_find(cpus, &ran->first, sizeof(ran->first)))
			add_part(ledger, &places, entry->role, term,
				 take(&left_ns[term], ran->ns));
	}
	for (int term = 0; term < NR_TERMS; term++)
		add_part(ledger, &places,
			 term <= TERM_OTHERS ?
				 snapshot_role(snapshot, SF_ROLE_OTHER) :
				 NULL,
			 term, left_ns[term]);
	ARRAY_SORT(ledger->parts, ledger->count, compare_parts);
	map_free(&places);
}

struct ledger ledger_of(const struct snapshot *snapshot)
{
	__u64 elapsed_ns = snapshot_elapsed_ns(snapshot);
	double most_ns = 0, waited_ns = 0, all_ns;
	struct ledger ledger = {};
	struct map cpus = {};

	for_each_entry(entry, snapshot, SF_TABLE_CPUS)
		most_ns = fmax(most_ns, (double)usable_ns(entry->cpu));
	for_each_entry(entry, snapshot, SF_TABLE_CPUS) {
		const struct sf_cpu_record *cpu = entry->cpu;

		if ((double)usable_ns(cpu) < LEAST_ALLOWED * most_ns)
			continue;
		map_find_or_add(&cpus, &cpu->cpu, sizeof(cpu->cpu), 1);
		add_cpu(&ledger, cpu, elapsed_ns);
		waited_ns += (double)cpu->waited_ns;
	}
	all_ns = (double)ledger.cpus * (double)elapsed_ns;
	ledger.is_busy = all_ns &&
			 (double)ledger.ns[TERM_IDLE] <=
				 MOST_IDLE_IF_BUSY * all_ns &&
			 (double)ledger.ns[TERM_OWN] + waited_ns >=
				 LEAST_DEMAND_IF_BUSY * all_ns;
	add_parts(&ledger, snapshot, &cpus);
	map_free(&cpus);
	return ledger;
}

/* With a @waker of SF_ROLE_NONE, it adds up all sleeps. */
static __u64 asleep_ns(const struct sf_critical_record *path, __u32 waker)
{
	__u64 ns = 0;

	for_each_part(part, path)
		if (part->state == SF_SLEEP &&
		    (!waker || part->culprit == waker))
			ns += part->ns;
	return ns;
}

const struct sf_critical_record *
critical_path_of(const struct recording *recording)
{
	const struct snapshot *snapshot = &recording->snapshot;
	const struct sf_critical_record *command =
		snapshot->critical[SF_CRITICAL_COMMAND];
	const struct sf_critical_record *work =
		snapshot->critical[SF_CRITICAL_WORK];
	__u64 elapsed_ns = snapshot_elapsed_ns(snapshot);

	if (!command || !recording_ran_to_its_end(recording))
		return work;
	if (work && elapsed_ns - asleep_ns(work, SF_ROLE_NONE) >
			    2 * (elapsed_ns - asleep_ns(command, SF_ROLE_NONE)))
		return work;
	return command;
}

const char *why_no_critical_path(const struct recording *recording)
{
	const struct snapshot *snapshot = &recording->snapshot;

	if (snapshot->begin->last_type < SF_RECORD_CRITICAL)
		return "the recording is older than that; record it again";
	if (!snapshot_has_table(snapshot, SF_TABLE_CPUS))
		return "it was recorded with --wakeups-only";
	if (recording_is_window(recording))
		return "only a whole run has one";
	return snapshot->begin->flags & SF_BEGIN_FINAL ?
		       "no task outside the kernel was traced" :
		       "tracing had not stopped";
}

static bool is_on_path(const struct sf_critical_record *path,
		       const struct role *role)
{
	for_each_part(part, path)
		if (role && part->role == role->id)
			return true;
	return false;
}

/* Where every task is traced, most are no part of the command's work. */
static __u64 work_ns(const struct snapshot *snapshot,
		     const struct ledger *ledger,
		     const struct sf_critical_record *path)
{
	bool traces_all = !*pairs_get(&snapshot->options, "pids", "") &&
			  !*pairs_get(&snapshot->options, "cgroup", "");
	__u64 ns = 0;

	for (size_t i = 0; i < ledger->count; i++)
		if (ledger->parts[i].term == TERM_OWN &&
		    (!traces_all || is_on_path(path, ledger->parts[i].role)))
			ns += ledger->parts[i].ns;
	return ns;
}

struct headroom headroom_of(const struct recording *recording)
{
	const struct sf_critical_record *path = critical_path_of(recording);
	const struct snapshot *snapshot = &recording->snapshot;
	double elapsed_ns = (double)snapshot_elapsed_ns(snapshot);
	struct headroom headroom = {};
	struct ledger ledger;

	if (!path || !elapsed_ns)
		return (struct headroom){ .why_not =
						  "there is no critical path" };
	if (path->kind != SF_CRITICAL_COMMAND ||
	    (double)asleep_ns(path, SF_ROLE_TIMER) > MOST_PACED * elapsed_ns)
		return (struct headroom){
			.why_not = recording_ran_to_its_end(recording) ?
					   "timers set the pace" :
					   "the run was stopped before its end"
		};
	if (snapshot_counter(snapshot, SF_COUNT_UNTRACKED))
		return (struct headroom){
			.why_not = "some tasks were not followed"
		};

	ledger = ledger_of(snapshot);
	headroom.chain_ns = path->undelayed_ns;
	headroom.floor_ns =
		work_ns(snapshot, &ledger, path) / (ledger.cpus ?: 1);
	headroom.gain = fmax(0, 1 - fmax((double)headroom.chain_ns,
					 (double)headroom.floor_ns) /
						elapsed_ns);
	free(ledger.parts);
	return headroom;
}

double ns_per_operation(double value, const char *unit)
{
	struct scale scale = scale_of(unit ?: "");
	double ns = NS_PER_S / (value * scale.factor);

	return scale_is_rate(&scale) && isfinite(ns) && ns > 0 ? ns : 0;
}

double run_ns_per_operation(const struct recording *recording)
{
	const struct pairs *info = &recording->info;
	double ns = 0;

	for (size_t i = 0; !ns && i < metrics_count(info); i++)
		ns = ns_per_operation(strtod(metric_info(info, i, NULL, "0"),
					     NULL),
				      metric_info(info, i, "unit", NULL));
	return recording_is_window(recording) ? 0 : ns;
}
