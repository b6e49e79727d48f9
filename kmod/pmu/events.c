// SPDX-License-Identifier: GPL-2.0
#include "pmu/events.h"

static bool parse_event(struct sf_event *event, char *text)
{
	const char *type = strsep(&text, ":"), *config = strsep(&text, ":");

	return config && !kstrtou32(type, 0, &event->type) &&
	       !kstrtou64(config, 0, &event->config) &&
	       (!text || !kstrtou64(text, 0, &event->config1)) &&
	       event->type != PERF_TYPE_TRACEPOINT &&
	       event->type != PERF_TYPE_BREAKPOINT;
}

static bool parse_core_type(struct sf_core_type *type, char *text,
			    u32 most_events)
{
	cpumask_copy(&type->cpus, cpu_possible_mask);
	if (strchr(text, '@') && cpulist_parse(strsep(&text, "@"), &type->cpus))
		return false;
	while (text)
		if (type->nr_events == most_events ||
		    !parse_event(&type->events[type->nr_events++],
				 strsep(&text, ",")))
			return false;
	return true;
}

int sf_events_parse(struct sf_events *events, const char *option,
		    const char *text, u32 most_events, struct sf_error *error)
{
	char *copy = kstrdup(text, GFP_KERNEL), *rest = copy;
	bool is_sound = true;

	if (!copy)
		return sf_no_memory(error);
	memset(events, 0, sizeof(*events));
	while (rest && is_sound)
		is_sound = events->nr_types < SF_MAX_CORE_TYPES &&
			   parse_core_type(&events->types[events->nr_types++],
					   strsep(&rest, ";"), most_events);
	kfree(copy);
	if (is_sound)
		return 0;
	return sf_fail(
		error, -EINVAL,
		"bad %s \"%.64s\": give [CPUS@]TYPE:CONFIG[:CONFIG1], up to %u joined by commas, for up to %d kinds of core joined by semicolons",
		option, text, most_events, SF_MAX_CORE_TYPES);
}

const struct sf_core_type *sf_core_type_of(const struct sf_events *events,
					   unsigned int cpu)
{
	u32 i;

	for (i = 0; i < events->nr_types; i++)
		if (cpumask_test_cpu(cpu, &events->types[i].cpus))
			return &events->types[i];
	return NULL;
}

struct perf_event *sf_event_open(const struct sf_event *event,
				 struct perf_event_attr *attr, unsigned int cpu,
				 perf_overflow_handler_t handler)
{
	struct perf_event *opened;
	int err = 0;

	attr->size = sizeof(*attr);
	attr->type = event->type;
	attr->config = event->config;
	attr->config1 = event->config1;
	attr->pinned = 1;
	opened = perf_event_create_kernel_counter(attr, cpu, NULL, handler,
						  NULL);
	if (IS_ERR(opened))
		return opened;

	/* Only a CPU's own counters can be read under its runqueue lock. */
	if (event->type != PERF_TYPE_SOFTWARE &&
	    opened->pmu->task_ctx_nr != perf_hw_context)
		err = -ENOENT;
	/* A pinned event that finds no free counter is created all the same. */
	else if (READ_ONCE(opened->state) == PERF_EVENT_STATE_ERROR)
		err = -EBUSY;
	if (!err)
		return opened;
	perf_event_release_kernel(opened);
	return ERR_PTR(err);
}

int sf_event_failed(struct sf_error *error, int err, u32 nth, unsigned int cpu)
{
	if (err == -ENOMEM)
		return sf_no_memory(error);
	if (err == -EBUSY)
		return sf_fail(
			error, err,
			"event %u finds no free counter on CPU %u: ask for fewer, or stop what holds one, such as the NMI watchdog or perf",
			nth, cpu);
	return sf_fail(
		error, err,
		"CPU %u cannot count event %u (%d): it may have no PMU; try a software event",
		cpu, nth, err);
}
