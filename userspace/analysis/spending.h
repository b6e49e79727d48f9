/* SPDX-License-Identifier: GPL-2.0 */
/* Where one run's time went, in words: by either account of elapsed.h. */
#ifndef SCHEDFLOW_ANALYSIS_SPENDING_H
#define SCHEDFLOW_ANALYSIS_SPENDING_H

#include "analysis/elapsed.h"

struct spending_line {
	__u64 ns;
	enum sf_state state; /* the nearest, for a colour */
	char *text;
};

/* Its lines add up to the elapsed time. There are none if it is unavailable. */
struct spending {
	char *title;
	struct spending_line *lines;
	size_t count;
};

/* Of the account that explains the run, or else of the @other one. */
struct spending spending_of(const struct recording *recording, bool other,
			    size_t most_lines);
void spending_free(struct spending *spending);

/* An allocated sentence, or NULL if the run has no critical path. */
char *phrase_headroom(const struct recording *recording);

/* Appends what a CPU did, where that is no role's run. */
void phrase_idle(struct buffer *text, enum term term, __u64 cpus);

/* Whether @name is that of the time after a path's last task. */
static inline bool is_end_role(const char *name)
{
	return !strcmp(name, SF_END_ROLE_NAME);
}

#define END_ROLE_PHRASE \
	"from the end of the path's last task until tracing stopped"

#endif /* SCHEDFLOW_ANALYSIS_SPENDING_H */
