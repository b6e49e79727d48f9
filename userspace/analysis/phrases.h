/* SPDX-License-Identifier: GPL-2.0 */
/* Plain words for states, culprits and paths. */
#ifndef SCHEDFLOW_ANALYSIS_PHRASES_H
#define SCHEDFLOW_ANALYSIS_PHRASES_H

#include "reader/recording/snapshot.h"

/* Appends a role's name, shortened to fit in a sentence. */
void phrase_name(struct buffer *text, const char *name);

/* Appends "queued", "preempted" and so on. */
void phrase_state(struct buffer *text, enum sf_state state);

/* Goes on with " behind NAME" or the like. @id tells the fixed roles. */
void phrase_culprit(struct buffer *text, enum sf_state state, __u32 id,
		    const char *name);

/* Both at once, for a backlog or a pause. @name may be NULL. */
void phrase_cause(struct buffer *text, enum sf_cause cause, __u32 id,
		  const char *name);

/* A line for each of those that has a twentieth of the flow's time. */
struct lines phrase_causes(const struct flow *flow, enum flow_part part);

/* Appends the role at @place of a path, so that no name passes for two. */
void phrase_step(struct buffer *text, size_t place, const char *name);
void phrase_brief_step(struct buffer *text, size_t place, const char *name);

/* What a role in brackets stands for; NULL for any other. */
const char *role_meaning(__u32 id);

/* What a sample of each kind of flow is. */
extern const char *const flow_kind_phrases[SF_NR_FLOW_KINDS];

/* Appends how often the path's first wakeup led to it, if that is known. */
void phrase_first_wakeup(struct buffer *text, const struct flow *flow);

/* Appends "a > b > c". */
void phrase_path(struct buffer *text, const struct flow *flow);
void phrase_sample_path(struct buffer *text, const struct sample *sample);

/* Each appends where most of the time went, and behind whom. */
void phrase_hop(struct buffer *text, const struct flow *flow, size_t hop,
		enum flow_part part);
void phrase_delay(struct buffer *text, const struct role *role);
void phrase_sample(struct buffer *text, const struct sample *sample);

/* Appends the evidence, without a full stop. */
void phrase_backlog(struct buffer *text, const struct backlog *backlog);

/* That of each backlog which @flow leaves out. */
struct lines phrase_backlogs(const struct snapshot *snapshot,
			     const struct flow *flow);

/* Returns an allocated reason, or NULL if the top path stands for the run. */
char *why_no_path_dominates(const struct snapshot *snapshot);

/* As in "in the global queue". */
void phrase_queue(struct buffer *text, const char *name);
const char *fate_meaning(enum sf_fate fate);

#endif /* SCHEDFLOW_ANALYSIS_PHRASES_H */
