// SPDX-License-Identifier: GPL-2.0
/*
 * A file is rewound. A pipe cannot be, and is often not meant for the command at
 * all, as under ssh or in a shell's "while read". So a pipe with one empty line
 * stands in for it, and shows whether the command reads.
 */
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/bench/input.h"
#include "util/file.h"
#include "util/message.h"

static bool has_ended(void)
{
	struct pollfd in = { .fd = STDIN_FILENO, .events = POLLIN };

	return poll(&in, 1, 0) > 0 && in.revents == POLLHUP;
}

int input_open(struct input *input)
{
	struct stat status;
	int ends[2], result;

	*input = (struct input){ .start = -1 };
	if (fstat(STDIN_FILENO, &status) || S_ISCHR(status.st_mode) ||
	    has_ended())
		return 0;
	input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (input->start >= 0)
		return 0;

	input->is_stand_in = true;
	if (pipe(ends))
		return fail("cannot make the runs' input: %m");
	result = write_all(ends[1], "\n", 1) || dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
	return result ? fail("cannot make the runs' input: %m") : 0;
}

void input_rewind(const struct input *input)
{
	if (input->start >= 0)
		lseek(STDIN_FILENO, input->start, SEEK_SET);
}

int input_check(const struct input *input)
{
	if (!input->is_stand_in || !has_ended())
		return 0;
	return fail(
		"the command reads its input, which is a pipe and cannot be given to every run; save it to a file and give <FILE, or give </dev/null");
}
