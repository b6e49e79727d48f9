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
 *
 * Clang's LTO links vmlinux.o with -r, where every global function counts as used
 * from outside. So those that we call keep their names and their arguments. What
 * LTO does change is static functions' names, and which calls are inlined.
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

/*
 * ThinLTO inlines from another file only up to five instructions, which no hooked
 * function is. Full LTO and a profile lift that limit. The function then still
 * exists, but a hook on it misses some callers, and nothing tells which.
 */
#if defined(CONFIG_LTO_CLANG_FULL) || \
	(defined(CONFIG_LTO_CLANG) && \
	 (defined(CONFIG_AUTOFDO_CLANG) || defined(CONFIG_PROPELLER_CLANG)))
#define INLINES_ANYTHING true
#else
#define INLINES_ANYTHING false
#endif

DEFINE_STATIC_CALL_NULL(sf_call_kallsyms_lookup_name, kallsyms_lookup_name);
DEFINE_STATIC_CALL_NULL(sf_call_kallsyms_on_each_symbol,
			kallsyms_on_each_symbol);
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

static unsigned long __init exact_address(const char *name)
{
	return static_call(sf_call_kallsyms_lookup_name)(name);
}

static void *__init lookup(const char *name)
{
	unsigned long addr = exact_address(name);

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
		(void *)exact_address("entity_eligible");
	typeof(&__pick_first_entity) first =
		(void *)exact_address("__pick_first_entity");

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
	if (IS_ENABLED(CONFIG_LTO_CLANG_THIN) &&
	    !resolve(kallsyms_on_each_symbol))
		return -ENOENT;
	if (INLINES_ANYTHING)
		pr_info("messages and throttling are unavailable: with full LTO, AutoFDO or Propeller, ftrace can miss their calls\n");

	why_no_eevdf = resolve_eevdf();
	if (!resolve(task_work_add) || !resolve(task_work_cancel_match) ||
	    !resolve(stack_trace_save_tsk) || !resolve(stack_trace_save_regs))
		why_no_stacks = "it lacks a function, which dmesg names";
#ifdef TASK_WORK_ALLOCATES
	why_no_stacks = "KASAN before 6.12 allocates in task_work_add()";
#endif
	return 0;
}

struct search {
	const char *name;
	unsigned long address;
	unsigned int matches;
};

static int __init match_renamed(void *data, const char *symbol,
				unsigned long address)
{
	struct search *search = data;
	size_t length = str_has_prefix(symbol, search->name);
	u64 hash;

	if (length && strstarts(symbol + length, ".llvm.") &&
	    !kstrtou64(symbol + length + strlen(".llvm."), 10, &hash)) {
		search->address = address;
		search->matches++;
	}
	return 0;
}

/* The callback's type before 6.4. */
static int __init __maybe_unused match_renamed_in(void *data,
						  const char *symbol,
						  struct module *module,
						  unsigned long address)
{
	return match_renamed(data, symbol, address);
}

/* ThinLTO adds .llvm.HASH to a static function that another file comes to refer to. */
static unsigned long __init renamed_address(const char *name)
{
	typedef int (*takes_no_module)(typeof(&match_renamed), void *);
	struct search search = { name };

	static_call(sf_call_kallsyms_on_each_symbol)(
		__builtin_choose_expr(__same_type(&kallsyms_on_each_symbol,
						  (takes_no_module)NULL),
				      match_renamed, match_renamed_in),
		&search);
	return search.matches == 1 ? search.address : 0;
}

static bool __init may_be_inlined(const char *name)
{
	/* Its caller is in the same file, so clang needs no LTO for that. */
	if (!strcmp(name, "skb_consume_udp"))
		return IS_ENABLED(CONFIG_CC_IS_CLANG);
	/* The compiler cannot see through an LSM's call. */
	if (IS_ENABLED(CONFIG_SECURITY) && !strcmp(name, "cap_task_prctl"))
		return false;
	/* This one's address is only compared with. */
	return INLINES_ANYTHING && strcmp(name, "sched_rt_period_timer");
}

unsigned long __init sf_function_address(const char *name)
{
	unsigned long address;

	if (may_be_inlined(name))
		return 0;
	address = exact_address(name);
	if (!address && IS_ENABLED(CONFIG_LTO_CLANG_THIN))
		address = renamed_address(name);
	return address;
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
