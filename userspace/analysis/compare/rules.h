/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which rule of the scheduler lay behind a wait: the dispatch queue that it began in, or
 * why the wakeup did not preempt. A rule is named if it had half of the time or more.
 */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_RULES_H
#define SCHEDFLOW_ANALYSIS_COMPARE_RULES_H

#include "analysis/compare/rows.h"

/* By the hop's own waits where @key is a flow's, and else by its role's. May be NULL. */
const struct rule *queue_of(const struct cause_key *key, enum side side);
const struct rule *holdup_of(const struct cause_key *key, enum side side);

/* That of the side on which the role's wakeups waited longer. May be NULL. */
const struct rule *worse_holdup_of(const struct cause_key *key);

/* NAN if unknown. @queue may be NULL. */
double mean_depth(const struct rule *queue, enum side side);

/* The first goes before the culprit, and the second after all else. */
void describe_queue(struct buffer *text, const struct cause_key *key);
void describe_rules(struct buffer *text, const struct cause_key *key);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_RULES_H */
