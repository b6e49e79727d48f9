/* SPDX-License-Identifier: GPL-2.0 */
/* What a hop has met, and the sample of a finished flow. Interrupts are off. */
#ifndef _SCHEDFLOW_FLOW_SAMPLE_H
#define _SCHEDFLOW_FLOW_SAMPLE_H

#include "flow/token.h"

struct sf_cpu;

/* These two are of the last hop. @token may be NULL. */
void sf_add_detail(const struct sf_cpu *cpu, struct sf_token *token, u32 kind,
		   u32 value, u64 ns);
void sf_add_rare_time(struct sf_token *token, enum sf_state state, u64 ns);

void sf_sample(struct sf_cpu *cpu, enum sf_flow_kind kind,
	       const struct sf_token *token, u32 first, u32 nr_hops, u64 now);

#endif /* _SCHEDFLOW_FLOW_SAMPLE_H */
