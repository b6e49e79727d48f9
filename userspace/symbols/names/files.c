// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/recording/format.h"
#include "symbols/names/files.h"
#include "util/memory.h"

#define DEBUG_ROOT "/usr/lib/debug"

Elf *files_open_elf(int fd)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(elf) == ELF_K_ELF && !elf_cntl(elf, ELF_C_FDREAD))
		return elf;
	elf_end(elf);
	return NULL;
}

/* Frees @path. Opening a FIFO or a device could block, or have an effect. */
static Elf *open_candidate(char *path)
{
	struct stat status;
	Elf *elf = NULL;
	int fd = -1;

	if (!stat(path, &status) && S_ISREG(status.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0) {
		elf = files_open_elf(fd);
		close(fd);
	}
	free(path);
	return elf;
}

static Elf *open_by_build_id(Elf *elf, const char *root)
{
	const void *id, *found_id;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
	struct buffer path = {};
	Elf *found;

	if (size < 2 || size > 64)
		return NULL;
	buffer_printf(&path, "%s/.build-id/", root);
	for (ssize_t i = 0; i < size; i++)
		buffer_printf(&path, "%02x%s", ((const __u8 *)id)[i],
			      i ? "" : "/");
	buffer_printf(&path, ".debug");
	found = open_candidate(path.data);
	if (found && dwelf_elf_gnu_build_id(found, &found_id) == size &&
	    !memcmp(id, found_id, size))
		return found;
	elf_end(found);
	return NULL;
}

static Elf *open_by_link(Elf *elf, const char *root, const char *path)
{
	const char *const folders[][2] = {
		{ "", "" },
		{ "", "/.debug" },
		{ root, "" },
	};
	const char *slash = strrchr(path, '/');
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(elf, &crc);

	if (!link || !slash || strchr(link, '/'))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		Elf *found = open_candidate(xasprintf(
			"%s%.*s%s/%s", folders[i][0], (int)(slash - path), path,
			folders[i][1], link));
		size_t size;
		const char *bytes = found ? elf_rawfile(found, &size) : NULL;

		if (bytes && checksum(bytes, size) == crc)
			return found;
		elf_end(found);
	}
	return NULL;
}

Elf *files_open_debug(Elf *elf, const char *path)
{
	const char *root = getenv("SCHEDFLOW_DEBUG_DIR") ?: DEBUG_ROOT;

	return open_by_build_id(elf, root) ?: open_by_link(elf, root, path);
}
