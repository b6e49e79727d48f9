// SPDX-License-Identifier: GPL-2.0
/*
 * Makes room while the CPUs go on writing. No row is ever freed by itself:
 *
 * 1. Choose which rows of the full tables are to go.
 * 2. Give each of the others an empty row in the spare space.
 * 3. Have the CPUs write there, to shared rows. The old space is now still.
 * 4. Add each old row to its new one, or to (other).
 * 5. Clear the old space and the pools, and remove the names that nobody uses.
 *
 * A row's score is its share of the table's samples, counting those that it may
 * have missed, plus its share of the time. The lowest go first, and one with 1% of
 * either never does. Rows that have had no sample since the last sweep go until
 * half of the table is free. But nothing is gained by trading busy rows for others
 * like them. So those go only for a key that is nearing 1%, or for the growth of
 * other rows, and only until a quarter is free.
 */
#include "store/rows.h"
#include "store/sweep.h"

/* A key earns a row with one part in this many of its table's samples. */
#define PATIENCE_PART 512
#define LEAST_PATIENCE 8
#define MOST_PATIENCE 4096

/* One that has missed this part of them may displace busy rows. */
#define MAJOR_PART 150

#define WHOLE BIT(30)

enum fate {
	MADE_SINCE_THE_CHOICE,
	KEPT,
	EVICTED
};

struct candidate {
	struct sf_row *row;
	struct sf_weight weight;
	u64 score;
};

static u64 sum_of(const struct sf_row *row, u64 fields)
{
	u64 sum = 0;

	for (; fields; fields &= fields - 1)
		sf_row_add_up(row, __ffs(fields) * sizeof(u64), &sum,
			      sizeof(sum));
	return sum;
}

static struct sf_weight weigh(const struct sf_store_table *is,
			      const struct sf_row *row)
{
	if (is->weigh)
		return is->weigh(row);
	return (struct sf_weight){ sum_of(row, is->samples),
				   sum_of(row, is->ns) };
}

/* With those of its children that use its table's memory. */
static size_t memory_of(const struct sf_store *store, const struct sf_row *row)
{
	size_t size = sizeof(*row) + row->size + sf_key_size(row->key);
	const struct sf_row *child;

	sf_for_each_child(child, row)
		if (!store->tables[child->key->table].is.share)
			size += sizeof(*child) + child->size +
				sf_key_size(child->key);
	return size;
}

static u64 share_of(u64 part, u64 whole)
{
	return whole ? mul_u64_u64_div_u64(min(part, whole), WHOLE, whole) : 0;
}

static int compare_scores(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return sf_descending(b->score, a->score);
}

static bool is_orphan(const struct sf_row *row)
{
	while ((row = row->above))
		if (row->fate == EVICTED)
			return true;
	return false;
}

/* Starts the cells afresh. Returns the most misses of a key that still waits. */
static u64 take_misses(struct sf_table_state *state)
{
	u64 misses, most = 0;
	u32 cell;

	for (cell = 0; cell < SF_NR_CELLS; cell++) {
		misses = atomic64_xchg(&state->new_misses[cell], 0);
		state->old_misses[cell] += misses;
		if (misses)
			most = max(most, state->old_misses[cell]);
	}
	return most;
}

static bool may_go(struct sf_store *store, const struct candidate *candidate,
		   const struct sf_weight *total, bool even_if_busy)
{
	const struct sf_weight *weight = &candidate->weight;

	if (sf_key_is_other(store, candidate->row->key) ||
	    weight->samples > total->samples / 100 ||
	    weight->ns > total->ns / 100)
		return false;
	return even_if_busy ||
	       (weight->samples == candidate->row->samples_seen &&
		candidate->score < WHOLE);
}

/* Fills in @all, lowest first, and returns the table's total. */
static struct sf_weight rank(struct sf_store *store, const struct sf_rows *rows,
			     struct candidate *all, size_t count)
{
	const struct sf_store_table *is = &store->tables[rows->table].is;
	struct sf_weight total = {};
	struct candidate *next = all;
	struct sf_row *row;

