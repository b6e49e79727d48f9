// SPDX-License-Identifier: GPL-2.0
/*
 * One sampling event on each CPU. Its handler may be an NMI, in the middle of
 * any probe, so it only fills its CPU's slot and raises an irq_work.
 */
#include <linux/irq_work.h>
#include <linux/perf_event.h>
#include <asm/local.h>

#include "compat/perf.h"
#include "compat/unexported.h"
#include "hooks/hooks.h"
#include "pmu/events.h"
#include "pmu/hotplug.h"
#include "pmu/profile.h"
#include "unwind/capture/unwinder.h"

/* A sample later than both was held up, and stands for one period. */
#define MOST_PERIODS 4
#define MOST_LATE_NS (20 * NSEC_PER_MSEC)

#define DEFAULT_HZ 997

struct sampler {
	struct perf_event *event; /* only for the follower's calls */
	struct irq_work work;
	local_t dropped;
	u64 last_ns;

	/* The handler sets this, and owns the rest until the work clears it. */
	local_t taken;
	struct task_struct *sampled; /* valid while the task table has it */
	struct sf_sampled sample;
};

/* Constant while any event exists, but for the first two, which are set once. */
static struct {
	struct sf_tracer *tracer; /* overflows are ignored until it is there */
	struct sf_unwinder *unwinder;
	struct sampler __percpu *samplers;
	struct sf_events *events;
	struct perf_event_attr attr; /* all but the event itself */
	enum sf_stack_kind kind;
	u64 period_ns;
	u32 unsampled_early; /* CPUs, not yet counted; under follower.lock */
} profile;

/* Under the session's mutex. */
static struct sf_cpu_follower follower;
static bool is_open;

static bool has_begun(void)
{
	/* Pairs with sf_profile_begin(). */
	return smp_load_acquire(&profile.tracer);
}

/* A clock that stands still whenever the sampled event does. */
static u64 event_clock(void)
{
	const struct sf_cpu *cpu = sf_unwinder_cpu(profile.unwinder);
	const struct sf_task *running = READ_ONCE(cpu->running);

	if (profile.events->types[0].events[0].type != PERF_TYPE_HARDWARE)
		return sf_clock();
	return (READ_ONCE(running->role) == SF_ROLE_IDLE ?
			READ_ONCE(running->since) :
			sf_clock()) -
	       READ_ONCE(cpu->idle_ns);
}

/*
 * perf adjusts a cycle counter's period as it goes, and starts far too short,
 * so a sample stands for the time since the one before.
 */
static u64 take_weight(struct sampler *sampler)
{
	u64 now = event_clock(), gap = sf_less(now, sampler->last_ns);

	sampler->last_ns = now;
	if (gap > MOST_LATE_NS && gap > MOST_PERIODS * profile.period_ns)
		return profile.period_ns;
	return gap;
}

/*
 * A precise event's @regs have the address at which it happened, but the stack
 * pointer of the interrupt, which comes some instructions later. So the stack is
 * that of the interrupt, with the event's address on top.
 */
