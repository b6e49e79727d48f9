// SPDX-License-Identifier: GPL-2.0
/* Takes one figure of each measure from a run. Too few samples give none. */
#include <math.h>
#include <stdlib.h>

#include "analysis/compare/collector.h"
#include "analysis/spread.h"

/* Time by state that is being split into the causes of a row. */
struct split {
	struct row *row;
	const struct role *role;
	__u32 hop;
	enum cause_part part;
	const __u64 *state_ns;
	__u64 charged_ns[SF_NR_WAITS]; /* to all its culprits together */
	__u64 interrupted_ns; /* which has causes of its own */
	double scale; /* turns a sum into the figure */
};

static void add_p99(const struct collector *collector, struct row *row,
		    enum measure measure, const struct sf_hist_record *hist)
{
	if (hist->count >= SF_TAIL_PART)
		add(collector, row, measure,
		    (double)sf_hist_percentile(hist, 99));
}

static void add_cause(struct collector *collector, const struct split *split,
		      enum sf_state state, enum sf_cause why,
		      const struct role *culprit, double ns)
{
	struct cause_key key = { .row = split->row,
				 .hop = split->hop,
				 .state = state,
				 .cause = why };
	struct cause *cause;

	/* Only a flow's time includes more than scheduler delay. */
	if (!ns || (split->row->path.kind != ROW_FLOW &&
		    (state == SF_RUN || state == SF_SLEEP ||
		     state == SF_YIELD || state == SF_PROBE)))
		return;
	key.role = role_row(collector, split->role);
	key.culprit = culprit ? role_row(collector, culprit) : NULL;
	cause = rows_cause(collector->rows, split->row, &key);
	moments_add(&cause->parts[split->part].sides[collector->side],
		    ns * split->scale);
}

/* A task that is being woken is on no runqueue, so nobody holds it up. */
static const enum sf_state blamed_state[SF_NR_WAITS] = {
	[SF_WAIT_WAKEUP] = SF_QUEUE,
	[SF_WAIT_PREEMPT] = SF_PREEMPT,
	[SF_WAIT_YIELD] = SF_YIELD,
};

static void add_blameless(struct collector *collector,
			  const struct split *split)
{
	for (int state = 0; state < SF_NR_STATES; state++) {
		enum sf_wait wait = wait_of_state(state);

		if (SF_FLOW_STATES >> state & 1)
			continue;
		if (wait == SF_NR_WAITS || (int)blamed_state[wait] != state ||
		    !split->charged_ns[wait])
			add_cause(
				collector, split, state, 0, NULL,
				(double)split->state_ns[state] -
					(state == SF_RUN ?
						 (double)split->interrupted_ns :
						 0));
	}
}

static void add_blamed(struct collector *collector, const struct split *split,
		       enum sf_wait wait, const struct role *culprit, __u64 ns)
{
	enum sf_state state = blamed_state[wait];

	if (ns && split->charged_ns[wait])
		add_cause(collector, split, state, 0, culprit,
			  (double)split->state_ns[state] * (double)ns /
				  (double)split->charged_ns[wait]);
}

static void add_flow_causes(struct collector *collector, struct row *row,
			    const struct flow *flow, enum flow_part part)
{
	struct split splits[SF_MAX_PATH] = {};

	for (size_t i = 0; i < SF_MAX_PATH; i++)
		splits[i] = (struct split){
			.row = row,
			.role = flow->hops[i].role,
			.hop = i,
			.part = (enum cause_part)part,
			.state_ns = flow->hops[i].state_ns[part],
			.interrupted_ns =
				flow_cause(flow, i, SF_CAUSE_INTERRUPT, part)
					.total_ns,
			.scale = 1 / (double)flow->count[part],
		};
	for (size_t i = 0; i < flow->nr_culprits; i++) {
		const struct hop_culprit *culprit = &flow->culprits[i];

		splits[culprit->hop].charged_ns[culprit->wait] +=
			culprit->ns[part];
	}
	for (size_t i = 0; i < flow->nr_hops; i++)
		add_blameless(collector, &splits[i]);
	for (size_t i = 0; i < flow->nr_culprits; i++) {
		const struct hop_culprit *culprit = &flow->culprits[i];

		add_blamed(collector, &splits[culprit->hop], culprit->wait,
			   culprit->holder, culprit->ns[part]);
	}
	for (size_t i = 0; i < flow->nr_causes; i++) {
		const struct hop_cause *one = &flow->causes[i];
		bool is_own = one->cause == SF_CAUSE_WORK ||
			      one->cause == SF_CAUSE_UNKNOWN;

		add_cause(collector, &splits[one->hop],
			  sf_state_of_cause(one->cause), one->cause,
			  is_own ? NULL : one->culprit, (double)one->ns[part]);
	}
}

