// SPDX-License-Identifier: GPL-2.0
/*
 * No kernel exports a way to make a tracefs directory. A kprobe gives the
 * address of kallsyms_lookup_name(), and that gives the others by exact name.
 * Functions that some distribution exports take this route too, so that the
 * tested path is the one that everybody runs.
 *
 * The calls are static calls, which x86 turns into direct calls: IBT would
 * stop an indirect one, since unexported functions lose their landing pad.
 * Their types come from the kernel's declarations, so a change fails the build.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/sched/topology.h>
#include <linux/stacktrace.h>
#include <linux/static_call.h>
#include <linux/tracefs.h>

#include "compat/unexported.h"
#include "sf_trials.h"

#ifdef CONFIG_LTO_CLANG
#error "schedflow does not support Clang LTO, which may change how unexported functions are called"
#endif

DEFINE_STATIC_CALL_NULL(sf_call_kallsyms_lookup_name, kallsyms_lookup_name);
DEFINE_STATIC_CALL_NULL(sf_call_tracefs_create_dir, tracefs_create_dir);
DEFINE_STATIC_CALL_NULL(sf_call_tracefs_create_file, tracefs_create_file);
DEFINE_STATIC_CALL_NULL(sf_call_tracefs_remove, tracefs_remove);
DEFINE_STATIC_CALL_NULL(sf_call_cpus_share_cache, cpus_share_cache);
DEFINE_STATIC_CALL_NULL(sf_call_task_work_add, task_work_add);
DEFINE_STATIC_CALL_NULL(sf_call_task_work_cancel_match, task_work_cancel_match);
DEFINE_STATIC_CALL_NULL(sf_call_stack_trace_save_tsk, stack_trace_save_tsk);
DEFINE_STATIC_CALL_NULL(sf_call_stack_trace_save_regs, stack_trace_save_regs);

DEFINE_STATIC_CALL_NULL(sf_call_entity_eligible, entity_eligible);
DEFINE_STATIC_CALL_NULL(sf_call_first_entity, __pick_first_entity);

/*
 * Under KASAN, task_work_add() records a stack. Before 6.14 that could allocate,
 * which a probe must not; 6.12 brought a flag against it.
 */
#if !defined(CONFIG_KASAN_GENERIC) || !defined(SF_HAS_ALLOCATING_KASAN)
#define TASK_WORK_MODE TWA_RESUME
#elif defined(SF_HAS_TASK_WORK_NO_ALLOC)
#define TASK_WORK_MODE (TWA_RESUME | TWAF_NO_ALLOC)
#else
#define TASK_WORK_MODE TWA_RESUME
#define TASK_WORK_ALLOCATES
#endif

static const char *why_no_stacks __ro_after_init;
static const char *why_no_eevdf __ro_after_init;

static void *__init lookup(const char *name)
{
	unsigned long addr = static_call(sf_call_kallsyms_lookup_name)(name);

	if (!addr)
		pr_err("this kernel has no %s(); check CONFIG_KALLSYMS and CONFIG_TRACING\n",
		       name);
	return (void *)addr;
}

