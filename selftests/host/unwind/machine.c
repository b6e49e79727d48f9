// SPDX-License-Identifier: GPL-2.0
/* Serves the walker from a made-up process. */
#include "host.h"

struct machine machine;

static const struct area *find_area(u64 address)
{
	const struct area *area;

	for (area = machine.areas; area < machine.areas + machine.nr_areas;
	     area++)
		if (address - area->start < area->bytes.size)
			return area;
	return NULL;
}

static bool read_area(const struct area *area, u64 address, void *buf,
		      size_t size)
{
	return area && copy_part(area->bytes, address - area->start, buf, size);
}

bool sf_walk_find_code(struct sf_walk *walk, u64 pc, struct sf_code *code)
{
	u32 i;

	machine.nr_code_searches++;
	for (i = 0; i < machine.nr_codes; i++) {
		/* So a failure leaves something behind that must not be used. */
		*code = machine.codes[i];
		if (pc >= code->start && pc < code->end)
			return true;
	}
	return false;
}

bool sf_walk_enter_stack(struct sf_walk *walk, u64 sp)
{
	machine.stack = find_area(sp);
	return machine.stack;
}

bool sf_walk_read_stack(struct sf_walk *walk, u64 address, u64 *word)
{
	assert(machine.stack);
	return read_area(machine.stack, address, word, sizeof(*word));
}

bool sf_walk_read_code(struct sf_walk *walk, const struct sf_code *code,
		       u64 address, void *buf, size_t size)
{
	assert(address >= code->start && address + size <= code->end);
	return read_area(find_area(address), address, buf, size);
}
