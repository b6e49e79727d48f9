/* SPDX-License-Identifier: GPL-2.0 */
/* How much memory a session gets, and how much of it goes to stacks. */
#ifndef _SCHEDFLOW_BUDGET_H
#define _SCHEDFLOW_BUDGET_H

#include "options.h"

/*
 * Replaces what is SF_AUTO, for @nr_traced tasks that exist already, and checks
 * that this machine can serve the options.
 */
int sf_budget_settle(struct sf_options *options, u32 nr_traced,
		     struct sf_error *error);

/* 0 if the options take no stacks. */
size_t sf_stacks_memory(const struct sf_options *options);

#endif /* _SCHEDFLOW_BUDGET_H */