static void save_frames(struct sf_sampled *sample, struct pt_regs *regs,
			bool is_precise)
{
	struct pt_regs *interrupted = is_precise ? sf_interrupted_regs() : regs;
	bool in_kernel = interrupted && !user_mode(interrupted);

	sample->nr_frames = 0;
	sample->user_pc = 0;
	if (user_mode(regs)) {
		/* Otherwise the walk also serves what the system call waits for. */
		if (is_precise && !in_kernel)
			sample->user_pc = instruction_pointer(regs);
		return;
	}
	if (in_kernel)
		sample->nr_frames = sf_stack_trace_save_regs(
			interrupted, sample->frames, SF_MAX_KERNEL_FRAMES);
	if (is_precise) {
		sample->frames[0] = instruction_pointer(regs);
		sample->nr_frames = max(sample->nr_frames, 1U);
	}
}

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct sampler *sampler = this_cpu_ptr(profile.samplers);
	struct sf_sampled *sample = &sampler->sample;
	const struct sf_task *task;
	u64 weight;

	if (!has_begun() || !sf_unwinder_is_open(profile.unwinder))
		return;
	/*
	 * Time is made up for by the next sample, but events are not. Nothing
	 * else writes this counter, so an NMI may.
	 */
	if (profile.kind == SF_STACK_EVENT && sf_event_is_throttled(event))
		sf_count(&sf_unwinder_cpu(profile.unwinder)->store,
			 SF_COUNT_SAMPLING_PAUSES);
	weight = profile.kind == SF_STACK_CPU ? take_weight(sampler) :
						data->period;
	task = sf_task_find(&profile.unwinder->lease.engine->tasks, current);
	if (!task || !READ_ONCE(task->traced) || READ_ONCE(task->probing))
		return;
	if (local_cmpxchg(&sampler->taken, 0, 1)) {
		local_inc(&sampler->dropped);
		return;
	}

	sampler->sampled = current;
	sample->role = READ_ONCE(task->role);
	sample->kind = profile.kind;
	sample->situation = 0;
	if (profile.tracer->has_situations)
		sample->situation =
			1 + READ_ONCE(sf_unwinder_cpu(profile.unwinder)
					      ->counts.situation);
	sample->weight = weight;
	sample->is_paced = profile.attr.freq;
	save_frames(sample, regs, event->attr.precise_ip);
	irq_work_queue(&sampler->work);
}

/*
 * An NMI inside the scheduler has its work run after the switch. The sampled
 * task's user stack is then still as it was, unless it runs again elsewhere.
 */
static struct sf_task *sampled_task(struct sampler *sampler)
{
	struct sf_task *task =
		sf_task_find(&profile.tracer->engine.tasks, sampler->sampled);

	if (!task)
		return NULL;
	if (sampler->sampled != current)
		return READ_ONCE(task->state) == SF_RUN ? NULL : task;

	/* A hog may never switch, and so never show its new name. */
	sf_identify(profile.tracer, task, current);
	sampler->sample.role = task->role;
	return task;
}

static void hand_over(struct irq_work *work)
{
	struct sampler *sampler = container_of(work, struct sampler, work);
	struct sf_unwinder *unwinder = profile.unwinder;

	if (sf_unwinder_is_open(unwinder)) {
		struct sf_task *task = sampled_task(sampler);

		sf_request_sample(unwinder, task, sampler->sampled,
				  &sampler->sample);
		sf_unwinder_cpu(unwinder)
			->store.counters[SF_COUNT_SAMPLES_DROPPED] =
			local_read(&sampler->dropped);
	}
	barrier();
	local_set(&sampler->taken, 0);
}

static int add_event(unsigned int cpu)
{
	const struct sf_core_type *type = sf_core_type_of(profile.events, cpu);
	struct perf_event_attr attr = profile.attr;
	struct perf_event *event;

	if (!type)
		return 0;
	event = sf_event_open(type->events, &attr, cpu, on_overflow);
	if (IS_ERR(event))
		return PTR_ERR(event);
	per_cpu_ptr(profile.samplers, cpu)->event = event;
	return 0;
}

static void remove_event(unsigned int cpu)
{
	struct sampler *sampler = per_cpu_ptr(profile.samplers, cpu);

	if (sampler->event)
		perf_event_release_kernel(sampler->event);
	sampler->event = NULL;
}

static void renew_event(unsigned int cpu)
{
	remove_event(cpu);
	if (!add_event(cpu) || !cpu_online(cpu))
		return;
	if (profile.unwinder)
		sf_lease_count(&profile.unwinder->lease,
			       SF_COUNT_UNSAMPLED_CPUS);
	else
		profile.unsampled_early++;
}

