// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "commands/record/benchmarks.h"
#include "reader/recording/conditions.h"

/* They run the rest of their command line. */
#define WRAPPERS \
	"chrt env ionice nice numactl setarch setpriv stdbuf sudo taskset time timeout"

#define NUMBER "([0-9.]+)"
#define TIME(title, in) .name = (title), .unit = (in), .better = "lower"
#define RATE(title, in) .name = (title), .unit = (in), .better = "higher"

/* clang-format off */
#define CYCLICTEST(in) \
	{ .pattern = "^T:.* Max: *" NUMBER, TIME("maximum latency", in), \
	  .combine = COMBINE_MOST, .restart = "^T: *0 " }, \
	{ .pattern = "^T:.* Avg: *" NUMBER, TIME("mean latency", in), \
	  .combine = COMBINE_MEAN, .restart = "^T: *0 " }
#define SYSBENCH_P95 \
	{ .pattern = "95th percentile: *" NUMBER, TIME("p95 latency", "ms") }

/* The first that matches counts. The first figure of each is the one that ranks. */
static const struct benchmark benchmarks[] = {
{ "hackbench", "^hackbench ", {
	{ .pattern = "^Time: " NUMBER, TIME("time", "s") } } },
{ "schbench", "^schbench ", {
	{ .pattern = "99.0+th: " NUMBER, .heading = "^(Wakeup Latencies|Latency) percentiles",
	  TIME("wakeup p99", "us") },
	{ .pattern = "99.0+th: " NUMBER, .heading = "^Request Latencies",
	  TIME("request p99", "us") },
	{ .pattern = "^average rps: " NUMBER, RATE("throughput", "requests/s") } } },
{ "perf bench sched", "^perf(_[0-9.]+)? (.* )?bench (.* )?sched (pipe|messaging) ", {
	{ .pattern = "Total time: " NUMBER, TIME("time", "s") } } },
{ "cyclictest", "^cyclictest (.* )?(-[mqSv]*N[a-zA-Z]*|--nsecs) ", { CYCLICTEST("ns") } },
{ "cyclictest", "^cyclictest ", { CYCLICTEST("us") } },
/* Each of its tests makes as many requests. */
{ "redis-benchmark", "^(redis|valkey)-benchmark (.* )?--csv ", {
	{ .pattern = "^\"[^\"]*\",\"" NUMBER "\"", RATE("throughput", "requests/s"),
	  .combine = COMBINE_HARMONIC } } },
{ "redis-benchmark", "^(redis|valkey)-benchmark ", {
	{ .pattern = NUMBER " requests per second", RATE("throughput", "requests/s"),
	  .combine = COMBINE_HARMONIC } } },
{ "wrk", "^wrk2? ", {
	{ .pattern = "^Requests/sec: *" NUMBER, RATE("throughput", "requests/s") },
	{ .pattern = "^ +99[.0]*% +" NUMBER, TIME("p99 latency", "us") } } },
{ "pgbench", "^pgbench ", {
	{ .pattern = "^tps = " NUMBER, RATE("throughput", "tps") },
	{ .pattern = "^latency average [=:] " NUMBER, TIME("mean latency", "ms") } } },
{ "sysbench cpu", "^sysbench (.* )?cpu ", {
	{ .pattern = "events per second: *" NUMBER, RATE("throughput", "events/s") },
	SYSBENCH_P95 } },
{ "sysbench memory", "^sysbench (.* )?memory ", {
	{ .pattern = "^Total operations:.*\\( *" NUMBER, RATE("throughput", "ops/s") } } },
{ "sysbench oltp", "^sysbench .*oltp_", {
	{ .pattern = "^ *transactions:.*\\(" NUMBER, RATE("throughput", "tps") },
	SYSBENCH_P95 } },
{ "sysbench", "^sysbench ", {
	{ .pattern = "^ *avg: *" NUMBER, TIME("mean latency", "ms") },
	SYSBENCH_P95 } },
/* Only with --metrics. One stressor's operations are not worth another's. */
{ "stress-ng", "^stress-ng ", {
	{ .pattern = "] [^ ]+ +[0-9]+ +[0-9.]+ +[0-9.]+ +[0-9.]+ +" NUMBER " +[0-9]",
	  RATE("throughput", "ops/s"), .combine = COMBINE_GEOMETRIC } } },
};

/* clang-format on */

static bool matches(const char *pattern, const char *line)
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB))
		return false;
	found = !regexec(&compiled, line, 0, NULL, 0);
	regfree(&compiled);
	return found;
}

static const struct benchmark *starting_at(char *const *words)
{
	const struct benchmark *found = NULL;
	struct buffer line = {};

	buffer_printf(&line, "%s ", basename(*words));
	while (*++words)
		buffer_printf(&line, "%s ", *words);
	for (size_t i = 0; !found && i < ARRAY_SIZE(benchmarks); i++)
		if (matches(benchmarks[i].command, line.data))
			found = &benchmarks[i];
	buffer_free(&line);
	return found;
}

const struct benchmark *benchmark_of(char *const *command)
{
	const struct benchmark *found = starting_at(command);

	if (list_has_item(WRAPPERS, " ", basename(*command)))
		while (!found && *++command)
			found = starting_at(command);
	return found;
}
