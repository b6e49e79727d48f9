/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot's stacks: checked, named, and merged where the names are equal. */
#ifndef SCHEDFLOW_READER_RECORDING_STACKS_H
#define SCHEDFLOW_READER_RECORDING_STACKS_H

#include "reader/recording/places.h"
#include "reader/recording/snapshot.h"

extern const char *const stack_kind_names[SF_NR_STACK_KINDS];
extern const char *const stack_end_names[SF_NR_STACK_ENDS];

/* The kernel or the user part of stacks, innermost frame first, inlined ones too. */
struct stack_part {
	__u64 id;
	const struct place **frames;
	size_t depth;
};

struct stack {
	enum sf_stack_kind kind;
	enum sf_stack_end end;
	__u32 situation; /* as in the record */
	const struct role *role;
	const struct role *peer; /* may be NULL */
	/* Of the heaviest that was merged into it. They may be empty. */
	const struct stack_part *kernel;
	const struct stack_part *user;
	__u64 count;
	__u64 weight_ns; /* of SF_STACK_EVENT: a number of events */
};

struct stacks {
	struct stack *items; /* heaviest first */
	size_t count;
	__u64 ends[SF_NR_STACK_ENDS]; /* sums of their counts */
	struct places places;
	struct stack_part *parts; /* by id */
	size_t nr_parts;
};

/* @names holds place records. @stacks has to be zero. Free it in any case. */
int stacks_parse(struct stacks *stacks, const struct snapshot *snapshot,
		 const struct buffer *names);
void stacks_free(struct stacks *stacks);

static inline bool stack_is_sample(const struct stack *stack)
{
	return stack->kind == SF_STACK_CPU || stack->kind == SF_STACK_EVENT;
}

static inline size_t stack_depth(const struct stack *stack)
{
	return stack->kernel->depth + stack->user->depth;
}

/* Frame 0 is the innermost. */
static inline const struct place *stack_frame(const struct stack *stack,
					      size_t index)
{
	if (index < stack->kernel->depth)
		return stack->kernel->frames[index];
	return stack->user->frames[index - stack->kernel->depth];
}

/* Whether the session was asked for a profile, an event, or the stacks of waits. */
bool snapshot_has_profile(const struct snapshot *snapshot);
bool snapshot_samples_event(const struct snapshot *snapshot);
bool snapshot_has_wait_stacks(const struct snapshot *snapshot);

#endif /* SCHEDFLOW_READER_RECORDING_STACKS_H */
