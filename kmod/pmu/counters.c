// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU has its own pinned counters, which never stop. What they gain from
 * one switch to the next belongs to the task in between, interrupts included.
 */
#include <linux/percpu.h>

#include "pmu/counters.h"
#include "pmu/events.h"
#include "pmu/hotplug.h"

/*
 * While @nr_events is set, the rest belongs to its CPU, with interrupts off.
 * Whoever clears it owns the rest a grace period later, or once the probes
 * have gone.
 */
struct counters {
	u32 nr_events; /* 0 unless all are open */
	u32 core_type;
	u64 read_at; /* 0 if @last is not valid */
	bool came_late; /* opened while tracing, in the middle of a slice */
	u64 last[SF_MAX_EVENTS];
	struct perf_event *events[SF_MAX_EVENTS];
};

static DEFINE_PER_CPU(struct counters, cpu_counters);

/* Under the session's mutex, but for what the follower's calls write. */
static struct {
	struct sf_events *events; /* NULL while they are closed */
	struct sf_cpu_follower follower;
	u32 failed_event; /* from 1 */
} counting;

/* perf_event_read_local() would do, but is not exported. */
static bool read_event(struct perf_event *event, u64 *value)
{
	if (READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE ||
	    READ_ONCE(event->oncpu) != raw_smp_processor_id())
		return false;
	event->pmu->read(event);
	*value = local64_read(&event->count);
	return true;
}

void sf_counters_read(struct sf_cpu *cpu, const struct sf_task *task, u64 now)
{
	struct counters *counters = this_cpu_ptr(&cpu_counters);
	/* Pairs with the store in open_counters(). */
	u32 nr_events = smp_load_acquire(&counters->nr_events);
	struct sf_count_sums slice = {};
	u64 began;
	u32 i;

	if (!nr_events) {
		sf_add_counts(cpu, task, 0, NULL);
		return;
	}
	began = counters->read_at;
	counters->read_at = 0;
	for (i = 0; i < nr_events; i++) {
		u64 value;

		if (!read_event(counters->events[i], &value)) {
			sf_add_counts(cpu, task, 0, NULL);
			return;
		}
		slice.values[i] = value - counters->last[i];
		counters->last[i] = value;
	}
	counters->read_at = now;
	slice.ns = sf_less(now, began);

	/* The session's first reading ends no slice. */
	if (began)
		sf_add_counts(cpu, task, counters->core_type, &slice);
	else if (counters->came_late)
		sf_add_counts(cpu, task, 0, NULL);
}

static void close_counters(unsigned int cpu)
{
	struct counters *counters = per_cpu_ptr(&cpu_counters, cpu);
	u32 i;

	WRITE_ONCE(counters->nr_events, 0);
	counters->came_late = false;
	for (i = 0; i < SF_MAX_EVENTS; i++) {
		if (counters->events[i])
			perf_event_release_kernel(counters->events[i]);
		counters->events[i] = NULL;
	}
}

static int open_counters(unsigned int cpu)
{
	const struct sf_core_type *type = sf_core_type_of(counting.events, cpu);
	struct counters *counters = per_cpu_ptr(&cpu_counters, cpu);
	u32 i;

	if (!type)
		return 0;
	for (i = 0; i < type->nr_events; i++) {
		struct perf_event_attr attr = {};
		struct perf_event *event =
			sf_event_open(&type->events[i], &attr, cpu, NULL);

		if (IS_ERR(event)) {
			close_counters(cpu);
			counting.failed_event = i + 1;
			return PTR_ERR(event);
		}
		counters->events[i] = event;
	}
	counters->core_type = type - counting.events->types;
	counters->read_at = 0;
	/* Pairs with the load in sf_counters_read(). */
	smp_store_release(&counters->nr_events, type->nr_events);
	return 0;
}

/* After a failure here, the CPU's slices are counted as lost. */
static void renew_counters(unsigned int cpu)
{
	struct counters *counters = per_cpu_ptr(&cpu_counters, cpu);

	if (counters->nr_events) {
		WRITE_ONCE(counters->nr_events, 0);
		synchronize_rcu();
		close_counters(cpu);
	}
	counters->came_late = true;
	open_counters(cpu);
}

static int open_everywhere(struct sf_error *error)
{
	static const struct sf_cpu_ops ops = {
		.open = open_counters,
		.close = close_counters,
		.renew = renew_counters,
	};
	int err = sf_follow_cpus(&counting.follower, &ops);

	if (err)
		sf_event_failed(error, err, counting.failed_event,
				counting.follower.failed_cpu);
	return err;
}

int sf_counters_open(const char *text, struct sf_error *error)
{
	int err;

	counting.events = kmalloc(sizeof(*counting.events), GFP_KERNEL);
	if (!counting.events)
		return sf_no_memory(error);
	err = sf_events_parse(counting.events, "counters", text, SF_MAX_EVENTS, error) ?:
		      open_everywhere(error);
	if (err) {
		kfree(counting.events);
		counting.events = NULL;
		return err;
	}
	return 0;
}

void sf_counters_close(void)
{
	if (!counting.events)
		return;
	sf_unfollow_cpus(&counting.follower);
	kfree(counting.events);
	counting.events = NULL;
}
