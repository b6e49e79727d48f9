// SPDX-License-Identifier: GPL-2.0
/* Built twice, so that neither's table nor names fit the other. */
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
