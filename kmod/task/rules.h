/* SPDX-License-Identifier: GPL-2.0 */
/* Rules that give tasks of one name different roles. */
#ifndef _SCHEDFLOW_TASK_RULES_H
#define _SCHEDFLOW_TASK_RULES_H

#include "compat/base.h"

#define SF_MAX_RULES 8
#define SF_RULE_ROLE_SIZE 32
#define SF_RULE_NAME_SIZE 17 /* a task's name, and a star */

/* What a rule can test, beside the name. */
enum sf_birth_fact {
	SF_BIRTH_DEPTH, /* forks since the last exec */
	SF_BIRTH_CHILD, /* how many children its parent had before it */
	SF_BIRTH_TID,
	SF_NR_BIRTH_FACTS
};

#define SF_BIRTH_UNKNOWN U32_MAX

/* Holds if the fact, modulo @period unless that is 0, is from @least to @most. */
struct sf_range {
	bool is_set;
	u32 least, most, period;
};

struct sf_role_rule {
	char role[SF_RULE_ROLE_SIZE];
	char name[SF_RULE_NAME_SIZE];
	struct sf_range ranges[SF_NR_BIRTH_FACTS];
};

struct sf_rules {
	u32 count;
	struct sf_role_rule items[SF_MAX_RULES];
};

/* Drops the blanks around names, and puts commas between lines. */
void sf_rules_tidy(char *text);

/* Takes ROLE=NAME[@FACT=LEAST[-MOST][/PERIOD]]..., with commas between rules. */
bool sf_rules_parse(struct sf_rules *rules, const char *text);

/* Returns the role of the first rule that fits, or NULL. May run in a probe. */
const char *sf_rules_apply(const struct sf_rules *rules, const char *name,
			   const u32 facts[SF_NR_BIRTH_FACTS]);

#endif /* _SCHEDFLOW_TASK_RULES_H */
