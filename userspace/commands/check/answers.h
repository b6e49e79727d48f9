/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_COMMANDS_CHECK_ANSWERS_H
#define SCHEDFLOW_COMMANDS_CHECK_ANSWERS_H

#define ANSWER_TOLERANCE 0.05

struct score {
	unsigned int agreed, differed, unchecked;
};

/* Prints the module's figures beside the workloads' own. Returns 0 or -1. */
int check_answers(const int cpus[2], struct score *score);

#endif /* SCHEDFLOW_COMMANDS_CHECK_ANSWERS_H */