static int open_everywhere(void)
{
	static const struct sf_cpu_ops ops = {
		.open = add_event,
		.close = remove_event,
		.renew = renew_event,
	};

	return sf_follow_cpus(&follower, &ops);
}

static int sample_time(u32 type, u64 config)
{
	memset(profile.events, 0, sizeof(*profile.events));
	profile.events->nr_types = 1;
	cpumask_copy(&profile.events->types[0].cpus, cpu_possible_mask);
	profile.events->types[0].events[0] = (struct sf_event){ type, config };
	profile.attr.exclude_guest = type == PERF_TYPE_HARDWARE;
	return open_everywhere();
}

static int start_on_time(u64 hz, const char **how, struct sf_error *error)
{
	int err;

	profile.kind = SF_STACK_CPU;
	profile.period_ns = NSEC_PER_SEC / hz;
	*how = "cycles";
	err = sample_time(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	if (err) {
		*how = "cpu-clock";
		err = sample_time(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	}
	if (err == -ENOMEM)
		return sf_no_memory(error);
	if (err)
		sf_fail(error, err,
			"cannot sample cycles or cpu-clock (%d): set profile to 0",
			err);
	return err;
}

static int start_on_event(const struct sf_options *options, const char **how,
			  struct sf_error *error)
{
	/* arm64 accepts any precision, and gives none. */
	int precision = IS_ENABLED(CONFIG_X86) ? 2 : 0;
	int err = sf_events_parse(profile.events, "sample", options->sample, 1,
				  error);

	if (err)
		return err;
	profile.kind = SF_STACK_EVENT;
	if (options->sample_period) {
		profile.attr.freq = 0;
		profile.attr.sample_period = options->sample_period;
	}
	/* Otherwise PEBS batches its records, and only the last reaches us. */
	profile.attr.wakeup_events = 1;
	if (profile.events->types[0].events[0].type == PERF_TYPE_SOFTWARE)
		precision = 0;
	do {
		profile.attr.precise_ip = precision;
		err = open_everywhere();
	} while (err && precision--);
	if (err)
		return sf_event_failed(error, err, 1, follower.failed_cpu);
	*how = precision ? "precise" : "not precise";
	return 0;
}

static void free_profile(void)
{
	free_percpu(profile.samplers);
	kfree(profile.events);
	memset(&profile, 0, sizeof(profile));
}

int sf_profile_open(const struct sf_options *options, const char **how,
		    struct sf_error *error)
{
	unsigned int cpu;
	int err;

	profile.samplers = alloc_percpu(struct sampler);
	profile.events = kmalloc(sizeof(*profile.events), GFP_KERNEL);
	if (!profile.samplers || !profile.events) {
		free_profile();
		return sf_no_memory(error);
	}
	for_each_possible_cpu(cpu)
		per_cpu_ptr(profile.samplers, cpu)->work =
			IRQ_WORK_INIT_HARD(hand_over);
	profile.attr = (struct perf_event_attr){
		.freq = 1,
		.sample_freq = options->profile ?: DEFAULT_HZ,
	};

	err = options->sample[0] ? start_on_event(options, how, error) :
				   start_on_time(options->profile, how, error);
	if (err)
		free_profile();
	else
		is_open = true;
	return err;
}

void sf_profile_begin(struct sf_tracer *tracer)
{
	mutex_lock(&follower.lock);
	profile.unwinder = tracer->unwinder;
	for (; profile.unsampled_early; profile.unsampled_early--)
		sf_lease_count(&profile.unwinder->lease,
			       SF_COUNT_UNSAMPLED_CPUS);
	mutex_unlock(&follower.lock);
	/* Pairs with has_begun(). */
	smp_store_release(&profile.tracer, tracer);
}

void sf_profile_close(void)
{
	unsigned int cpu;

	if (!is_open)
		return;
	sf_unfollow_cpus(&follower);
	/* A software event's handler can outlast its release. */
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(profile.samplers, cpu)->work);
	free_profile();
	is_open = false;
}
