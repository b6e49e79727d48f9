// SPDX-License-Identifier: GPL-2.0
/*
 * A session owns all state. It is never resumed, so what happens while tracing
 * is off needs no handling; its results stay until the next start.
 */
#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/topology.h>

#include "budget.h"
#include "hooks/hooks.h"
#include "pmu/counters.h"
#include "pmu/profile.h"
#include "session.h"
#include "snapshot/snapshot.h"
#include "unwind/capture/unwinder.h"

struct sf_session {
	struct sf_tracer tracer;
	struct sf_options options;
	const char *profile_event; /* NULL without a profile */
	u64 number;
	u32 nr_online_cpus;
};

/* Guards all below. Probes never take it, and readers copy what they need. */
static DEFINE_MUTEX(session_mutex);
static struct sf_session *session; /* running, or stopped, or NULL */
static u64 nr_sessions;
static struct {
	const void *token;
	struct pid *pid;
	char comm[TASK_COMM_LEN];
} holder;

static bool is_running(void)
{
	return session && session->tracer.live;
}

static void free_session(struct sf_session *old)
{
	if (!old)
		return;
	sf_filter_free(&old->tracer.filter);
	sf_unwinder_put(old->tracer.unwinder);
	sf_starts_free(&old->tracer.starts);
	sf_engine_free(&old->tracer.engine);
	vfree(old);
}

/* A CPU that is plugged in later gets no pool, and uses the shared rows. */
static int init_engine(struct sf_engine *engine,
		       const struct sf_engine_config *config)
{
	unsigned int id, pools_left = num_present_cpus();
	int err = sf_engine_init(engine, config, nr_cpu_ids, pools_left);

	for_each_possible_cpu(id) {
		bool with_pool = pools_left && cpu_present(id);

		if (err)
			break;
		pools_left -= with_pool;
		err = sf_engine_add_cpu(engine, id, with_pool,
					cpu_online(id) ? cpu_to_node(id) :
							 NUMA_NO_NODE);
	}
	return err;
}

/* Counters come first, since a profile can do without the PMU. */
static int open_events(struct sf_session *fresh, struct sf_error *error)
{
	const struct sf_options *options = &fresh->options;
	int err = 0;

	fresh->tracer.has_situations = options->counters[0] ||
				       options->sample[0];
	fresh->tracer.counts = options->counters[0];
	if (fresh->tracer.counts)
		err = sf_counters_open(options->counters, error);
	if (!err && sf_takes_samples(options))
		err = sf_profile_open(options, &fresh->profile_event, error);
	return err;
}

static void close_events(void)
{
	sf_profile_close();
	sf_counters_close();
}

static int start_tracer(struct sf_session *fresh, struct sf_error *error)
{
	const struct sf_options *options = &fresh->options;
	struct sf_engine_config config = options->engine;
	size_t for_stacks = sf_stacks_memory(options);
	struct sf_tracer *tracer = &fresh->tracer;

	config.memory -= for_stacks;
	if (init_engine(&tracer->engine, &config))
		return sf_no_memory(error);
	if (for_stacks) {
		tracer->engine.allocated += for_stacks;
		tracer->unwinder = sf_unwinder_create(&tracer->engine, options,
						      for_stacks);
		if (!tracer->unwinder)
			return sf_no_memory(error);
	}

	if (sf_takes_samples(options))
		sf_profile_begin(tracer);
	return sf_hooks_start(tracer, error);
}

static int start(const struct sf_options *options, struct sf_error *error)
{
	struct sf_session *fresh;
	int err;

	fresh = vzalloc(sizeof(*fresh));
	if (!fresh)
		return sf_no_memory(error);
	fresh->options = *options;
	err = sf_filter_init(&fresh->tracer.filter, options, error);
	if (!err)
		err = sf_budget_settle(&fresh->options,
				       sf_filter_count(&fresh->tracer.filter),
				       error);
	if (!err)
		err = open_events(fresh, error);
	if (err)
		goto fail;

	/* The options are good. Two sessions at once would break the budget. */
	free_session(session);
	session = NULL;

	fresh->tracer.group = options->group;
	sf_rules_parse(&fresh->tracer.rules, options->roles);
	fresh->nr_online_cpus = num_online_cpus();
	err = start_tracer(fresh, error);
	if (err)
		goto fail;

	fresh->number = ++nr_sessions;
	session = fresh;
	return 0;
fail:
	close_events();
	if (fresh->tracer.unwinder)
		sf_unwinder_finish(fresh->tracer.unwinder);
	free_session(fresh);
	return err;
}