static bool has_backlog(const struct snapshot *snapshot,
			const struct flow *flow)
{
	for (size_t i = 0; i < snapshot->nr_backlogs; i++)
		if (flow_has_backlog(flow, &snapshot->backlogs[i]))
			return true;
	return snapshot->begin->missing_links;
}

static double bytes_along(const struct snapshot *snapshot,
			  const struct flow *flow)
{
	size_t nr_links = flow->nr_hops - (flow->stats->kind != SF_FLOW_LOOP);
	double bytes = 0;

	for_each_entry(entry, snapshot, SF_TABLE_CHANNELS) {
		const struct sf_channel_record *channel = entry->channel;

		for (size_t i = 0; i < nr_links && channel->count; i++)
			if (channel->sender == flow->hops[i].role->id &&
			    channel->receiver ==
				    flow->hops[i + 1 < flow->nr_hops ? i + 1 : 0]
					    .role->id)
				bytes += (double)channel->bytes /
					 (double)channel->count;
	}
	return bytes;
}

static void add_flow(struct collector *collector, const struct flow *flow)
{
	struct path path = { ROW_FLOW, flow->stats->kind, flow->nr_hops, {} };
	const struct sf_flow_record *stats = flow->stats;
	struct row *row;

	for (size_t i = 0; i < flow->nr_hops; i++)
		path.roles[i] = role_row(collector, flow->hops[i].role);
	row = rows_path(collector->rows, &path);
	row->seen[collector->side]++;
	row->is_housekeeping = flow_is_housekeeping(flow);
	row->backlogged[collector->side] +=
		has_backlog(collector->snapshot, flow);
	if (stats->count < SF_MIN_SAMPLES)
		return;

	add_total(collector, row, M_WEIGHT, stats->total_ns);
	add_ratio(collector, row, M_EDGE_SHARE, stats->count,
		  stats->first_edge_count);
	add(collector, row, M_BYTES, bytes_along(collector->snapshot, flow));
	add_mean(collector, row, M_MEAN, stats->total_ns, stats->count);
	add_p99(collector, row, M_P99, flow->hist);
	add_mean(collector, row, M_MIGRATED, flow->migrated->count,
		 stats->count);
	add_flow_causes(collector, row, flow, ALL_SAMPLES);
	add_hop_queues(collector, row, flow);
	if (!flow->count[TAIL])
		return;
	add_ratio(collector, row, M_TAIL, flow->total_ns[TAIL],
		  flow->count[TAIL]);
	add_flow_causes(collector, row, flow, TAIL);
}

static void add_edges(struct collector *collector)
{
	struct row *whole = &collector->rows->whole;
	__u64 all_ns = 0, all = 0;

	for_each_entry(edge, collector->snapshot, SF_TABLE_EDGES) {
		struct row *row = edge_row(collector, edge);
		__u64 ns = edge_latency_ns(edge);
		__u64 count = edge->edge->count;

		row->seen[collector->side]++;
		add_total(collector, row, M_WEIGHT, ns);
		row->is_frequent |= count >= SF_MIN_SAMPLES;
		add_total(collector, row, M_WAKEUPS, count);
		add_mean(collector, row, M_WAKEUP, ns, count);
		collector->wakeups[place(collector, edge->wakee)] += count;
		row->is_housekeeping = edge->wakee->is_housekeeping;
		if (row->is_housekeeping)
			continue;
		all_ns += ns;
		all += count;
	}
	add_total(collector, whole, M_WAKEUPS, all);
	add_mean(collector, whole, M_WAKEUP, all_ns, all);
	add_mean(collector, whole, M_ACTIVATION, collector->state_ns[SF_RUN],
		 all);
}

static __u64 waits_of(const struct role *role)
{
	return role->hists[SF_HIST_WAKEUP]->count +
	       role->hists[SF_HIST_PREEMPT]->count;
}

#define MAX_SPLITS 3

