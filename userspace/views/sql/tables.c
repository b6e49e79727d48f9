// SPDX-License-Identifier: GPL-2.0
/* What each table and column means, for somebody who has read nothing else. */
#include <schedflow/records.h>

#include "views/sql/schema.h"

/* clang-format off */
const char schema_preface[] =
"-- What schedflow recorded of the Linux scheduler, in SQLite's dialect.\n"
"--\n"
"-- A run is one recording. A role is a name shared by tasks, with a star for each number:\n"
"-- worker-7 is 'worker-*'. Compare it with =, since the star is part of the name. A waker or\n"
"-- culprit can also be 'timer', 'irq:NAME' or 'softirq:NAME'. A name in brackets is no task:\n"
"-- '(idle)' is an idle CPU, '(short waits)' are waits too short to be given a culprit, and\n"
"-- '(other)', '(earlier)' and '(elsewhere)' are what found no room or was forgotten.\n"
"--\n"
"-- A wait is time in which a task could run but has no CPU. Its culprits are the roles that\n"
"-- ran meanwhile. A flow is one piece of work on its way from task to task, such as a\n"
"-- request; its path is the list of roles, and each task's part is a hop.\n"
"--\n"
"-- Each column that ends in ns is in nanoseconds. It is a sum unless it says otherwise, so\n"
"-- divide by the row's count for a mean, with 1.0 * to avoid integer division. Percentiles\n"
"-- are within 6.25%, and cannot be added up. NULL means not measured, and never 0.\n"
"--\n"
"-- Every table starts with:\n"
"--   run       1 for the first file given, 2 for the next, and so on\n"
"--   side      'before' or 'after' --vs; without --vs the run's label, or else its scheduler\n"
"-- With several files, group or join by run, or the runs are added up.\n"
"--\n"
"-- A table that says so has a companion, NAME" BY_INTERVAL ", with a row for each interval,\n"
"-- usually a second, in which the row had anything. It has these columns besides:\n"
"--   interval  1 for the run's first\n"
"--   since_ns  its start, from the start of tracing\n"
"--   until_ns  its end\n"
"--   mid_s     its middle, in seconds. For 3 s to 4 s, ask for mid_s BETWEEN 3 AND 4.\n"
"-- A role's time in each state is split among the intervals. A flow, and a wait with its\n"
"-- culprits, count in the interval in which they ended.\n";

const char *const state_meanings[SF_NR_STATES] = {
	[SF_RUN] = "on a CPU, with any interrupts",
	[SF_SLEEP] = "asleep",
	[SF_WAKING] = "being woken, before it is on a runqueue",
	[SF_QUEUE] = "woken, and waiting for a CPU",
	[SF_PREEMPT] = "preempted, and waiting for a CPU",
	[SF_YIELD] = "waiting for a CPU after sched_yield()",
	[SF_THROTTLE] = "held back by a bandwidth limit, such as cpu.max",
	[SF_PROBE] = "in schedflow, which was taking its stack",
	[SF_BACKLOG] = "in a pipe or socket, until its busy receiver read it",
	[SF_DEVICE] = "asleep for a device, in the middle of the work",
	[SF_BLOCKED] = "asleep for a lock or the like, in the middle of the work",
	[SF_LATE] = "from when its timer was due until that fired",
};

#define COLUMNS(...) (const struct sql_column[]){ __VA_ARGS__, {} }
/* A column has a name, a meaning, and perhaps a place to take its value from. */
#define COLUMN(of_kind, its_name, meaning, ...) \
	{ .kind = (of_kind), .name = (its_name), .about = (meaning), __VA_OPT__(.from = __VA_ARGS__) }
#define TEXT(...) COLUMN(SQL_TEXT, __VA_ARGS__)
#define INTEGER(...) COLUMN(SQL_INTEGER, __VA_ARGS__)
#define REAL(...) COLUMN(SQL_REAL, __VA_ARGS__)
#define TIME(...) COLUMN(SQL_TIME, __VA_ARGS__)

