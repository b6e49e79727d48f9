// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/counters/detect.h"
#include "analysis/counters/formula.h"
#include "analysis/counters/plan.h"
#include "util/file.h"
#include "util/message.h"

#define NO_PMU \
	"this machine has no PMU that the kernel drives; in a guest, pass one through"

struct event_code {
	__u64 type;
	__u64 config;
	__u64 config1;
};

static const struct {
	const char *name;
	__u32 type, config;
} generic_events[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE,
	  PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "alignment-faults", PERF_TYPE_SOFTWARE,
	  PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation-faults", PERF_TYPE_SOFTWARE,
	  PERF_COUNT_SW_EMULATION_FAULTS },
};

static int find_event(const struct core_kind *kind, const char *name,
		      struct event_code *code)
{
	const struct vendor_event *event =
		kind->model ? model_event(kind->model, name) : NULL;
	size_t digits = *name ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	*code = (struct event_code){ .type = kind->raw_type };
	/* The same count, from a general counter. */
	if (event && !kind->has_fixed_slots &&
	    !strcmp(event->name, "TOPDOWN.SLOTS"))
		event = model_event(kind->model, "TOPDOWN.SLOTS_P");
	if (event) {
		code->config = event->config;
		code->config1 = event->config1;
		return 0;
	}
	if (*name == 'r' && digits && digits <= 16 && !name[1 + digits]) {
		code->config = strtoull(name + 1, NULL, 16);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (strcmp(generic_events[i].name, name) != 0)
			continue;
		code->type = generic_events[i].type;
		code->config = generic_events[i].config;
		return 0;
	}
	return fail(
		"'%s' is no event here; give one such as cycles or page-faults, a raw code such as r01c2, or one that 'schedflow counters' lists",
		name);
}

/* Takes perf's generic and software names, rHEX, and the model's own. */
static int event_resolve(const struct core_kind *kind, const char *name,
			 struct event_code *code)
{
	if (find_event(kind, name, code))
		return -1;
	if (!kind->model && code->type != PERF_TYPE_SOFTWARE)
		return fail("%s is unavailable: " NO_PMU, name);
	return 0;
}

bool is_counter_set(const char *word)
{
	return !strcmp(word, "basic") || !strcmp(word, "topdown") ||
	       !strcmp(word, "memory");
}

static void add_set(const struct model *model, const char *set,
		    struct lines *events)
{
	const struct metric_def *metric;
	bool has_any = false;

	for (unsigned int i = 0; (metric = model_metric_at(model, i)); i++) {
		if (!metric->set || strcmp(metric->set, set) != 0)
			continue;
		formula_events(model, metric->formula, events);
		has_any = true;
	}
	/* The report says why the set is unavailable. These are better than none. */
	if (!has_any)
		formula_events(model, "ipc", events);
}

static void start_list(struct buffer *option, const struct core_kind *kind)
{
	buffer_printf(option, "%s%s%s", option->size ? ";" : "",
		      kind->cpus ?: "", kind->cpus ? "@" : "");
}

static void append_code(struct buffer *option, const struct event_code *code)
{
	buffer_printf(option, "%llu:%#llx", code->type, code->config);
	if (code->config1)
		buffer_printf(option, ":%#llx", code->config1);
}

static void note(struct counter_plan *plan, const char *what, size_t index,
		 const char *value)
{
	char *name = xasprintf("counter_%s.%zu", what, index);

	pairs_push(&plan->info, name, value);
	free(name);
}

static struct lines events_of(const struct core_kind *kind,
			      const struct lines *words)
{
	struct lines events = {};

	for (size_t i = 0; i < words->count; i++) {
		if (is_counter_set(words->items[i]) && kind->model)
			add_set(kind->model, words->items[i], &events);
		else if (!is_counter_set(words->items[i]) &&
			 lines_find(&events, words->items[i]) < 0)
			lines_add(&events, "%s", words->items[i]);
	}
	return events;
}

static int plan_kind(struct counter_plan *plan, const struct core_kind *kind,
		     size_t index, const struct lines *events)
{
	struct buffer text = {};
	struct event_code code;

	if (events->count > SF_MAX_EVENTS)
		return fail(
			"that takes %zu events, and the most are %d; record one set at a time, or let bench run them as passes",
			events->count, SF_MAX_EVENTS);
	if (!events->count)
		return 0;

	start_list(&plan->option, kind);
	for (size_t i = 0; i < events->count; i++) {
		if (event_resolve(kind, events->items[i], &code)) {
			buffer_free(&text);
			return -1;
		}
		buffer_printf(&plan->option, "%s", i ? "," : "");
		append_code(&plan->option, &code);
		buffer_printf(&text, "%s%s", i ? "," : "", events->items[i]);
	}
	note(plan, "events", index, text.data);
	text.size = 0;
	buffer_printf(&text, "%llu", kind->width);
	note(plan, "width", index, text.data);
	note(plan, "model", index, kind->model ? kind->model->name : "none");
	note(plan, "cpus", index, kind->cpus ?: "all");
	buffer_free(&text);
	return 0;
}

int plan_counters(struct counter_plan *plan, const char *text)
{
	struct lines words = lines_split(text, ",");
	struct core_kinds kinds;
	int result = 0;

	detect_cores(&kinds);
	pairs_push(&plan->info, "counters", text);
	for (size_t i = 0; i < kinds.count && !result; i++) {
		struct lines events = events_of(&kinds.items[i], &words);

		result = plan_kind(plan, &kinds.items[i], i, &events);
		lines_free(&events);
	}
	for (size_t i = 0; i < words.count && !kinds.items[0].model; i++) {
		if (is_counter_set(words.items[i])) {
			pairs_push(&plan->info, "counters_unavailable", NO_PMU);
			break;
		}
	}
	core_kinds_free(&kinds);
	lines_free(&words);
	return result ? fail("--counters: %s", last_error()) : 0;
}

void plan_free(struct counter_plan *plan)
{
	buffer_free(&plan->option);
	pairs_free(&plan->info);
}

/* Cores that lack the event are not sampled. */
char *plan_sample(const char *name)
{
	struct buffer option = {};
	struct core_kinds kinds;
	struct event_code code;

	detect_cores(&kinds);
	for (size_t i = 0; i < kinds.count; i++) {
		if (event_resolve(&kinds.items[i], name, &code))
			continue;
		start_list(&option, &kinds.items[i]);
		append_code(&option, &code);
	}
	core_kinds_free(&kinds);
	if (!option.data)
		set_error("--sample: %s", last_error());
	return option.data;
}

void explain_busy_counter(void)
{
	__u64 is_on = 0;

	read_number("/proc/sys/kernel/nmi_watchdog", &is_on);
	set_error(
		"%s. %s", last_error(),
		is_on ? "The likely holder is the NMI watchdog: sysctl kernel.nmi_watchdog=0" :
			"The NMI watchdog is off, so the likely holder is another profiler, unless the CPU has too few");
}