static void stop(void)
{
	if (!is_running())
		return;
	sf_hooks_stop(&session->tracer);
	close_events();
	sf_filter_free(&session->tracer.filter);
}

static int check_owner(const void *owner, struct sf_error *error)
{
	if (!holder.token || holder.token == owner)
		return 0;
	return sf_fail(
		error, -EBUSY,
		"a session is held by pid %d (%s): wait for it, or end that process",
		pid_vnr(holder.pid), holder.comm);
}

int sf_session_start(const struct sf_options *options, const void *owner,
		     struct sf_error *error)
{
	int err;

	mutex_lock(&session_mutex);
	err = check_owner(owner, error);
	if (!err && is_running())
		err = sf_fail(error, -EBUSY, "a session is running: %s",
			      holder.token ? "write stop first" :
					     "stop it with echo 0 > enable");
	if (!err)
		err = start(options, error);
	if (!err && owner && !holder.token) {
		holder.token = owner;
		holder.pid = get_pid(task_tgid(current));
		get_task_comm(holder.comm, current);
	}
	mutex_unlock(&session_mutex);
	return err;
}

int sf_session_stop(const void *owner, struct sf_error *error)
{
	int err;

	mutex_lock(&session_mutex);
	err = check_owner(owner, error);
	if (!err)
		stop();
	mutex_unlock(&session_mutex);
	return err;
}

/* Stops @owner's session, if it has one. */
void sf_session_release(const void *owner)
{
	mutex_lock(&session_mutex);
	if (holder.token == owner) {
		stop();
		put_pid(holder.pid);
		memset(&holder, 0, sizeof(holder));
	}
	mutex_unlock(&session_mutex);
}

struct sf_session_status sf_session_status(void)
{
	struct sf_session_status status;

	mutex_lock(&session_mutex);
	status.running = is_running();
	status.tripped = session &&
			 sf_has_tripped(&session->tracer.engine.trigger);
	status.owned = holder.token;
	status.owner_pid = pid_vnr(holder.pid);
	memcpy(status.owner_comm, holder.comm, sizeof(holder.comm));
	mutex_unlock(&session_mutex);
	return status;
}

static void take_snapshot(struct sf_records *list)
{
	struct sf_begin_record begin = {
		.session = session->number,
		.nr_cpus = session->nr_online_cpus,
		.now_ns = sf_clock(),
	};
	struct sf_unwinder *unwinder = session->tracer.unwinder;
	struct sf_stack_list stacks = {};
	char value[SF_VALUE_SIZE];
	enum sf_option_id id;

	sf_snapshot_begin(list, &session->tracer.engine, &begin);
	for (id = 0; id < SF_NR_OPTIONS; id++) {
		sf_option_show(&session->options, id, value);
		sf_records_add_option(list, sf_option_name(id), value);
	}
	if (session->profile_event)
		sf_records_add_option(list,
				      session->options.sample[0] ?
					      "sample_precision" :
					      "profile_event",
				      session->profile_event);

	mutex_lock(&session->tracer.sweeper.lock);
	if (unwinder && sf_stacks_collect(unwinder, &stacks))
		list->err = -ENOMEM;
	sf_snapshot_results(list, &session->tracer.engine, begin.now_ns);
	mutex_unlock(&session->tracer.sweeper.lock);
	if (unwinder)
		sf_stacks_append(unwinder, &stacks, list);
	sf_starts_list(&session->tracer.starts, list);
	sf_records_end(list);
}

/*
 * Fills the zeroed @list, which the caller frees even on failure. Returns
 * -ENODATA if there is no session.
 */
int sf_session_snapshot(struct sf_records *list)
{
	if (mutex_lock_killable(&session_mutex))
		return -EINTR;
	if (session)
		take_snapshot(list);
	else
		list->err = -ENODATA;
	mutex_unlock(&session_mutex);
	return list->err;
}

/* No file is open, so the session has no owner. */
void sf_session_exit(void)
{
	mutex_lock(&session_mutex);
	stop();
	free_session(session);
	session = NULL;
	mutex_unlock(&session_mutex);
}