#define DELAY TIME("delay_ns", "scheduler delay: waking + queue + preempt + throttle")
#define MISSED INTEGER("most_in_other", "at most so many of its samples are in '(other)'; 0 if none")
#define KIND(from) TEXT("kind", "'end', 'loop' for a lap, or 'cut' after 16 hops", from)
#define PATH(from) TEXT("path", "its roles, as in 'timer > source > sink'", from)
#define HOP(from) COLUMN(SQL_PLACE, "hop", "from 0, which but for a loop is the origin and takes no time", from)
#define STATES COLUMN(SQL_STATES, "", "", "by_state/%s")
#define SAMPLE_COLUMNS COLUMNS(							\
	COLUMN(SQL_RANK, "rank", "from 1; paths with under 20 flows come last"),	\
	KIND("kind"), PATH("path"),						\
	COLUMN(SQL_MOMENT, "at_ns", "when it ended", "end_ns"),			\
	TIME("total_ns", "how long it took"),					\
	TIME("delay_ns", "the scheduler delay in that"),			\
	TIME("path_p50_ns", "the median of its path"))
#define SAMPLE_HOP_COLUMNS COLUMNS(						\
	COLUMN(SQL_RANK, "rank", "its flow's", "^"), HOP(""),			\
	TEXT("role", "whose hop it is"),					\
	INTEGER("tid", "the thread"),						\
	INTEGER("cpu", "the last that it ran on"),				\
	INTEGER("migrated", "1 if it changed CPUs, else 0"),			\
	COLUMN(SQL_MOMENT, "at_ns", "when it began", "start_ns"),		\
	DELAY, STATES,								\
	TEXT("culprit", "the role behind which it waited for longest, for a CPU or otherwise"),		\
	TIME("culprit_ns", "for how long"))