	sf_for_each_row(row, rows) {
		*next = (struct candidate){ row, weigh(is, row) };
		total.samples += next->weight.samples;
		total.ns += next++->weight.ns;
	}
	for (next = all; next < all + count; next++) {
		const struct sf_name *name =
			sf_name_slot(&store->names, next->row->key->words[0]);

		next->score = share_of(next->weight.samples +
					       sf_row_missed(store, next->row),
				       total.samples) +
			      share_of(next->weight.ns, total.ns);
		if (is->spares_live && sf_name_is_fresh(&store->names, name))
			next->score += WHOLE;
	}
	sf_sort(all, count, sizeof(*all), compare_scores);
	return total;
}

/* Sets the fate of each row. Returns whether any is to go. */
static bool choose(struct sf_store *store, const struct sf_rows *rows)
{
	struct sf_table_state *state = &store->tables[rows->table];
	const struct sf_arena *arena = &state->arenas[store->nr_sweeps & 1];
	size_t i, count = sf_rows_count(rows), used = rows->end - rows->first;
	struct candidate *all = sf_alloc_array(count + 1, sizeof(*all));
	size_t wanted = used, needed = used;
	struct sf_weight total;
	bool any = false;
	u64 waiting;

	if (!all)
		return false;
	total = rank(store, rows, all, count);
	waiting = take_misses(state);
	WRITE_ONCE(state->patience, clamp_t(u64, total.samples / PATIENCE_PART,
					    LEAST_PATIENCE, MOST_PATIENCE));
	if (store->names_are_short)
		wanted = needed = used / 2;
	else if (used >
		 (waiting ? arena->size / 4 * 3 : sf_reserve_start(arena)))
		wanted = arena->size / 2;
	if (waiting / (state->is.misses_per_sample ?: 1) >
		    total.samples / MAJOR_PART ||
	    (state->is.grows && used > arena->size / 16 * 15))
		needed = min(needed, arena->size / 4 * 3);

	for (i = 0; i < count; i++) {
		struct sf_row *row = all[i].row;

		if (is_orphan(row) ||
		    (used > wanted &&
		     may_go(store, &all[i], &total, used > needed))) {
			row->fate = EVICTED;
			used -= memory_of(store, row);
			any = true;
		}
		row->samples_seen = all[i].weight.samples;
	}
	kvfree(all);
	return any;
}

static struct sf_row *add_row(struct sf_store *store, u32 space,
			      const struct sf_key *key)
{
	struct sf_row *row;

	local_irq_disable();
	row = sf_row_add(store, space, key, true);
	local_irq_enable();
	return row;
}

/* The spare space is as large as the present one, so they all fit. */
static void prepare(struct sf_store *store, const struct sf_rows *rows)
{
	struct sf_row *row, *fresh;

	sf_for_each_row(row, rows) {
		if (is_orphan(row))
			row->fate = EVICTED;
		/* Its parent has to take its own chance first. */
		if (row->fate == EVICTED ||
		    (row->above && row->above->fate != KEPT))
			continue;
		fresh = add_row(store, !(store->nr_sweeps & 1), row->key);
		if (!fresh)
			continue;
		row->fate = KEPT;
		sf_row_missed(store, row);
		fresh->missed_before = row->missed_before;
		fresh->samples_seen = row->samples_seen;
		fresh->born = row->born;
	}
}

static void add_sums(struct sf_store *store, void *to, const u64 *sums,
		     const struct sf_row *row)
{
	const struct sf_store_table *is = &store->tables[row->key->table].is;

	if (is->merge)
		is->merge(to, sums, row->key);
	else
		sf_add_words(to, sums, row->size);
}

static void evict(struct sf_store *store, const struct sf_row *row,
		  const void *sums)
{
	struct sf_table_state *state = &store->tables[row->key->table];
	u64 samples = weigh(&state->is, row).samples;
	struct sf_store_cpu *cpu = &store->sweeper;
	struct sf_row *above = NULL;
	struct sf_key other;
	void *to;

	/* Its parent was kept, but the new space has filled up meanwhile. */
	if (!state->is.share && !is_orphan(row))
		above = add_row(store, cpu->space, row->above->key);
	if (above)
		atomic64_add(samples, &above->missed_since);
	if (state->is.share)
		state->old_misses[sf_key_cell(store, row->key)] += samples ?: 1;
	if (state->is.share ? !is_orphan(row) : !!above)
		cpu->counters[state->is.loss] += samples ?: 1;

	local_irq_disable();
	if (state->is.evict) {
		state->is.evict(cpu, row, sums, !is_orphan(row));
	} else if (!state->is.has_parent && state->is.names) {
		memcpy(&other, row->key, sf_key_size(row->key));
		sf_key_to_other(store, &other);
		to = sf_row_of_key(cpu, &other);
		if (to) {
			add_sums(store, to, sums, row);
			sf_row_done(to);
		}
	}
	local_irq_enable();
}

