// SPDX-License-Identifier: GPL-2.0
/* Hands tables to the reader, and holds it to its promises about memory. */
#include <sys/stat.h>

#include "host.h"

size_t reserve_limit = SZ_1G;

struct source {
	struct sf_elf_source calls;
	struct bytes file;
	size_t reserved;
};

struct bytes read_file(const char *path)
{
	FILE *file = fopen(path, "r");
	struct stat status;
	u8 *data;

	if (!file || fstat(fileno(file), &status))
		err(1, "%s", path);
	data = malloc(status.st_size);
	if (fread(data, 1, status.st_size, file) != status.st_size)
		err(1, "%s", path);
	fclose(file);
	return (struct bytes){ data, status.st_size };
}

bool copy_part(struct bytes from, u64 offset, void *to, size_t size)
{
	if (offset > from.size || size > from.size - offset)
		return false;
	memcpy(to, from.data + offset, size);
	return true;
}

int load_table(struct bytes file, enum sf_abi abi, struct sf_sframe **table)
{
	size_t before = memory_in_use;
	void *copy = counted_alloc(file.size);
	int error;

	if (!copy)
		return -ENOMEM;
	copy_part(file, 0, copy, file.size);
	error = sf_sframe_adopt(copy, file.size, abi, table);
	if (error)
		counted_free(copy);
	assert(memory_in_use - before ==
	       (error ? 0 : sf_sframe_memory(file.size)));
	return error;
}

static bool read_source(struct sf_elf_source *calls, u64 offset, void *buf,
			size_t size)
{
	assert((s64)offset >= 0);
	return copy_part(((struct source *)calls)->file, offset, buf, size);
}

static bool reserve(struct sf_elf_source *calls, size_t size)
{
	struct source *source = (struct source *)calls;

	assert(!source->reserved);
	source->reserved = size;
	return size <= reserve_limit;
}

int load_elf(struct bytes file, enum sf_abi abi, struct sf_sframe **table)
{
	struct source source = { { read_source, reserve }, file };
	size_t before = memory_in_use;
	int error = sf_sframe_from_elf(&source.calls, abi, table);

	assert(memory_in_use - before == (error ? 0 : source.reserved));
	return error;
}

const char *end_name(enum sf_stack_end end)
{
	static const char *const names[] = { SF_STACK_ENDS(SF_AS_NAME) };

	return names[end];
}

/* All tables are there from the start, and no tracer replaces anything. */
void sf_walk_await_tables(struct sf_walk *walk, struct sf_code *code)
{
}

u64 sf_walk_real_return(struct sf_walk *walk, u64 ra, u64 sp)
{
	return ra;
}
