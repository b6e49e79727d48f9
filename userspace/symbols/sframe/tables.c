// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <schedflow/stacks.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/sframe/convert.h"
#include "symbols/sframe/files.h"
#include "symbols/sframe/tables.h"

static bool runs_here(const struct image *image)
{
#ifdef __aarch64__
	return image->header.e_machine == EM_AARCH64;
#else
	return image->header.e_machine != EM_AARCH64;
#endif
}

static int send_table(int tables, uintptr_t address, const struct buffer *table)
{
	struct sf_tables_command command = {
		.op = SF_TABLES_REGISTER,
		.address = address,
		.table = (uintptr_t)table->data,
		.size = table->size,
	};

	if (TEMP_FAILURE_RETRY(write(tables, &command, sizeof(command))) >= 0)
		return 0;
	if (errno == ENOSPC)
		return fail(
			"the module's table cache is full; empty it with 'schedflow sframe --forget', or load the module with a larger table_cache_mb");
	return fail(
		"the module refused its table: %m; use a module and a command of one version");
}

static int convert_and_send(int tables, int fd, int root, uintptr_t address)
{
	struct conversion result;
	struct image image;
	int error;

	if (image_open(&image, fd))
		return -1;
	errno = ENODATA;
	if (!runs_here(&image))
		error = fail("it is for %s, which this kernel does not run",
			     machine_of(&image)->name);
	else
		error = convert(&image, root, &result);
	image_close(&image);
	if (error)
		return -1;

	errno = ENODATA;
	if (result.coverage.covered.bytes || result.coverage.added_bytes)
		error = send_table(tables, address, &result.table);
	else
		error = fail(
			"its CFI covers no code; build it with -fasynchronous-unwind-tables, or with frame pointers");
	buffer_free(&result.table);
	return error;
}

/*
 * The module knows a file by a mapping of it, since on overlayfs and btrfs
 * stat() names another inode. Nothing is read through that mapping.
 */
int sframe_register_file(int tables, int fd, int root)
{
	void *mapping = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	int error;

	if (mapping == MAP_FAILED)
		return fail("cannot map it: %m");
	error = convert_and_send(tables, fd, root, (uintptr_t)mapping);
	munmap(mapping, 1);
	return error;
}

int sframe_register_vdso(int tables)
{
	int fd = open_vdso();
	int error;

	if (fd < 0)
		return -1;
	error = convert_and_send(tables, fd, -1, getauxval(AT_SYSINFO_EHDR));
	if (error && errno == ENODATA)
		set_error("this kernel gives it no .eh_frame");
	close(fd);
	return error;
}

static bool register_until_full(void *tables, const char *path, int fd,
				int root)
{
	if (!sframe_register_file(*(int *)tables, fd, root) || errno != ENOSPC)
		return true;
	message("warning: stacks will end at %s: %s", path, last_error());
	return false;
}

void sframe_register_command(int tables, const char *command)
{
	struct file_visitor visitor = { .visit = register_until_full,
					.context = &tables };

	visit_command(&visitor, command);
	visitor_free(&visitor);
}

void sframe_register_pid(int tables, pid_t pid)
{
	struct file_visitor visitor = { .visit = register_until_full,
					.context = &tables };

	visit_process(&visitor, pid);
	visitor_free(&visitor);
}
