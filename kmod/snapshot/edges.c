// SPDX-License-Identifier: GPL-2.0
/* What a snapshot adds to edges: how their wakeups fared, and any backlog. */
#include "snapshot/parts.h"

/* The least share of an edge's chances that makes a backlog, in hundredths. */
#define LEAST_BUSY 25
#define LEAST_UNPROMPTED 50

/* A task that sleeps more than this is only working in batches. */
#define MOST_SLEEP_IF_UNPROMPTED 10

static void follow_edge(struct sf_snapshot *snap, const struct sf_entry *entry)
{
	struct sf_wakeups_record record = {};

	sf_add_up(entry->row, struct sf_edge_row, decisions, &record.sums);
	if (sf_wakeups_decided(&record.sums))
		sf_records_add(snap->list, SF_RECORD_WAKEUPS, &record);
}

const struct sf_table_extras sf_edge_extras = { .follow = follow_edge };

static void add_backlog(struct sf_snapshot *snap,
			struct sf_backlog_record record, u32 least_share)
{
	const struct sf_listed_role *role = sf_listed(snap, record.role);

	/* (other) is no one stage. */
	if (record.count < SF_MIN_SAMPLES || record.role == SF_ROLE_OTHER ||
	    record.count * 100 < record.chances * least_share)
		return;
	if (record.kind == SF_BACKLOG_UNPROMPTED &&
	    role->sleep_ns > role->life_ns / 100 * MOST_SLEEP_IF_UNPROMPTED)
		return;
	record.sleep_ns = role->sleep_ns;
	record.life_ns = role->life_ns;
	sf_records_add(snap->list, SF_RECORD_BACKLOG, &record);
}

void sf_snapshot_backlogs(struct sf_snapshot *snap)
{
	const struct sf_row *row;

	sf_for_each_row(row, &snap->rows[SF_TABLE_EDGES]) {
		u32 waker = row->key->words[0], wakee = row->key->words[1];
		struct sf_edge_row sums = {};

		sf_row_add_up(row, 0, &sums, sizeof(sums));
		add_backlog(snap,
			    (struct sf_backlog_record){
				    .kind = SF_BACKLOG_BUSY,
				    .role = wakee,
				    .peer = waker,
				    .count = sums.busy,
				    .chances = sums.busy + sums.record.count +
					       sums.record.handbacks,
			    },
			    LEAST_BUSY);
		add_backlog(
			snap,
			(struct sf_backlog_record){
				.kind = SF_BACKLOG_UNPROMPTED,
				.role = waker,
				.peer = wakee,
				.count = min(sums.repeats, sums.record.count),
				.chances = sums.record.count,
			},
			LEAST_UNPROMPTED);
	}
}
