// SPDX-License-Identifier: GPL-2.0
/* Judges which edges show signs of a backlog, for a snapshot. */
#include "agg/snapshot.h"

/* The least share of an edge's chances that makes a backlog, in hundredths. */
#define LEAST_BUSY 25
#define LEAST_UNPROMPTED 50

/* A task that sleeps more than this is only working in batches. */
#define MOST_SLEEP_IF_UNPROMPTED 10

static void add_backlog(struct sf_snapshot *snap,
			struct sf_backlog_record record, u32 least_share)
{
	const struct sf_life *life = &snap->lives[record.role];

	/* (other) is no one stage. */
	if (record.count < SF_MIN_SAMPLES || record.role == SF_ROLE_OTHER ||
	    record.count * 100 < record.chances * least_share)
		return;
	if (record.kind == SF_BACKLOG_UNPROMPTED &&
	    life->sleep_ns > life->ns / 100 * MOST_SLEEP_IF_UNPROMPTED)
		return;
	record.sleep_ns = life->sleep_ns;
	record.life_ns = life->ns;
	sf_records_add(snap->list, SF_RECORD_BACKLOG, &record);
}

void sf_snapshot_backlogs(struct sf_snapshot *snap)
{
	const struct sf_row *row;

	for (row = snap->rows[SF_TABLE_EDGE].first; row; row = row->next) {
		u32 waker = sf_key_first(row->key),
		    wakee = sf_key_second(row->key);
		struct sf_edge_sums sums = {};

		sf_add_up(row, struct sf_edge_row, sums, &sums);
		add_backlog(snap,
			    (struct sf_backlog_record){
				    .kind = SF_BACKLOG_BUSY,
				    .role = wakee,
				    .peer = waker,
				    .count = sums.busy,
				    .chances = sums.busy + sums.count +
					       sums.handbacks,
			    },
			    LEAST_BUSY);
		add_backlog(snap,
			    (struct sf_backlog_record){
				    .kind = SF_BACKLOG_UNPROMPTED,
				    .role = waker,
				    .peer = wakee,
				    .count = min(sums.repeats, sums.count),
				    .chances = sums.count,
			    },
			    LEAST_UNPROMPTED);
	}
}
