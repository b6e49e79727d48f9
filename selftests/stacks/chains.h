/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call chains that are known from the source. Each scenario runs in a process
 * of its own name, below main > outer > middle, and prints what its own clock
 * saw as lines of "key number".
 */
#ifndef CHAINS_H
#define CHAINS_H

#include <time.h>

#include "../workload/workload.h"

/* Keeps a function's frame and name: not inlined, cloned or merged. */
#define FRAME __attribute__((noipa))

#define NAP_NS (20 * MS)

/* QEMU raises the interrupt of an arm64 PMU only at the next timer's. */
#ifdef __aarch64__
#define STRETCH 8
#else
#define STRETCH 1
#endif

typedef void action_t(void);

/* The scenarios of waits.c, spins.c, oddities.c, displaced.c and planted.c. */
FRAME action_t in_sleep, in_poll, in_epoll, in_mutex, in_condition, in_fgets,
	in_vfork, in_recv, naps, many_naps, hand_over, preempted, in_qsort,
	in_handler, twins;
FRAME action_t split, in_pow, in_vdso, page_faults, on_altstack, execs, forever;
FRAME action_t deep, too_deep, no_return, bad_cfi, no_cfi, jit, swapped_nap,
	swapped_spin, in_plugin, deleted_plugin, plugins_in_turn, wild_stack,
	frame_loop, signal_loop, shared_jit, private_jit;
FRAME action_t moved_text, moved_page, moved_to_memfd, moved_to_huge,
	jit_over_text;
FRAME action_t in_coroutine, in_lazy_binding, probed_nap, probed_calls;

FRAME void nap(void);
FRAME void count_to(long limit);
void *plugin_function(const char *name);

/* assembly.S */
void two_epilogues(long junk, action_t *action);
void without_cfi(action_t *action);
extern const char jit_start[], jit_end[];

/* These sleep with the given registers. The first claims to be a leaf. */
void nap_as_leaf(void *sp, void *fp, void *link, const struct timespec *time);
void nap_bare(void *sp, void *fp, void *link, const struct timespec *time);

#endif /* CHAINS_H */
