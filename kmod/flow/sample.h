/* SPDX-License-Identifier: GPL-2.0 */
/* What a hop has met, and the sample of a finished flow. Interrupts are off. */
#ifndef _SCHEDFLOW_FLOW_SAMPLE_H
#define _SCHEDFLOW_FLOW_SAMPLE_H

#include "flow/token.h"

struct sf_cpu;

/* These are of the last hop. @token may be NULL. */
void sf_add_detail(const struct sf_cpu *cpu, struct sf_token *token, u32 kind,
		   u32 value, u64 ns);

static inline void sf_add_time(const struct sf_cpu *cpu, struct sf_token *token,
			       u32 part, u64 ns)
{
	if (!token)
		return;
	if (part < SF_NR_USUAL_PARTS)
		sf_last_hop(token)->off_ns[part] += ns;
	else if (ns)
		sf_add_detail(cpu, token, SF_DETAIL_TIME, part, ns);
}

void sf_add_cause(const struct sf_cpu *cpu, struct sf_token *token,
		  enum sf_cause cause, u32 culprit, u64 ns);

void sf_add_named_cause(const struct sf_cpu *cpu, struct sf_token *token,
			enum sf_cause cause, u32 culprit, u64 ns);

void sf_sample(struct sf_cpu *cpu, enum sf_flow_kind kind,
	       const struct sf_token *token, u32 first, u32 nr_hops, u64 now);

#endif /* _SCHEDFLOW_FLOW_SAMPLE_H */
