/* SPDX-License-Identifier: GPL-2.0 */
/* What the hooks and the session call. engine.h has the model and the context. */
#ifndef _SCHEDFLOW_TASK_CALLS_H
#define _SCHEDFLOW_TASK_CALLS_H

#include "task/engine.h"

/* life.c: task context. */
size_t sf_engine_least_memory(u32 max_tasks, u32 nr_cpus);
size_t sf_engine_usual_memory(u32 max_tasks, u32 nr_cpus);
u32 sf_engine_usual_tasks(u32 nr_traced, u32 nr_cpus);
int sf_engine_init(struct sf_engine *engine,
		   const struct sf_engine_config *config, u32 nr_cpus,
		   u32 nr_pools);
int sf_engine_add_cpu(struct sf_engine *engine, u32 id, bool with_pool,
		      int node);
void sf_engine_use_names(struct sf_store *store);
void sf_engine_stop_runs(struct sf_engine *engine, u64 now);
void sf_engine_stop_waits(struct sf_engine *engine);
void sf_engine_free(struct sf_engine *engine);

/* state.c */
void sf_switch_slow(struct sf_cpu *cpu, struct sf_task *prev,
		    enum sf_state state, struct sf_task *next, u64 now);
void sf_book_until(struct sf_cpu *cpu, struct sf_task *task, u64 time);
void sf_cpu_has_gone(struct sf_cpu *cpu, u64 now);
void sf_close_run(struct sf_cpu *cpu, struct sf_task *task, u64 now);
void sf_close_wait(struct sf_cpu *cpu, struct sf_task *task, u64 now);

/* probe.c */
void sf_probe_begin(struct sf_task *task, u64 now);
void sf_probe_book(struct sf_cpu *cpu, struct sf_task *task, u64 now);
void sf_probe_end(struct sf_cpu *cpu, struct sf_task *task, u64 now);
void sf_add_probe_time(struct sf_cpu *cpu, struct sf_task *task, u64 ns);

/* role.c and fold.c */
void sf_roles_init(struct sf_engine *engine);
u32 sf_fixed_role(struct sf_engine *engine, const char *name);
u32 sf_role(struct sf_cpu *cpu, const char *name, bool is_busy);
u32 sf_task_role(struct sf_cpu *cpu, const char *name, bool fold, bool is_busy);
void sf_add_traits(struct sf_cpu *cpu, const struct sf_task *task);
void sf_set_role(struct sf_task *task, u32 role);
void sf_fold_name(char *name);

/* origin.c */
void sf_origins_init(struct sf_engine *engine);
u32 sf_irq_role(struct sf_cpu *cpu, const char *handler);
u32 sf_hardirq_origin(struct sf_cpu *cpu);
void sf_softirq_raise(struct sf_cpu *cpu, u32 vector, const struct sf_task *by);
bool sf_softirq_was_raised_by(const struct sf_cpu *cpu, u32 pending,
			      const struct sf_task *task);
void sf_softirq_enter(struct sf_cpu *cpu, u32 vector, struct sf_task *task);

#endif /* _SCHEDFLOW_TASK_CALLS_H */
