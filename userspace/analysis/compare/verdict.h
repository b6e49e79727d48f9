/* SPDX-License-Identifier: GPL-2.0 */
/* From the figures that have a say to one word, and that word in a sentence. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_VERDICT_H
#define SCHEDFLOW_ANALYSIS_COMPARE_VERDICT_H

#include "analysis/compare/judge.h"

/* Two runs can agree by luck, and then make the noise seem small. */
#define LEAST_RUNS_FOR_SAME 3
#define USUAL_RUNS 5
#define MOST_RUNS_FORESEEN 1000

extern const char *const verdict_names[NR_VERDICTS];

/* A figure that the verdict rests on. */
struct vote {
	const struct row *row;
	enum measure measure;
	struct change change;
};

/* The elapsed time, and three figures of each flow; the other bases have fewer. */
#define MAX_VOTES (1 + 3 * MAX_HEADLINE_FLOWS)

size_t list_votes(const struct comparison *comparison,
		  struct vote votes[MAX_VOTES]);

/* Whether its interval rules out a change that matters, or one of @percent. */
bool is_settled(const struct comparison *comparison, const struct vote *vote,
		double percent);

/*
 * Returns why a change for the worse in @row's @measure could have gone unseen
 * however many runs there were; or NULL.
 */
const char *why_blind(const struct comparison *comparison,
		      const struct row *row, enum measure measure);

/* sentences.c: the first is the verdict. The others say what it rests on. */
struct lines describe_verdict(const struct comparison *comparison);
void describe_figure(struct buffer *text, const struct comparison *comparison,
		     const struct row *row, enum measure measure);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_VERDICT_H */