/* A role's delay is split for its own row, and for two figures of the whole. */
static size_t split_role(struct collector *collector, const struct role *role,
			 struct split splits[MAX_SPLITS])
{
	struct split split = { .role = role,
			       .state_ns = role->stats->state_ns };
	size_t count = 0;

	for (int wait = 0; wait < SF_NR_WAITS; wait++)
		split.charged_ns[wait] = role->blame[wait].total_ns;
	if (waits_of(role) >= SF_MIN_SAMPLES) {
		split.row = role_row(collector, role);
		split.scale = 1 / (double)waits_of(role);
		splits[count++] = split;
	}
	if (role->is_housekeeping)
		return count;
	split.row = &collector->rows->whole;
	if (collector->waits >= SF_MIN_SAMPLES) {
		split.scale = 1 / (double)collector->waits;
		splits[count++] = split;
	}
	split.part = OF_TOTAL;
	split.scale = collector->per_total;
	splits[count++] = split;
	return count;
}

static void add_traits(struct collector *collector, struct row *row,
		       const struct sf_traits *traits)
{
	int usual = 0;

	for (int policy = 1; policy < SF_NR_POLICIES; policy++)
		if (traits->by_policy[policy] > traits->by_policy[usual])
			usual = policy;
	add(collector, row, M_POLICY, usual);
	add(collector, row, M_TASKS, (double)traits->tasks);
	add(collector, row, M_NICE,
	    (double)traits->nice_sum / (double)traits->tasks);
	add_ratio(collector, row, M_ALLOWED_CPUS, traits->allowed_cpus_sum,
		  traits->tasks);
}

static void add_role(struct collector *collector, const struct role *role)
{
	const struct sf_hist_record *runs = role->hists[SF_HIST_RUN];
	const __u64 *state_ns = role->stats->state_ns;
	struct row *row = role_row(collector, role);
	struct split splits[MAX_SPLITS];

	row->is_traced = true;
	add_total(collector, row, M_WEIGHT, sf_delay_ns(state_ns));
	add_mean(collector, row, M_DELAY, sf_delay_ns(state_ns),
		 waits_of(role));
	add_p99(collector, row, M_WAKEUP_P99, role->hists[SF_HIST_WAKEUP]);
	add_mean(collector, row, M_ACTIVATION, state_ns[SF_RUN],
		 collector->wakeups[place(collector, role)]);
	add_mean(collector, row, M_MIGRATED,
		 role->hists[SF_HIST_MIGRATED]->count, waits_of(role));
	add_ratio(collector, row, M_SLICE, runs->sum_ns, runs->count);
	if (role->traits)
		add_traits(collector, row, role->traits);
	for (size_t i = split_role(collector, role, splits); i--;)
		add_blameless(collector, &splits[i]);
}

static void add_culprits(struct collector *collector)
{
	const struct snapshot *snapshot = collector->snapshot;
	__u64 all_ns = 0;

	for_each_entry(culprit, snapshot, SF_TABLE_CULPRITS) {
		const struct role *holder = culprit->holder;
		struct split splits[MAX_SPLITS];

		if (!culprit->victim->stats)
			continue;
		for (size_t j = split_role(collector, culprit->victim, splits);
		     j--;)
			for (int wait = 0; wait < SF_NR_WAITS; wait++)
				add_blamed(collector, &splits[j], wait, holder,
					   culprit->culprit->wait_ns[wait]);
		all_ns += sf_culprit_ns(culprit->culprit);
		if (!holder->stats && holder->id >= SF_NR_FIXED_ROLES &&
		    !names_interrupt(holder->name))
			collector->foreign_ns[place(collector, holder)] +=
				sf_culprit_ns(culprit->culprit);
	}
	for (size_t i = 0; i < snapshot->nr_roles; i++)
		if (collector->foreign_ns[i])
			add_ratio(collector,
				  role_row(collector, &snapshot->roles[i]),
				  M_FOREIGN_SHARE, collector->foreign_ns[i],
				  all_ns);
}

/* A culprit that is not traced has no histogram of its runs. */
static void add_foreign_slices(struct collector *collector)
{
	const struct snapshot *snapshot = collector->snapshot;
	struct sf_waits_record *sums =
		must_have(calloc(snapshot->nr_roles + 1, sizeof(*sums)));

	for_each_entry(entry, snapshot, SF_TABLE_CPU_ROLES) {
		sums[place(collector, entry->role)].count +=
			entry->waits->count;
		sums[place(collector, entry->role)].ns += entry->waits->ns;
	}
	for (size_t i = 0; i < snapshot->nr_roles; i++)
		if (collector->foreign_ns[i])
			add_ratio(collector,
				  role_row(collector, &snapshot->roles[i]),
				  M_SLICE, sums[i].ns, sums[i].count);
	free(sums);
}

