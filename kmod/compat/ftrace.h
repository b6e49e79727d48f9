/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the first argument of a function that ftrace has hooked. */
#ifndef _SCHEDFLOW_COMPAT_FTRACE_H
#define _SCHEDFLOW_COMPAT_FTRACE_H

#include <linux/ftrace.h>

#include "sf_trials.h"

#if defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define SF_HAS_FUNCTION_HOOKS
#define SF_FTRACE_ARGUMENTS FTRACE_OPS_FL_SAVE_REGS

static __always_inline void *sf_first_argument(struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);

	return regs ? (void *)regs_get_kernel_argument(regs, 0) : NULL;
}
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && \
	defined(SF_HAS_FTRACE_ARGUMENTS)
#define SF_HAS_FUNCTION_HOOKS
#define SF_FTRACE_ARGUMENTS 0

static __always_inline void *sf_first_argument(struct ftrace_regs *fregs)
{
	return (void *)ftrace_regs_get_argument(fregs, 0);
}
#endif

#endif /* _SCHEDFLOW_COMPAT_FTRACE_H */
