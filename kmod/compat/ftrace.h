/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the arguments of a function that ftrace has hooked. */
#ifndef _SCHEDFLOW_COMPAT_FTRACE_H
#define _SCHEDFLOW_COMPAT_FTRACE_H

#include <linux/ftrace.h>

#include "sf_trials.h"

/* Saving every register costs twice as much, so it comes last. */
#if defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && defined(SF_HAS_FTRACE_ARGUMENTS)
#define SF_FTRACE_ARGUMENTS 0
#define sf_argument(fregs, n) ftrace_regs_get_argument(fregs, n)
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && defined(CONFIG_X86_64)
#define SF_FTRACE_ARGUMENTS 0
#define sf_argument(fregs, n) regs_get_kernel_argument(&(fregs)->regs, n)
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define SF_FTRACE_ARGUMENTS FTRACE_OPS_FL_SAVE_REGS
#define sf_argument(fregs, n) \
	regs_get_kernel_argument(ftrace_get_regs(fregs), n)
#endif

#ifdef SF_FTRACE_ARGUMENTS
#define SF_HAS_FUNCTION_HOOKS
#endif

#endif /* _SCHEDFLOW_COMPAT_FTRACE_H */
