// SPDX-License-Identifier: GPL-2.0
/* What a snapshot adds to the rows of roles and of their culprits. */
#include "snapshot/parts.h"

static void add_open_interval(const struct sf_task *task,
			      struct sf_role_record *record, u64 now)
{
	enum sf_state state;
	u64 since, ns;

	/* Pairs with sf_switch(). */
	if (smp_load_acquire(&task->booking))
		return;
	/* Pairs with enter_state(): never an old start with a new state. */
	state = smp_load_acquire(&task->state);
	since = READ_ONCE(task->since);
	if (!since) /* the slot is being reused */
		return;

	ns = sf_less(now, since);
	record->state_ns[state] += ns;
	if (state == SF_QUEUE) {
		u64 waking_ns = READ_ONCE(task->waking_ns);

		record->state_ns[SF_SLEEP] += READ_ONCE(task->sleep_ns);
		record->state_ns[SF_WAKING] += waking_ns;
		ns += waking_ns;
	}
	if (state != SF_RUN && state != SF_SLEEP && state != SF_PROBE) {
		record->still_waiting++;
		record->still_waiting_ns += ns;
	}
}

/* A task can sleep, starve or hog without ever having had an event. */
static struct sf_role_record *record_of(struct sf_snapshot *snap,
					struct sf_entries *entries, u32 role)
{
	const struct sf_key key = { SF_TABLE_ROLES, 1, { role } };
	struct sf_listed_role *listed = sf_listed(snap, role);
	struct sf_entry *entry = &entries->items[entries->count];

	if (listed && !listed->record) {
		entries->count++;
		entry->missed.samples = sf_key_missed(snap->store, &key);
		entry->missed.born = snap->store->nr_sweeps;
		listed->record = entry->record;
		listed->record->role = role;
	}
	return listed ? listed->record : NULL;
}

/*
 * Without this, a live view would miss a hog, and the task that it starves. The
 * rows were read before: an interval that ends in between is then missing from
 * this one snapshot, and not counted twice.
 */
static void add_open_time(struct sf_snapshot *snap, struct sf_entries *entries)
{
	struct sf_role_record *record;
	const struct sf_task *task;

	smp_rmb(); /* pairs with sf_switch() */
	sf_for_each_task(task, &snap->engine->tasks) {
		record = READ_ONCE(task->traced) ?
				 record_of(snap, entries,
					   READ_ONCE(task->role)) :
				 NULL;
		if (record)
			add_open_interval(task, record, snap->now);
		sf_give_way();
	}
}

static void complete_roles(struct sf_snapshot *snap, struct sf_entries *entries)
{
	struct sf_role_record *record;
	struct sf_listed_role *listed;
	size_t i, state;

	for (i = 0; i < entries->count; i++) {
		record = entries->items[i].record;
		sf_listed(snap, record->role)->record = record;
	}
	if (!snap->engine->stop_ns)
		add_open_time(snap, entries);
	for (i = 0; i < entries->count; i++) {
		record = entries->items[i].record;
		listed = sf_listed(snap, record->role);
		listed->record = NULL;
		listed->sleep_ns = record->state_ns[SF_SLEEP];
		for (state = 0; state < SF_NR_STATES; state++)
			listed->life_ns += record->state_ns[state];
	}
}

static void add_open_record(struct sf_snapshot *snap,
			    const struct sf_role_record *role,
			    const u64 *row_ns)
{
	struct sf_open_record open = {};
	int state;

	for (state = 0; state < SF_NR_STATES; state++)
		open.state_ns[state] =
			sf_less(role->state_ns[state], row_ns[state]);
	if (memchr_inv(&open, 0, sizeof(open)))
		sf_records_add(snap->list, SF_RECORD_OPEN, &open);
}

static void follow_role(struct sf_snapshot *snap, const struct sf_entry *entry)
{
	u64 state_ns[SF_NR_STATES] = {}, sum_ns[SF_NR_ROLE_HISTS] = {};
	const struct sf_row *row = entry->row;
	struct sf_traits_record record = {};
	int id;

	sf_add_up(row, struct sf_role_row, record.state_ns, &state_ns);
	add_open_record(snap, entry->record, state_ns);
	sf_add_up(row, struct sf_role_row, migrated_ns,
		  &sum_ns[SF_HIST_MIGRATED]);
	sum_ns[SF_HIST_WAKEUP] = sf_wait_ns(state_ns, SF_WAIT_WAKEUP);
	sum_ns[SF_HIST_PREEMPT] = state_ns[SF_PREEMPT];
	sum_ns[SF_HIST_RUN] = state_ns[SF_RUN];
	for (id = 0; row && id < SF_NR_ROLE_HISTS; id++) {
		memset(&snap->hist, 0, sizeof(snap->hist));
		sf_add_up(row, struct sf_role_row, hists[id], &snap->hist);
		sf_records_add_hist(snap->list, id, &snap->hist, sum_ns[id]);
	}
	sf_add_up(row, struct sf_role_row, traits, &record.traits);
	if (record.traits.tasks)
		sf_records_add(snap->list, SF_RECORD_TRAITS, &record);
}

const struct sf_table_extras sf_role_extras = { complete_roles, follow_role };

/* Short waits cost the probes nothing: they are what nobody was charged for. */
static void complete_culprits(struct sf_snapshot *snap,
			      struct sf_entries *entries)
{
	const struct sf_row *row;
	int wait;

	sf_for_each_row(row, &snap->rows[SF_TABLE_ROLES]) {
		struct sf_culprit_record *brief, *other;
		u64 state_ns[SF_NR_STATES] = {};

		brief = entries->items[entries->count++].record;
		brief->victim = row->key->words[0];
		brief->culprit = SF_ROLE_SHORT;
		sf_add_up(row, struct sf_role_row, record.state_ns, &state_ns);
		sf_add_up(row, struct sf_role_row, charged_ns, &brief->wait_ns);
		for (wait = 0; wait < SF_NR_WAITS; wait++)
			brief->wait_ns[wait] =
				sf_less(sf_wait_ns(state_ns, wait),
					brief->wait_ns[wait]);

		other = entries->items[entries->count++].record;
		other->victim = brief->victim;
		other->culprit = SF_ROLE_OTHER;
		sf_add_up(row, struct sf_role_row, other_ns, &other->wait_ns);
	}
}

const struct sf_table_extras sf_culprit_extras = { complete_culprits };
