// SPDX-License-Identifier: GPL-2.0
/* The names, roles, edges, culprits and counters of a snapshot. */
#include "agg/snapshot.h"

void *sf_scratch(struct sf_snapshot *snap, size_t count, size_t size)
{
	void *array = sf_alloc_array(count + 1, size);

	if (!array)
		snap->list->err = -ENOMEM;
	return array;
}

static void list_rows(struct sf_snapshot *snap)
{
	const struct sf_row *row;
	int i;

	for (i = 0; i < SF_NR_TABLES; i++) {
		/* Whoever pushed these rows had added their names before. */
		row = smp_load_acquire(&snap->agg->tables[i].rows);
		for (snap->rows[i].first = row; row; row = row->next)
			snap->rows[i].count++;
	}
	snap->named.nr_roles = sf_names_end(&snap->agg->names);
}

static void add_names(struct sf_snapshot *snap)
{
	const struct sf_names *names = &snap->agg->names;
	struct sf_name_record record = {};

	for (record.role = 1; record.role < snap->named.nr_roles;
	     record.role++) {
		/* Torn only if the id is not published yet, or never will be. */
		data_race(memcpy(record.name, sf_name(names, record.role),
				 SF_NAME_SIZE));
		if (sf_names_find(names, record.name) != record.role)
			continue;
		snap->named.roles[record.role] = true;
		record.flags = sf_name_flags(names, record.role);
		sf_records_add(snap->list, SF_RECORD_NAME, &record);
	}
}

static struct sf_role_sums role_sums(const struct sf_row *row)
{
	struct sf_role_sums sums = {};

	sf_add_up(row, struct sf_role_row, sums, &sums);
	return sums;
}

static void add_role_details(struct sf_snapshot *snap, u32 role)
{
	const struct sf_row *row =
		sf_row_find(snap->agg, sf_key(SF_TABLE_ROLE, 0, role, 0));
	struct sf_role_sums sums = role_sums(row);
	const u64 sum_ns[SF_NR_ROLE_HISTS] = {
		[SF_HIST_WAKEUP] = sf_wait_ns(sums.state_ns, SF_WAIT_WAKEUP),
		[SF_HIST_PREEMPT] = sums.state_ns[SF_PREEMPT],
		[SF_HIST_MIGRATED] = sums.migrated_ns,
		[SF_HIST_RUN] = sums.state_ns[SF_RUN],
	};
	struct sf_traits_record record = {};
	int id;

	for (id = 0; id < SF_NR_ROLE_HISTS; id++) {
		memset(&snap->hist, 0, sizeof(snap->hist));
		sf_add_up(row, struct sf_role_row, hists[id], &snap->hist);
		sf_records_add_hist(snap->list, id, &snap->hist, sum_ns[id]);
	}
	sf_add_up(row, struct sf_role_row, traits, &record.traits);
	if (record.traits.tasks)
		sf_records_add(snap->list, SF_RECORD_TRAITS, &record);
}

static int compare_roles(const void *left, const void *right)
{
	const struct sf_role_record *a = left, *b = right;

	return sf_descending(sf_delay_ns(a->state_ns), sf_delay_ns(b->state_ns)) ?:
		       sf_descending(b->role, a->role);
}

/* A role without room for a row has its closed intervals in (other). */
static void move_rowless_roles(struct sf_snapshot *snap,
			       struct sf_role_record *roles)
{
	const struct sf_arena *arena = &snap->agg->tables[SF_TABLE_ROLE].arena;
	struct sf_role_record *other = &roles[SF_ROLE_OTHER];
	u32 id, state;

	if (arena->size - READ_ONCE(arena->used) >= sizeof(struct sf_role_row))
		return;
	for (id = 0; id < snap->named.nr_roles; id++) {
		if (sf_row_find(snap->agg, sf_key(SF_TABLE_ROLE, 0, id, 0)))
			continue;
		other->still_waiting += roles[id].still_waiting;
		other->still_waiting_ns += roles[id].still_waiting_ns;
		for (state = 0; state < SF_NR_STATES; state++)
			other->state_ns[state] += roles[id].state_ns[state];
		memset(&roles[id], 0, sizeof(*roles));
	}
}

