/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel functions that the module needs and no kernel exports. */
#ifndef _SCHEDFLOW_COMPAT_UNEXPORTED_H
#define _SCHEDFLOW_COMPAT_UNEXPORTED_H

#include <linux/fs.h>
#include <linux/sched.h>
#include <linux/task_work.h>

/* Tasks that never return to user space. vhost's became so in 6.4. */
#ifdef PF_USER_WORKER
#define SF_PF_NO_USER_STACK (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)
#else
#define SF_PF_NO_USER_STACK (PF_KTHREAD | PF_IO_WORKER)
#endif

int sf_unexported_init(void);

/*
 * For hooking a function, not for calling it. Returns 0 if there is none, or if the
 * compiler may have inlined some of its calls. Only while the module loads.
 */
unsigned long sf_function_address(const char *name);

struct sf_function {
	unsigned long start, size;
};

/* Likewise; the size is then 0. */
struct sf_function sf_function_code(const char *name);

/* The last-level cache, as the scheduler sees it. A probe may call it. */
bool sf_cpus_share_cache(int one, int other);

struct dentry *sf_tracefs_create_dir(const char *name, struct dentry *parent);
struct dentry *sf_tracefs_create_file(const char *name, umode_t mode,
				      struct dentry *parent, void *data);
void sf_tracefs_remove(struct dentry *dentry);

/* Only for their types. No header of a module's has them, so the build cannot check. */
int entity_eligible(struct cfs_rq *queue, struct sched_entity *se);
struct sched_entity *__pick_first_entity(struct cfs_rq *queue);

/* The next two may be called only if this returns NULL, with the runqueue locked. */
const char *sf_why_no_eevdf(void);
bool sf_entity_is_eligible(struct cfs_rq *queue, struct sched_entity *se);
struct sched_entity *sf_first_entity(struct cfs_rq *queue);

/* The rest may be called only if this returns NULL. */
const char *sf_why_no_stacks(void);

/* Wakes nobody and allocates nothing, so a probe may call it. */
int sf_task_work_add(struct task_struct *task, struct callback_head *work);
bool sf_task_work_cancel_match(struct task_struct *task,
			       bool (*match)(struct callback_head *, void *),
			       void *data);
unsigned int sf_stack_trace_save_tsk(struct task_struct *task,
				     unsigned long *frames, unsigned int size);
unsigned int sf_stack_trace_save_regs(struct pt_regs *regs,
				      unsigned long *frames, unsigned int size);

#endif /* _SCHEDFLOW_COMPAT_UNEXPORTED_H */
