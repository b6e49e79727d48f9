// SPDX-License-Identifier: GPL-2.0
/* Built several times, so that no table and no name fits another. */
#include "chains.h"

static FRAME void INNER(action_t *action)
{
	volatile char padding[FRAME_SIZE];

	padding[0] = 0;
	action();
	padding[1] = padding[0];
}

void plugin_call(action_t *action)
{
	INNER(action);
}

/* Each block's header lies in a fresh page, so malloc() itself faults. */
void plugin_allocate(void)
{
	for (int i = 0; i < 4000 * STRETCH; i++) {
		void *volatile block = malloc(4096);

		if (!block)
			err(1, "malloc");
	}
}

static action_t *while_binding;

static void do_nothing(void)
{
}

/* The dynamic linker calls it, in the middle of binding. */
static FRAME action_t *choose(void)
{
	if (while_binding)
		while_binding();
	return do_nothing;
}

void bound_late(void) __attribute__((ifunc("choose")));

void plugin_bind(action_t *action)
{
	while_binding = action;
	bound_late();
}

#ifdef LONG_TEXT
asm(".text; .skip 16384");
#endif
