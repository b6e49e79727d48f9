// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "workload.h"

#define MAX_ARGS 6

long args[MAX_ARGS];

static const struct {
	const char *name;
	void (*run)(void);
	int nr_args;
	const char *usage;
} workloads[] = {
	{ "pipeline", run_pipeline, 4, "ITEMS WORK_US PERIOD_US HOGS" },
	{ "planted", run_planted, 6,
	  "ITEMS WORK_US PERIOD_US HOGS DECODE_NICE DECODE_EXTRA_US" },
	{ "pinned", run_pinned, 5, "ITEMS WORK_US PERIOD_US HOGS PIN_DECODE" },
	{ "ring", run_ring, 2, "LAPS WORK_US" },
	{ "fanout", run_fanout, 2, "ROUNDS WORK_US" },
	{ "queries", run_queries, 1, "REQUESTS" },
	{ "unnamed", run_unnamed, 1, "JOBS" },
	{ "preempt", run_preempt, 2, "TIMES LENGTH_US" },
	{ "behind", run_behind, 3, "TIMES FIRST_US LAST_US" },
	{ "migrate", run_migrate, 2, "TIMES WAIT_US" },
	{ "starve", run_starve, 1, "CPU" },
	{ "sleeper", run_sleeper, 3, "TIMES CPU SPINNERS" },
	{ "hogs", run_hogs, 1, "MS" },
	{ "spinners", run_spinners, 2, "MS HOGS(0-4)" },
	{ "tour", run_tour, 2, "TIMES CPU" },
	{ "rehouse", run_rehouse, 3, "WAKEUPS WORK_US HOGS(0-1)" },
	{ "balance", run_balance, 2, "TIMES BALANCER(0-3)" },
	{ "execs", run_execs, 1, "TIMES" },
	{ "stall", run_stall, 2, "FLOWS STALL_US" },
	{ "contest", run_contest, 5,
	  "ROUNDS NICE WORK_US PAUSE_US RIVAL(0-1)" },
	{ "hunger", run_hunger, 3, "MS TICK_US TICK_WORK_US" },
	{ "ambush", run_ambush, 2, "NAPS HOLD_US" },
	{ "jostle", run_jostle, 1, "HOLD_US" },
	{ "alarm", run_alarm, 1, "SECONDS" },
	{ "faults", run_faults, 2, "MOVES PAGES" },
	{ "loops", run_loops, 1, "TURNS" },
	{ "pipes", run_pipes, 1, "ROUND_TRIPS" },
	{ "deep", run_deep, 2, "ROUND_TRIPS FRAMES" },
	{ "tcp", run_tcp, 1, "ROUND_TRIPS" },
	{ "futex", run_futex, 1, "ROUND_TRIPS" },
	{ "churn", run_churn, 0, "" },
	{ "yield", run_yield, 1, "TIMES" },
	{ "signals", run_signals, 1, "TIMES" },
	{ "rename", run_rename, 1, "SLEEPS" },
	{ "jobs", run_jobs, 1, "TIMES" },
	{ "christen", run_christen, 1, "RUNS(0-1)" },
	{ "exec", run_exec, 1, "SLEEPS" },
	{ "uring", run_uring, 1, "TIMES" },
	{ "queues", run_queues, 6,
	  "KIND ITEMS WORK_US PERIOD_US WRITERS HOGS(0-1)" },
	{ "serve", run_serve, 5, "KIND CLIENTS REQUESTS WORK_US THINK_US" },
	{ "team", run_team, 5, "KIND MEMBERS ROUNDS TURNS PINNED(0-1)" },
	{ "timed", run_timed_team, 5, "KIND MEMBERS ROUNDS US PINNED(0-1)" },
	{ "relay", run_relay, 4, "ROUNDS NAP_US ON_PATH_US OFF_PATH_US" },
	{ "neighbour", run_neighbour, 1, "CPU" },
	{ "crowd", run_crowd, 1, "THREADS" },
	{ "names", run_names, 1, "NAMES" },
	{ "mesh", run_mesh, 1, "REQUESTS" },
	{ "mark", run_mark, 0, "" },
};

int main(int argc, char **argv)
{
	int i, arg;

	for (i = 0; argc > 1 && i < ARRAY_SIZE(workloads); i++) {
		if (strcmp(argv[1], workloads[i].name) ||
		    argc != 2 + workloads[i].nr_args)
			continue;
		for (arg = 2; arg < argc; arg++)
			args[arg - 2] = atol(argv[arg]);
		workloads[i].run();
		return 0;
	}

	for (i = 0; i < ARRAY_SIZE(workloads); i++)
		fprintf(stderr, "usage: workload %s %s\n", workloads[i].name,
			workloads[i].usage);
	return 2;
}