static void add_roles(struct sf_snapshot *snap, sf_open_time_fn *add_open_time,
		      void *data)
{
	struct sf_role_record *roles, *record;
	const struct sf_row *row;
	u32 id, state, count = 0;

	roles = sf_scratch(snap, snap->named.nr_roles, sizeof(*roles));
	if (!roles)
		return;

	for (row = snap->rows[SF_TABLE_ROLE].first; row; row = row->next) {
		struct sf_role_sums sums = role_sums(row);

		record = &roles[sf_key_first(row->key)];
		record->still_waiting = sums.still_waiting;
		record->still_waiting_ns = sums.still_waiting_ns;
		record->switches = sums.switches;
		record->preemptions = sums.preemptions;
		record->yields = sums.yields;
		record->migrations = sums.migrations;
		memcpy(record->state_ns, sums.state_ns, sizeof(sums.state_ns));
	}
	if (add_open_time) {
		add_open_time(data, roles, snap->named.nr_roles);
		move_rowless_roles(snap, roles);
	}

	for (id = 0; id < snap->named.nr_roles; id++) {
		if (!snap->named.roles[id] ||
		    !memchr_inv(&roles[id], 0, sizeof(*roles)))
			continue;
		snap->lives[id].sleep_ns = roles[id].state_ns[SF_SLEEP];
		for (state = 0; state < SF_NR_STATES; state++)
			snap->lives[id].ns += roles[id].state_ns[state];
		roles[count] = roles[id];
		roles[count++].role = id;
	}
	sf_sort(roles, count, sizeof(*roles), compare_roles);

	for (record = roles; record < roles + count; record++) {
		sf_records_add(snap->list, SF_RECORD_ROLE, record);
		add_role_details(snap, record->role);
	}
	kvfree(roles);
}

static int compare_edges(const void *left, const void *right)
{
	const struct sf_edge_record *a = left, *b = right;

	return sf_descending(a->waking_ns + a->queue_ns,
			     b->waking_ns + b->queue_ns);
}

static void add_edge(struct sf_snapshot *snap,
		     const struct sf_edge_record *edge)
{
	u64 key = sf_key(SF_TABLE_EDGE, 0, edge->waker, edge->wakee);
	struct sf_wakeups_record record = {};

	sf_records_add(snap->list, SF_RECORD_EDGE, edge);
	sf_add_up(sf_row_find(snap->agg, key), struct sf_edge_row, decisions,
		  &record.sums);
	if (sf_wakeups_decided(&record.sums))
		sf_records_add(snap->list, SF_RECORD_WAKEUPS, &record);
}

static void add_edges(struct sf_snapshot *snap)
{
	const struct sf_row_list *rows = &snap->rows[SF_TABLE_EDGE];
	struct sf_edge_record *edges;
	const struct sf_row *row;
	size_t i, count = 0;

	edges = sf_scratch(snap, rows->count, sizeof(*edges));
	if (!edges)
		return;

	for (row = rows->first; row; row = row->next) {
		struct sf_edge_sums sums = {};

		sf_add_up(row, struct sf_edge_row, sums, &sums);
		if (!sums.count && !sums.handbacks)
			continue;
		edges[count++] = (struct sf_edge_record){
			.waker = sf_key_first(row->key),
			.wakee = sf_key_second(row->key),
			.count = sums.count,
			.handbacks = sums.handbacks,
			.sleep_ns = sums.sleep_ns,
			.waking_ns = sums.waking_ns,
			.queue_ns = sums.queue_ns,
		};
	}
	sf_sort(edges, count, sizeof(*edges), compare_edges);
	for (i = 0; i < count; i++)
		add_edge(snap, &edges[i]);
	kvfree(edges);
}