#define resolve(func)                                              \
	({                                                         \
		typeof(&func) found = lookup(#func);               \
		if (found)                                         \
			static_call_update(sf_call_##func, found); \
		found != NULL;                                     \
	})

static const char *__init resolve_eevdf(void)
{
	typeof(&entity_eligible) eligible =
		(void *)sf_function_address("entity_eligible");
	typeof(&__pick_first_entity) first =
		(void *)sf_function_address("__pick_first_entity");

	if (!eligible || !first)
		return "this kernel has no entity_eligible(), as before 6.6";
	if (!IS_ENABLED(CONFIG_FAIR_GROUP_SCHED))
		return "needs CONFIG_FAIR_GROUP_SCHED";
	static_call_update(sf_call_entity_eligible, eligible);
	static_call_update(sf_call_first_entity, first);
	return NULL;
}

int __init sf_unexported_init(void)
{
	struct kprobe probe = {
		.symbol_name = "kallsyms_lookup_name",
		.flags = KPROBE_FLAG_DISABLED,
	};
	typeof(&kallsyms_lookup_name) found;
	int err;

	err = register_kprobe(&probe);
	if (err) {
		pr_err("cannot find kallsyms_lookup_name() (%d); the kernel needs CONFIG_KPROBES\n",
		       err);
		return err;
	}
	found = (void *)probe.addr;
	unregister_kprobe(&probe);
	static_call_update(sf_call_kallsyms_lookup_name, found);

	if (!resolve(tracefs_create_dir) || !resolve(tracefs_create_file) ||
	    !resolve(tracefs_remove))
		return -ENOENT;
	if (IS_ENABLED(CONFIG_SMP) && !resolve(cpus_share_cache))
		return -ENOENT;

	why_no_eevdf = resolve_eevdf();
	if (!resolve(task_work_add) || !resolve(task_work_cancel_match) ||
	    !resolve(stack_trace_save_tsk) || !resolve(stack_trace_save_regs))
		why_no_stacks = "it lacks a function, which dmesg names";
#ifdef TASK_WORK_ALLOCATES
	why_no_stacks = "KASAN before 6.12 allocates in task_work_add()";
#endif
	return 0;
}

unsigned long __init sf_function_address(const char *name)
{
	return static_call(sf_call_kallsyms_lookup_name)(name);
}

struct sf_function __init sf_function_code(const char *name)
{
	struct sf_function code = { sf_function_address(name) };
	static char text[KSYM_SYMBOL_LEN] __initdata;
	const char *size;

	/* It reads "name+0x0/0x40". */
	sprint_symbol(text, code.start);
	size = strchr(text, '/');
	if (!size || kstrtoul(size + 1, 16, &code.size))
		code.size = 0;
	return code;
}

bool sf_cpus_share_cache(int one, int other)
{
	return !IS_ENABLED(CONFIG_SMP) ||
	       static_call(sf_call_cpus_share_cache)(one, other);
}

const char *sf_why_no_eevdf(void)
{
	return why_no_eevdf;
}

bool sf_entity_is_eligible(struct cfs_rq *queue, struct sched_entity *se)
{
	return static_call(sf_call_entity_eligible)(queue, se);
}

struct sched_entity *sf_first_entity(struct cfs_rq *queue)
{
	return static_call(sf_call_first_entity)(queue);
}

const char *sf_why_no_stacks(void)
{
	return why_no_stacks;
}

struct dentry *sf_tracefs_create_dir(const char *name, struct dentry *parent)
{
	return static_call(sf_call_tracefs_create_dir)(name, parent);
}

/* The file starts with the operations of tracefs itself, which do nothing. */
struct dentry *sf_tracefs_create_file(const char *name, umode_t mode,
				      struct dentry *parent, void *data)
{
	return static_call(sf_call_tracefs_create_file)(name, mode, parent,
							data, NULL);
}

void sf_tracefs_remove(struct dentry *dentry)
{
	static_call(sf_call_tracefs_remove)(dentry);
}

int sf_task_work_add(struct task_struct *task, struct callback_head *work)
{
	return static_call(sf_call_task_work_add)(task, work, TASK_WORK_MODE);
}

bool sf_task_work_cancel_match(struct task_struct *task,
			       bool (*match)(struct callback_head *, void *),
			       void *data)
{
	return static_call(sf_call_task_work_cancel_match)(task, match, data);
}

unsigned int sf_stack_trace_save_tsk(struct task_struct *task,
				     unsigned long *frames, unsigned int size)
{
	return static_call(sf_call_stack_trace_save_tsk)(task, frames, size, 0);
}

unsigned int sf_stack_trace_save_regs(struct pt_regs *regs,
				      unsigned long *frames, unsigned int size)
{
	return static_call(sf_call_stack_trace_save_regs)(regs, frames, size,
							  0);
}
