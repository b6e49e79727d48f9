/* SPDX-License-Identifier: GPL-2.0 */
/* Sees to it that each run finds the same on its stdin. */
#ifndef SCHEDFLOW_COMMANDS_BENCH_INPUT_H
#define SCHEDFLOW_COMMANDS_BENCH_INPUT_H

#include <stdbool.h>
#include <sys/types.h>

struct input {
	off_t start; /* of a file; -1 for anything else */
	bool is_stand_in;
};

int input_open(struct input *input);
void input_rewind(const struct input *input);

/* Fails if the last run wanted input that cannot be given twice. */
int input_check(const struct input *input);

#endif /* SCHEDFLOW_COMMANDS_BENCH_INPUT_H */