static int compare_culprits(const void *a, const void *b)
{
	return sf_descending(sf_culprit_ns(a), sf_culprit_ns(b));
}

/* Short waits cost the probes nothing: they are what nobody was charged for. */
static void find_short_waits(const struct sf_row *row,
			     struct sf_culprit_record *record)
{
	struct sf_role_sums sums = role_sums(row);
	int i;

	record->victim = sf_key_first(row->key);
	record->culprit = SF_ROLE_SHORT;
	for (i = 0; i < SF_NR_WAITS; i++)
		record->wait_ns[i] = sf_less(sf_wait_ns(sums.state_ns, i),
					     sums.charged_ns[i]);
}

static void find_other_waits(const struct sf_row *row,
			     struct sf_culprit_record *record)
{
	record->victim = sf_key_first(row->key);
	record->culprit = SF_ROLE_OTHER;
	sf_add_up(row, struct sf_role_row, other_ns, &record->wait_ns);
}

static void add_culprits(struct sf_snapshot *snap)
{
	const struct sf_row_list *rows = &snap->rows[SF_TABLE_CULPRIT];
	const struct sf_row_list *roles = &snap->rows[SF_TABLE_ROLE];
	struct sf_culprit_record *culprits;
	const struct sf_row *row;
	size_t i, count = 0;

	culprits = sf_scratch(snap, rows->count + 2 * roles->count,
			      sizeof(*culprits));
	if (!culprits)
		return;

	for (row = rows->first; row; row = row->next, count++) {
		culprits[count].victim = sf_key_first(row->key);
		culprits[count].culprit = sf_key_second(row->key);
		sf_add_up(row, struct sf_culprit_row, wait_ns,
			  &culprits[count].wait_ns);
	}
	for (row = roles->first; row; row = row->next) {
		find_short_waits(row, &culprits[count++]);
		find_other_waits(row, &culprits[count++]);
	}

	sf_sort(culprits, count, sizeof(*culprits), compare_culprits);
	for (i = 0; i < count && sf_culprit_ns(&culprits[i]); i++)
		sf_records_add(snap->list, SF_RECORD_CULPRIT, &culprits[i]);
	kvfree(culprits);
}

static void add_counters(struct sf_snapshot *snap)
{
	static const char *const names[] = { SF_COUNTERS(SF_AS_NAME) };
	static const bool is_loss[] = { SF_COUNTERS(SF_AS_IS_LOSS) };
	const struct sf_agg_cpu *cpu;
	int id;

	for (id = 0; id < SF_NR_COUNTERS; id++) {
		struct sf_counter_record record = { .id = id,
						    .is_loss = is_loss[id] };

		strscpy(record.name, names[id], sizeof(record.name));
		for (cpu = snap->agg->cpus; cpu; cpu = cpu->next)
			record.value += READ_ONCE(cpu->counters[id]);
		sf_records_add(snap->list, SF_RECORD_COUNTER, &record);
	}
}

/* Appends names, rows and counters. Check @list->err after. */
void sf_snapshot_rows(struct sf_records *list, const struct sf_agg *agg,
		      sf_open_time_fn *add_open_time, void *data)
{
	struct sf_snapshot *snap = kzalloc(sizeof(*snap), GFP_KERNEL);

	if (!snap) {
		list->err = -ENOMEM;
		return;
	}
	snap->list = list;
	snap->agg = agg;

	list_rows(snap);
	snap->named.roles =
		sf_scratch(snap, snap->named.nr_roles, sizeof(bool));
	snap->lives =
		sf_scratch(snap, snap->named.nr_roles, sizeof(*snap->lives));
	if (snap->named.roles && snap->lives) {
		add_names(snap);
		add_roles(snap, add_open_time, data);
		add_edges(snap);
		add_culprits(snap);
		sf_snapshot_decisions(snap);
		sf_snapshot_paths(snap);
		add_counters(snap);
	}
	kvfree(snap->lives);
	kvfree(snap->named.roles);
	kfree(snap);
}
