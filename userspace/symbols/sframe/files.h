/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the files whose code a program or a process runs, and executes none.
 * A wrong guess costs little: a session converts what it meets on demand.
 */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_FILES_H
#define SCHEDFLOW_SYMBOLS_SFRAME_FILES_H

#include <stdbool.h>
#include <sys/types.h>

/* Starts zeroed, but for the first two. It shows each file once. */
struct file_visitor {
	/* Borrows @fd, and the process's @root or -1. False ends the search. */
	bool (*visit)(void *context, const char *path, int fd, int root);
	void *context;
	void *seen;
	bool ended;
};

/* A file, its interpreter, and its libraries. Fails if it cannot be opened. */
int visit_program(struct file_visitor *visitor, const char *path);

/* Likewise, for the file that execvp() would run. */
void visit_command(struct file_visitor *visitor, const char *command);

/* What @pid, or with 0 every process, has mapped as code. */
int visit_process(struct file_visitor *visitor, pid_t pid);

void visitor_free(struct file_visitor *visitor);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_FILES_H */
