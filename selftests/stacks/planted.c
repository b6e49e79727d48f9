// SPDX-License-Identifier: GPL-2.0
/* Scenarios with frames that no call in the source has made. */
#include <dlfcn.h>
#include <setjmp.h>
#include <ucontext.h>

#include "chains.h"

static FRAME void coroutine_body(void)
{
	nap();
}

void in_coroutine(void)
{
	static char stack[1 << 16];
	ucontext_t own, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack.ss_sp = stack;
	coroutine.uc_stack.ss_size = sizeof(stack);
	coroutine.uc_link = &own;
	makecontext(&coroutine, coroutine_body, 0);
	swapcontext(&own, &coroutine);
}

void in_lazy_binding(void)
{
	void *plugin = dlopen("./plugin.so", RTLD_LAZY);
	typeof(without_cfi) *bind;

	if (!plugin)
		errx(1, "%s", dlerror());
	bind = dlsym(plugin, "plugin_bind");
	bind(nap);
}

static jmp_buf way_out;

/* The test puts probes on these two. */
static FRAME void probed_inner(action_t *action)
{
	action();
}

static FRAME void probed_outer(int depth, action_t *action)
{
	if (depth > 1)
		probed_outer(depth - 1, action);
	else
		probed_inner(action);
}

static FRAME void jump_out(void)
{
	longjmp(way_out, 1);
}

/* The kernel still lists the calls that the jump has left. */
static FRAME void jump_and_nap(void)
{
	if (!setjmp(way_out))
		probed_outer(2, jump_out);
	nap();
}

void probed_nap(void)
{
	probed_outer(3, jump_and_nap);
}

static FRAME void do_little(void)
{
	count_to(100);
}

static FRAME void call_probed(void)
{
	for (int i = 0; i < 1500 * STRETCH; i++)
		probed_outer(1, do_little);
}

void probed_calls(void)
{
	call_probed();
}