static void move(struct sf_store *store, const struct sf_rows *rows, void *sums)
{
	struct sf_row *row, *fresh;

	sf_for_each_row(row, rows) {
		memset(sums, 0, row->size);
		sf_row_add_up(row, 0, sums, row->size);
		fresh = NULL;
		if (row->fate != EVICTED && !is_orphan(row))
			fresh = add_row(store, store->nr_sweeps & 1, row->key);
		if (!fresh) {
			row->fate = EVICTED;
			evict(store, row, sums);
			continue;
		}
		atomic64_add(atomic64_read(&row->missed_since),
			     &fresh->missed_since);
		raw_spin_lock_irq(fresh->lock);
		add_sums(store, fresh->sums, sums, row);
		raw_spin_unlock_irq(fresh->lock);
	}
}

static void clear(struct sf_store *store, u32 space)
{
	struct sf_index *index = &store->indexes[space];
	struct sf_store_cpu *cpu;
	u32 table;

	sf_clear(index->chains, (index->mask + 1) * sizeof(*index->chains));
	for (table = 0; table < store->nr_tables; table++) {
		struct sf_arena *arena = &store->tables[table].arenas[space];

		sf_clear(arena->base, arena->used);
		arena->used = 0;
		store->tables[table].of_other[space] = 0;
	}
	for (cpu = store->cpus; cpu; cpu = cpu->next)
		sf_clear(cpu->pool.base, cpu->pool.used);
}

static void prune_names(struct sf_store *store)
{
	struct sf_names *names = &store->names;
	u32 left;

	sf_names_prune(names);
	left = names->capacity - READ_ONCE(names->count);
	store->names_are_short = left < names->capacity / 4;
	WRITE_ONCE(store->names_allowed,
		   max(left / 4 * 3, names->capacity / 16));
}

static void replace_space(struct sf_store *store,
			  const struct sf_sweep_ops *ops, void *sums)
{
	u32 table, old = store->nr_sweeps & 1;
	struct sf_rows rows;

	for (table = 0; table < store->nr_tables; table++) {
		rows = sf_rows_of(store, old, table);
		prepare(store, &rows);
	}
	WRITE_ONCE(store->nr_sweeps, store->nr_sweeps + 1);
	sf_count(&store->sweeper, SF_COUNT_SWEEPS);
	sf_store_cpu_restart(&store->sweeper, false);
	ops->restart_cpus(store, false);

	for (table = 0; table < store->nr_tables; table++) {
		rows = sf_rows_of(store, old, table);
		move(store, &rows, sums);
	}
	clear(store, old);
	ops->restart_cpus(store, true);
	ops->use_names(store);
	prune_names(store);
}

/**
 * sf_store_sweep() - move light rows to (other), and drop unused names
 * @store: the store, which has asked for it
 * @ops: how to reach its CPUs and names
 *
 * Context: may sleep. Excludes readers and other sweeps, but no writer.
 */
void sf_store_sweep(struct sf_store *store, const struct sf_sweep_ops *ops)
{
	bool is_needed = READ_ONCE(store->names.nr_asked) >
			 store->names_allowed;
	void *sums = kmalloc(SF_MOST_SUMS, GFP_KERNEL);
	u32 table;

	WRITE_ONCE(store->names.epoch, store->names.epoch + 1);
	ops->use_names(store);
	for (table = 0; sums && table < store->nr_tables; table++) {
		struct sf_rows rows =
			sf_rows_of(store, store->nr_sweeps & 1, table);

		if (store->tables[table].is.share)
			is_needed |= choose(store, &rows);
	}
	if (sums && is_needed)
		replace_space(store, ops, sums);
	kfree(sums);
	/* Whoever still lacks room asks again. */
	WRITE_ONCE(store->asked, SF_SWEEP_NEVER);
}
