// SPDX-License-Identifier: GPL-2.0
/* The order of a snapshot, and its names, flat tables and counters. */
#include "snapshot/parts.h"
#include "snapshot/snapshot.h"

static const struct sf_table_extras *const extras_of[SF_NR_TABLES] = {
	[SF_TABLE_ROLES] = &sf_role_extras,
	[SF_TABLE_CULPRITS] = &sf_culprit_extras,
	[SF_TABLE_EDGES] = &sf_edge_extras,
	[SF_TABLE_CPUS] = &sf_cpu_extras,
	[SF_TABLE_CPU_ROLES] = &sf_run_extras,
};

static void add_names(struct sf_snapshot *snap)
{
	struct sf_name_record record = {};
	u32 slot;

	for (slot = 1; slot < snap->nr_roles; slot++) {
		const struct sf_name *name = &snap->store->names.slots[slot];

		/* Pairs with the release that published it. */
		if (!smp_load_acquire(&name->used_in))
			continue;
		snap->roles[slot].id = name->id;
		record.role = name->id;
		record.flags = READ_ONCE(name->flags[0]) * SF_NAME_OF_USER |
			       READ_ONCE(name->flags[1]) * SF_NAME_OF_KERNEL;
		memcpy(record.name, name->text, SF_NAME_SIZE);
		sf_records_add(snap->list, SF_RECORD_NAME, &record);
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct sf_entry *a = left, *b = right;

	return sf_descending(a->order, b->order) ?:
		       sf_descending((unsigned long)b->record,
				     (unsigned long)a->record);
}

static void add_spread(struct sf_snapshot *snap, const struct sf_table *table,
		       const struct sf_entry *entry)
{
	const struct sf_row *row;

	memset(&snap->hist, 0, sizeof(snap->hist));
	sf_for_each_child(row, entry->row)
		sf_row_add_up(
			row, 0,
			&snap->hist.buckets[sf_word_from_end(row->key, 1)],
			sizeof(u64));
	sf_records_add_hist(snap->list, SF_HIST_ROW, &snap->hist,
			    sf_sum_of(entry->record, table->spread));
}

static void list_entries(struct sf_snapshot *snap, enum sf_table_id id,
			 struct sf_entries *entries)
{
	const struct sf_table_extras *extras = extras_of[id];
	const struct sf_table *table = &sf_tables[id];
	size_t keys_end = sizeof(struct sf_record) + 4 * sf_nr_keys(table);
	struct sf_entry *entry, *end;

	if (extras && extras->complete)
		extras->complete(snap, entries);
	end = entries->items + entries->count;
	for (entry = entries->items; entry < end; entry++)
		entry->order = sf_sum_of(entry->record, table->order);
	sf_sort(entries->items, entries->count, sizeof(*entry),
		compare_entries);

	for (entry = entries->items; entry < end; entry++) {
		if (!memchr_inv(entry->record + keys_end, 0,
				table->record_size - keys_end))
			continue;
		if (entry->missed.samples)
			sf_records_add(snap->list, SF_RECORD_MISSED,
				       &entry->missed);
		sf_records_copy(snap->list, table->record_type, entry->record,
				table->record_size);
		if (extras && extras->follow)
			extras->follow(snap, entry);
		if (table->spread)
			add_spread(snap, table, entry);
	}
}

static void add_table(struct sf_snapshot *snap, enum sf_table_id id)
{
	size_t i, size = sf_tables[id].record_size;
	size_t room = sf_rows_count(&snap->rows[id]);
	struct sf_entries entries = {};
	struct sf_row *row;
	void *records;

	if (extras_of[id] && extras_of[id]->complete)
		room += snap->nr_roles + snap->engine->nr_cpus +
			sf_rows_count(&snap->rows[SF_TABLE_ROLES]);
	records = sf_scratch(snap, room, size);
	entries.items = sf_scratch(snap, room, sizeof(*entries.items));
	if (!records || !entries.items)
		goto out;
	for (i = 0; i < room; i++)
		entries.items[i].record = records + i * size;

	sf_for_each_row(row, &snap->rows[id]) {
		struct sf_entry *entry = &entries.items[entries.count++];

		entry->row = row;
		entry->missed.samples = sf_row_missed(snap->store, row);
		if (row->above)
			entry->missed.samples +=
				sf_row_missed(snap->store, row->above);
		entry->missed.born = row->born;
		sf_row_add_up(row, 0, entry->record, size);
		memcpy(entry->record + sizeof(struct sf_record),
		       row->key->words, row->key->count * sizeof(u32));
	}
	list_entries(snap, id, &entries);
out:
	kvfree(entries.items);
	kvfree(records);
}

static void add_counters(struct sf_snapshot *snap)
{
	static const char *const names[] = { SF_COUNTERS(SF_AS_NAME) };
	static const bool is_loss[] = { SF_COUNTERS(SF_AS_IS_LOSS) };
	const struct sf_store_cpu *cpu;
	int id;

	for (id = 0; id < SF_NR_COUNTERS; id++) {
		struct sf_counter_record record = { .id = id,
						    .is_loss = is_loss[id] };

		strscpy(record.name, names[id], sizeof(record.name));
		for (cpu = snap->store->cpus; cpu; cpu = cpu->next)
			record.value += READ_ONCE(cpu->counters[id]);
		sf_records_add(snap->list, SF_RECORD_COUNTER, &record);
	}
}

/**
 * sf_snapshot_begin() - append the first record
 * @list: empty
 * @engine: running or stopped
 * @begin: the caller has filled in the session's number, its CPUs and the time
 */
void sf_snapshot_begin(struct sf_records *list, const struct sf_engine *engine,
		       struct sf_begin_record *begin)
{
	begin->abi = SF_ABI_VERSION;
	begin->start_ns = engine->start_ns;
	begin->memory_bytes = engine->allocated + engine->store.allocated;
	begin->nr_states = SF_NR_STATES;
	begin->last_type = SF_NR_RECORD_TYPES - 1;
	begin->measured_states = GENMASK(SF_NR_STATES - 1, 0);
	if (!engine->throttles.measured)
		begin->measured_states &= ~BIT(SF_THROTTLE);
	if (engine->config.wakeups_only)
		begin->measured_states &= ~SF_FLOW_STATES;
	else if (!engine->links)
		begin->measured_states &= ~BIT(SF_BACKLOG);
	begin->links = engine->links;
	begin->missing_links = engine->missing_links;
	if (engine->stop_ns) {
		begin->flags = SF_BEGIN_FINAL;
		begin->now_ns = engine->stop_ns;
	}
	sf_records_add(list, SF_RECORD_BEGIN, begin);
}

/**
 * sf_snapshot_results() - append the names, rows and counters
 * @list: has its err set on failure
 * @engine: running or stopped
 * @now: up to when the intervals that are open count
 */
void sf_snapshot_results(struct sf_records *list, struct sf_engine *engine,
			 u64 now)
{
	struct sf_snapshot *snap = kzalloc(sizeof(*snap), GFP_KERNEL);
	struct sf_store *store = &engine->store;
	bool was_ejected;
	u32 id;

	if (!snap) {
		list->err = -ENOMEM;
		return;
	}
	snap->list = list;
	snap->engine = engine;
	snap->store = store;
	snap->now = engine->stop_ns ?: now;
	for (id = 0; id < SF_NR_STORE_TABLES; id++)
		snap->rows[id] = sf_rows_of(store, store->nr_sweeps & 1, id);
	/* Pairs with on_sched_ext_dump(). Its names are then among those listed. */
	was_ejected = smp_load_acquire(&engine->ejection.state) == SF_ONCE_KEPT;
	snap->nr_roles = READ_ONCE(store->names.end);
	snap->roles = sf_scratch(snap, snap->nr_roles, sizeof(*snap->roles));
	if (snap->roles) {
		add_names(snap);
		for (id = 0; id < SF_NR_TABLES; id++)
			add_table(snap, id);
		if (was_ejected)
			sf_records_add(list, SF_RECORD_EJECTION,
				       &engine->ejection.record);
		sf_snapshot_critical_paths(snap);
		sf_snapshot_backlogs(snap);
		sf_snapshot_paths(snap);
		add_counters(snap);
	}
	kvfree(snap->roles);
	kfree(snap);
}