const struct sql_table described_tables[] = {
{ "runs", ".", false, NULL, "One row for each recording.", COLUMNS(
	TEXT("file", "its path, as it was given"),
	TEXT("label", "from record --label, or the name of bench's setting", "info/label"),
	TEXT("workload", "the command that was recorded", "info/workload"),
	TEXT("kernel", "its release", "info/kernel"),
	TEXT("scheduler", "'CFS', 'EEVDF' or 'sched_ext:NAME'", "info/scheduler"),
	INTEGER("cpus", "how many were online"),
	TIME("elapsed_ns", "how long tracing took"),
	REAL("metric", "the benchmark's own first figure; info has any others", "info/metric"),
	TEXT("metric_name", "what that figure is", "info/metric_name"),
	TEXT("metric_unit", "and its unit", "info/metric_unit"),
	REAL("headroom", "the share of elapsed time, 0 to 1, that no scheduler delay would save at most",
	     "headroom/at_most"),
	INTEGER("complete", "0 if the file is cut short or unfinished, else 1")) },
{ "roles", "roles", true, NULL, "Each traced role's time in each state, summed over its tasks.", COLUMNS(
	TEXT("role", "its name"),
	INTEGER("switches", "times that a task left its CPU"),
	INTEGER("preemptions", "of those, while it could have run on"),
	INTEGER("yields", "of those, by sched_yield()"),
	INTEGER("migrations", "moves to another CPU"),
	COLUMN(SQL_STATES, "", "", "%s_ns"), DELAY,
	TIME("interrupted_ns", "the part of run_ns that went to interrupts"),
	INTEGER("wakeups", "times that it was woken and got a CPU; mean latency is (waking + queue) / this", "histograms/wakeup_latency/count"),
	TIME("wakeup_p50_ns", "the median of their latency, which is waking + queue",
	     "histograms/wakeup_latency/p50_ns"),
	TIME("wakeup_p99_ns", "its 99th percentile", "histograms/wakeup_latency/p99_ns"),
	TIME("wakeup_max_ns", "its maximum, as a percentile", "histograms/wakeup_latency/max_ns"),
	INTEGER("still_waiting", "tasks that were waiting at the end; no sum"),
	INTEGER("tasks", "how many it had in the whole run; no sum", "traits/tasks"),
	REAL("nice", "their mean nice value at their end", "traits/nice"),
	REAL("allowed_cpus", "the mean number of CPUs that they could use then", "traits/allowed_cpus"),
	MISSED) },
{ "culprits", "culprits", true, NULL, "Who delayed whom. A victim's rows add up to all its waits.", COLUMNS(
	TEXT("victim", "the role that waited"),
	TEXT("culprit", "the role that had the CPU meanwhile; it can be the same"),
	TIME("ns", "how long the victim waited behind it: the sum of the next three"),
	TIME("wakeup_ns", "in waits after a wakeup", "by_wait/wakeup"),
	TIME("preempt_ns", "in waits after a preemption", "by_wait/preempt"),
	TIME("yield_ns", "in waits after sched_yield()", "by_wait/yield"), MISSED) },
{ "edges", "edges", true, NULL, "Who woke whom. A fork counts as a wakeup.", COLUMNS(
	TEXT("waker", "a role"),
	TEXT("wakee", "the role that it woke"),
	INTEGER("count", "wakeups"),
	INTEGER("handbacks", "replies that needed no wakeup, since the wakee had only been preempted"),
	TIME("sleep_ns", "the wakee's sleep that they ended"),
	TIME("waking_ns", "the wakee's time in being woken"),
	TIME("queue_ns", "its wait for a CPU after that; wakeup latency is these two together"),
	TIME("p50_ns", "the median wakeup latency"),
	TIME("p99_ns", "its 99th percentile; NULL with under 100 samples"),
	TIME("max_ns", "its maximum, as a percentile"),
	INTEGER("found_idle", "wakeups that found an idle CPU; needs --decisions", "decisions/outcomes/idle"),
	INTEGER("preempted", "those that took a CPU at once; likewise", "decisions/outcomes/preempted"),
	INTEGER("queued", "the others; likewise", "decisions/outcomes/queued"), MISSED) },
{ "channels", "channels", true, "without --wakeups-only", "Who sent messages to whom.", COLUMNS(
	TEXT("sender", "a role"),
	TEXT("receiver", "the role that read them"),
	TEXT("kind", "'pipe', 'unix', 'tcp', 'udp', 'eventfd' or 'marker'"),
	INTEGER("count", "messages; under load an estimate"),
	INTEGER("batched", "of those, taken by a read that had taken another"),
	INTEGER("bytes", "their size"),
	TIME("wait_ns", "from each send to its receive"),
	TIME("p50_ns", "the median of that"),
	TIME("p99_ns", "its 99th percentile; NULL with under 100 samples"),
	TIME("max_ns", "its maximum, as a percentile"), MISSED) },
{ "flows", "flows", true, NULL,
	"One row for each kind and path. Paths can share a beginning, so do not add them up.", COLUMNS(
	KIND("kind"), PATH("path"),
	INTEGER("count", "flows"),
	TIME("total_ns", "their time from start to end, which the states divide"),
	TIME("p50_ns", "the median of one flow's time"),
	TIME("p99_ns", "its 99th percentile"),
	TIME("max_ns", "its maximum, but for starts and exits; only for a whole run"),
	DELAY, STATES,
	INTEGER("migrated", "flows in which a task changed CPUs", "migrated/count"),
	TIME("migrated_ns", "their part of total_ns", "migrated/total_ns"), MISSED) },
{ "hops", "flows hops", true, NULL, "The time of each row of flows, divided by hop.", COLUMNS(
	KIND("^kind"), PATH("^path"), HOP(""),
	TEXT("role", "whose hop it is"),
	INTEGER("count", "flows of this path", "^count"),
	DELAY, STATES,
	TIME("interrupted_ns", "the part of run_ns that went to interrupts")) },
{ "hop_culprits", "flows hops culprits", true, NULL, "Behind whom each hop waited for a CPU.", COLUMNS(
	KIND("^^kind"), PATH("^^path"), HOP("^"),
	TEXT("role", "whose hop it is", "^role"),
	INTEGER("count", "flows of this path", "^^count"),
	TEXT("culprit", "the role that had the CPU meanwhile"),
	TEXT("wait", "how the wait began: 'wakeup', 'preempt' or 'yield'"),
	TIME("ns", "how long")) },
{ "causes", "flows hops causes", true, NULL, "What lay behind each hop's backlog, device, blocked and late time.",
	COLUMNS(
	KIND("^^kind"), PATH("^^path"), HOP("^"),
	TEXT("role", "whose hop it is", "^role"),
	INTEGER("count", "flows of this path", "^^count"),
	TEXT("cause", "'device', 'blocked', 'late', or what the receiver did during a backlog: 'backlog_work', 'backlog_delay' (it waited for a CPU), 'backlog_sleep' or 'backlog_unknown'"),
	TEXT("culprit", "who ran, or who ended the sleep"),
	TIME("ns", "how long")) },
{ "worst", "worst", false, NULL, "The 20 slowest single flows, at most 3 of a path.", SAMPLE_COLUMNS },
{ "worst_hops", "worst hops", false, NULL, "The hops of those.", SAMPLE_HOP_COLUMNS },
{ "most_delayed", "most_delayed", false, "again", "The 20 single flows with the most scheduler delay.",
	SAMPLE_COLUMNS },
{ "most_delayed_hops", "most_delayed hops", false, "again", "The hops of those.", SAMPLE_HOP_COLUMNS },
{ "events", "events", false, NULL,
	"Each interval's 8 slowest flows and 8 longest waits, if they took 50 ms or record's --slow.", COLUMNS(
	TEXT("type", "'flow' or 'wait'"),
	COLUMN(SQL_MOMENT, "at_ns", "when it ended", "end_ns"),
	INTEGER("cpu", "where"),
	PATH("path"),
	TIME("total_ns", "a flow's time"),
	TIME("delay_ns", "the scheduler delay in that"),
	TEXT("role", "who waited"),
	INTEGER("pid", "its thread"),
	TEXT("wait", "how the wait began: 'wakeup', 'preempt' or 'yield'"),
	TIME("wait_ns", "how long it was"),
	TEXT("culprit", "the role that had the CPU for most of it"),
	TIME("culprit_ns", "for how long")) },
{ "by_cpu", "by_cpu", true, "without --wakeups-only", "What each CPU did. The first four times add up to all of it.",
	COLUMNS(
	INTEGER("cpu", "its number"),
	TIME("own_ns", "traced tasks ran"),
	TIME("others_ns", "other tasks ran"),
	TIME("idle_waiting_ns", "it idled while a traced task that may run here waited; a lower bound"),
	TIME("idle_ns", "it idled otherwise"),
	TIME("waited_ns", "the traced tasks' waits that ended here"),
	TIME("allowed_ns", "their run time anywhere, while they could have run here"), MISSED) },
{ "cpu_roles", "cpu_roles", true, "without --wakeups-only", "Who ran on each CPU, traced or not.", COLUMNS(
	TEXT("role", "its name"),
	INTEGER("cpu", "the CPU's number"),
	TEXT("whose", "'own' if it was traced, else 'others'"),
	INTEGER("slices", "turns on the CPU"),
	TIME("ns", "how long it ran"), MISSED) },
{ "ledger", "ledger/parts", true, "without --wakeups-only",
	"The time of the CPUs that the workload had work for. It adds up to elapsed time on each.", COLUMNS(
	TEXT("term", "'own', 'others', 'idle_waiting' or 'idle', as in by_cpu"),
	TEXT("role", "who ran, for the first two"),
	TIME("ns", "summed over those CPUs")) },
{ "critical_path", "critical_path/parts", false, "to the end, without --wakeups-only, and ask for no window",
	"The chain of runs, waits and sleeps that ended last. It adds up to elapsed time.", COLUMNS(
	TEXT("role", "who was on the chain"),
	TEXT("state", "what it did: a column of hops, without _ns"),
	TEXT("culprit", "behind whom it waited, or who ended its sleep"),
	TIME("ns", "how long"),
	REAL("ns_per_operation", "nanoseconds of that for each operation, if the benchmark gave a rate")) },
{ "migrations", "migrations", true, NULL, "Waits that ended on another CPU than the task last ran on.", COLUMNS(
	TEXT("role", "who moved"),
	TEXT("distance", "what the two CPUs share: 'smt', 'cache', 'node', or nothing: 'remote'"),
	TEXT("reason", "'wake', 'exec', 'affinity', 'sched_ext', 'realtime', 'other', or a balancer: 'periodic', 'active' or 'idle'"),
	INTEGER("count", "waits"),
	TIME("ns", "their length"), MISSED) },
{ "cpu_pairs", "cpu_pairs", true, NULL, "The same waits, by CPU. Two of the names need their quotes.", COLUMNS(
	TEXT("role", "who moved"),
	INTEGER("from", "the CPU that it last ran on"),
	INTEGER("to", "the CPU that it got"),
	INTEGER("count", "waits"),
	TIME("ns", "their length"), MISSED) },
{ "interrupts", "interrupts", true, "without --wakeups-only", "The interrupts that took from each role's run time.",
	COLUMNS(
	TEXT("role", "who was interrupted"),
	TEXT("interrupt", "'irq:NAME', 'softirq:NAME' or 'timer'"),
	INTEGER("count", "times"),
	TIME("ns", "how long they took"), MISSED) },
{ "queues", "queues", true, "again", "Waits under sched_ext, by the dispatch queue in which they began.", COLUMNS(
	TEXT("role", "who waited"),
	TEXT("queue", "'local', 'global', 'dsq:N' for the scheduler's own, or 'bpf' if it was in none"),
	INTEGER("count", "waits"),
	TIME("ns", "their length"),
	REAL("mean_depth", "how many tasks were in the queue as a wait began, with this one"), MISSED) },
{ "wakeup_outcomes", "wakeup_outcomes", true, "with --decisions", "How each role's wakeups got a CPU.", COLUMNS(
	TEXT("role", "who was woken"),
	TEXT("outcome", "'idle' or 'preempted' if at once; else why it queued: 'class', 'policy', 'sched_ext', 'others_first', 'slice', or EEVDF's 'ineligible', 'later_deadline', 'not_first', 'protected' or 'not_tried'"),
	INTEGER("count", "wakeups"),
	TIME("ns", "their latency"),
	INTEGER("lags", "those whose EEVDF lag is known"),
	TIME("credit_ns", "their positive lags: CPU time that the wakee was owed"),
	TIME("debt_ns", "their negative lags, without the sign"), MISSED) },
{ "preemptions", "preemptions", true, "with --decisions", "Who took the CPU from whom.", COLUMNS(
	TEXT("victim", "the role that lost it"),
	TEXT("holder", "the role that got it"),
	INTEGER("count", "preemptions"),
	TIME("ran_ns", "how long the victim had run before them"),
	INTEGER("waits", "those after which the victim got a CPU again"),
	TIME("waited_ns", "how long it had to wait for that"),
	INTEGER("holds", "those after which the holder left the CPU again"),
	TIME("held_ns", "how long it had kept it"), MISSED) },
{ "slices", "slices", true, "with --decisions", "Each role's turns on a CPU, by how they ended.", COLUMNS(
	TEXT("role", "who ran"),
	TEXT("end", "'slept', 'yielded', 'expired' if its slice ran out, or preempted before that: by a 'higher_class', or else 'cut_short'"),
	INTEGER("count", "turns"),
	TIME("used_ns", "their length"),
	INTEGER("grants", "those that began with a known slice"),
	TIME("given_ns", "the length of those slices"), MISSED) },
{ "wasted", "wasted", true, "with --decisions", "Waiting beside an idle CPU that the task could have used.", COLUMNS(
	TEXT("role", "who waited"),
	INTEGER("cpu", "the idle one"),
	INTEGER("count", "waits"),
	TIME("ns", "how long both lasted; a lower bound"), MISSED) },
{ "backlogs", "backlogs", false, NULL, "Signs of a queue in user space, whose time the flows leave out.", COLUMNS(
	TEXT("kind", "'busy': the peer was still awake; 'unprompted': it was woken again with no pause"),
	TEXT("role", "the producer"),
	TEXT("peer", "the consumer"),
	INTEGER("count", "times that the sign was seen"),
	INTEGER("chances", "times that it could have been")) },
{ "stacks", "stacks", true, "with --stacks or --profile", "Where tasks ran and waited. Never add up different kinds.",
	COLUMNS(
	TEXT("kind", "'cpu' (running; from --profile), 'event' (from --sample), or from --stacks: 'sleep', a wait ('wakeup', 'preempt', 'yield'), or 'waker' where it ended another's sleep"),
	TEXT("role", "whose stack it is"),
	TEXT("peer", "for a sleep, a wakeup or a waker: the other role"),
	TEXT("end", "'complete', or why the outermost frames are missing"),
	INTEGER("count", "samples"),
	TIME("weight_ns", "the time that they stand for"),
	INTEGER("events", "or for the kind 'event', the events"),
	TEXT("leaf", "the innermost function", "frames/0/name"),
	TEXT("stack", "all functions, as in 'main;serve;read', with '?' for one that has no name", "frames")) },
{ "functions", "functions", true, "with --profile", "Run time by function, over all roles. For one role, use leaf in stacks.", COLUMNS(
	TEXT("function", "its name"),
	TIME("self_ns", "in itself"),
	TIME("total_ns", "with what it called")) },
{ "pmu", "pmu/cores roles situations events", true, "with --counters",
	"Performance counters, by what came before each turn on a CPU.", COLUMNS(
	TEXT("cpus", "the CPUs of this kind of core", "^^^cpus"),
	TEXT("role", "who ran", "^^role"),
	COLUMN(SQL_KEY, "situation", "such as 'warm', 'wakeup', 'preemption' or 'migration_cache'", "^"),
	INTEGER("slices", "such turns; the same for each event", "^slices"),
	TIME("ns", "their length; likewise", "^ns"),
	COLUMN(SQL_KEY, "event", "its name", ""),
	INTEGER("count", "events", "")) },
{ "callbacks", "sched_ext/callbacks", false, "under sched_ext with --decisions",
	"A sched_ext scheduler's callbacks, for the whole machine.", COLUMNS(
	TEXT("name", "the BPF function"),
	INTEGER("count", "calls"),
	TIME("ns", "the time in them")) },
{ "system", "system", true, NULL, "The kernel's own totals, for the whole machine.", COLUMNS(
	COLUMN(SQL_KEY, "name", "'busy_ns', 'idle_ns', 'iowait_ns', 'steal_ns', 'cpu_pressure_ns', 'io_pressure_ns', 'memory_pressure_ns' or 'energy_uj'", ""),
	INTEGER("value", "nanoseconds, or microjoules", "")) },
{ "lost", "lost", true, NULL, "What was dropped. If a value is not 0, the other tables may lack something.", COLUMNS(
	COLUMN(SQL_KEY, "name", "a counter, such as 'other_flows'", ""),
	INTEGER("value", "times", "")) },
{ "counters", "counters", true, NULL, "All of the module's own counters.", COLUMNS(
	COLUMN(SQL_KEY, "name", "such as 'sweeps'", ""),
	INTEGER("value", "times", "")) },
{ "info", "info", false, NULL, "The conditions of the run.", COLUMNS(
	COLUMN(SQL_KEY, "name", "such as 'sched_features', 'slice_ns', 'hz', 'governor' or 'metric2'", ""),
	TEXT("value", "as text", "")) },
{ "options", "options", false, NULL, "How it was recorded.", COLUMNS(
	COLUMN(SQL_KEY, "name", "such as 'group', 'decisions' or 'culprit_min'", ""),
	TEXT("value", "as text", "")) },
{}
};

/* clang-format on */