/* The 99th percentile of all the roles' wakeups together. */
static void add_overall_p99(struct collector *collector)
{
	union packed_spread packed;
	struct spread all = {};

	spread_add_wakeups(&all, collector->snapshot);
	add_p99(collector, &collector->rows->whole, M_WAKEUP_P99,
		spread_pack(&all, &packed));
}

static void add_whole(struct collector *collector,
		      const struct recording *recording)
{
	const struct snapshot *snapshot = collector->snapshot;
	struct row *whole = &collector->rows->whole;
	__u64 switches = 0, migrations = 0;

	for (size_t i = 0; i < snapshot->tables[SF_TABLE_ROLES].count; i++) {
		const struct role *role =
			snapshot->tables[SF_TABLE_ROLES].items[i].role;

		if (role->is_housekeeping) {
			collector->rows->leaves_out_housekeeping = true;
			continue;
		}
		switches += role->stats->switches;
		migrations += role->stats->migrations;
		collector->waits += waits_of(role);
		for (int state = 0; state < SF_NR_STATES; state++)
			collector->state_ns[state] +=
				role->stats->state_ns[state];
	}
	whole->seen[collector->side]++;
	add(collector, whole, M_CPUS, snapshot->begin->nr_cpus);
	add_total(collector, whole, M_SWITCHES, switches);
	add_total(collector, whole, M_MIGRATIONS, migrations);
	add_total(collector, whole, M_RUN_TIME, collector->state_ns[SF_RUN]);
	add_mean(collector, whole, M_DELAY, sf_delay_ns(collector->state_ns),
		 collector->waits);
	add_overall_p99(collector);
	add_total(collector, whole, M_TOTAL_DELAY,
		  sf_delay_ns(collector->state_ns));
	add_ratio(collector, whole, M_PROBE_SHARE,
		  collector->state_ns[SF_PROBE],
		  collector->state_ns[SF_RUN] + collector->state_ns[SF_PROBE]);
	if (usage_is_known(&recording->usage, USAGE_ENERGY))
		add(collector, whole, M_ENERGY,
		    (double)recording->usage.values[USAGE_ENERGY] / 1e6 *
			    collector->per_total);
}

void comparison_collect(struct comparison *comparison, enum side side,
			const struct recording *recording,
			const double own_figures[MAX_METRICS])
{
	const struct snapshot *snapshot = &recording->snapshot;
	double elapsed_ns = (double)snapshot_elapsed_ns(snapshot);
	struct collector collector = {
		.rows = &comparison->rows,
		.snapshot = snapshot,
		.side = side,
		.per_total = comparison->to_the_end ? 1 : NS_PER_S / elapsed_ns,
		.roles = must_have(calloc(snapshot->nr_roles, sizeof(void *))),
		.wakeups = must_have(calloc(snapshot->nr_roles, sizeof(__u64))),
		.foreign_ns =
			must_have(calloc(snapshot->nr_roles, sizeof(__u64))),
	};

	if (comparison->to_the_end)
		add(&collector, &comparison->rows.whole, M_ELAPSED, elapsed_ns);
	for (size_t i = 0; i < MAX_METRICS; i++)
		if (isfinite(own_figures[i]) &&
		    !window_is_set(&comparison->window))
			add(&collector, &comparison->rows.whole, M_METRIC + i,
			    own_figures[i]);
	/* Each needs the sums of those before it. */
	add_whole(&collector, recording);
	add_edges(&collector);
	for_each_entry(entry, snapshot, SF_TABLE_ROLES)
		add_role(&collector, entry->role);
	add_culprits(&collector);
	add_foreign_slices(&collector);
	add_decisions(&collector);
	add_counters(&collector, recording);
	add_accounts(&collector, comparison, recording, own_figures);
	for (size_t i = 0; i < snapshot->nr_flows; i++)
		add_flow(&collector, &snapshot->flows[i]);
	free(collector.roles);
	free(collector.wakeups);
	free(collector.foreign_ns);
}
