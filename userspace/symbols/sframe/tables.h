/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the module SFrame tables that are converted from .eh_frame, which every
 * stock binary has. For each range of code, rules.c runs the DWARF program, and
 * encode.c writes what is left of it. After "push %rbx", for example, that is
 *
 *	the caller's stack pointer is sp + 16, and the return address lies below it
 *
 * @tables is a descriptor of the module's tables file. Several threads may call
 * these at once. A build with NO_CONVERT has only this header.
 */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_TABLES_H
#define SCHEDFLOW_SYMBOLS_SFRAME_TABLES_H

#include <sys/types.h>

#include "util/message.h"

#ifndef NO_CONVERT

#define SFRAME_CONVERTS 1

/*
 * These return 0, or -1 with an error. Then errno is ENOSPC if the module's
 * cache is full, and ENODATA if the file has nothing to convert. @fd stays
 * open, and its position does not move. @root is the root directory of a process
 * that runs the file, where its debug file may be; or -1.
 */
int sframe_register_file(int tables, int fd, int root);
int sframe_register_vdso(int tables);

/*
 * These skip a file that they cannot convert, and print a message only if the
 * module's cache is full. Neither includes the vDSO.
 *
 * The first takes the program that execvp() would find, a script's interpreter,
 * the dynamic linker and all needed libraries. It executes none of them.
 * The second takes the files that @pid has mapped as code; 0 is every process.
 */
void sframe_register_command(int tables, const char *command);
void sframe_register_pid(int tables, pid_t pid);

#else /* NO_CONVERT */

#include <errno.h>

#define SFRAME_CONVERTS 0

static inline int sframe_left_out(void)
{
	errno = ENODATA;
	return fail(
		"this build has no converter; rebuild without NO_CONVERT=1");
}

static inline int sframe_register_file(int tables, int fd, int root)
{
	(void)tables;
	(void)fd;
	(void)root;
	return sframe_left_out();
}

static inline int sframe_register_vdso(int tables)
{
	(void)tables;
	return sframe_left_out();
}

static inline void sframe_register_command(int tables, const char *command)
{
	(void)tables;
	(void)command;
}

static inline void sframe_register_pid(int tables, pid_t pid)
{
	(void)tables;
	(void)pid;
}

#endif /* NO_CONVERT */

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_TABLES_H */
