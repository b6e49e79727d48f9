// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/recording/format.h"
#include "symbols/names/files.h"
#include "symbols/names/folders.h"
#include "util/memory.h"

#define MAX_UNPACKED (256UL << 20)
#define UNPACK_STEP (64UL << 10)
#define NR_WAYS 3

/* A folder, as a path within a root. */
struct way {
	int root;
	const char *path;
};

/* A debug file has this build id, or if there is none, this checksum. */
struct proof {
	const void *id;
	ssize_t id_size;
	GElf_Word crc;
};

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

Elf_Scn *files_section(Elf *elf, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			break;
	return section;
}

static bool is_proven(Elf *elf, const struct proof *proof)
{
	const void *bytes;
	size_t size;

	if (proof->id)
		return dwelf_elf_gnu_build_id(elf, &bytes) == proof->id_size &&
		       !memcmp(bytes, proof->id, proof->id_size);
	bytes = elf_rawfile(elf, &size);
	return bytes && checksum(bytes, size) == proof->crc;
}

static Elf *open_candidate(struct way way, const char *name,
			   const struct proof *proof)
{
	char *path = xasprintf("%s/%s", way.path, name);
	int found = way.root == -1 ? -1 : folder_find(way.root, path, 0);
	int fd = open_found(found);
	Elf *elf = fd < 0 ? NULL : files_open_elf(fd);

	if (fd >= 0)
		close(fd);
	if (found >= 0)
		close(found);
	free(path);
	if (elf && is_proven(elf, proof))
		return elf;
	elf_end(elf);
	return NULL;
}

static Elf *open_first(const struct way ways[NR_WAYS], const char *name,
		       const struct proof *proof)
{
	Elf *elf = NULL;

	for (size_t i = 0; !elf && i < NR_WAYS; i++)
		elf = open_candidate(ways[i], name, proof);
	return elf;
}

static Elf *open_in_debug_folder(const int *folders, const char *name,
				 const struct proof *proof)
{
	const struct way ways[NR_WAYS] = {
		{ AT_FDCWD, getenv("SCHEDFLOW_DEBUG_DIR") ?: DEBUG_FOLDER },
		{ folders[FOLDER_ROOT], DEBUG_FOLDER },
		{ folders[FOLDER_DEBUG], "" },
	};

	return open_first(ways, name, proof);
}

/* With an empty @folder, @name is absolute. */
static Elf *open_in(const int *folders, const char *folder, const char *name,
		    const struct proof *proof)
{
	const struct way ways[NR_WAYS] = {
		{ AT_FDCWD, folder },
		{ folders[FOLDER_ROOT], folder },
		{ folders[FOLDER_OF_FILE], "" },
	};

	return open_first(ways, name, proof);
}

static char *folder_of(const char *path)
{
	return xasprintf("%.*s", (int)((strrchr(path, '/') ?: path) - path),
			 path);
}

static Elf *open_by_build_id(const int *folders, const struct proof *proof)
{
	struct buffer name = {};
	Elf *found;

	if (proof->id_size < 2 || proof->id_size > 64)
		return NULL;
	buffer_printf(&name, ".build-id/");
	for (ssize_t i = 0; i < proof->id_size; i++)
		buffer_printf(&name, "%02x%s", ((const __u8 *)proof->id)[i],
			      i ? "" : "/");
	buffer_printf(&name, ".debug");
	found = open_in_debug_folder(folders, name.data, proof);
	buffer_free(&name);
	return found;
}

static Elf *open_by_link(Elf *elf, const char *path, const int *folders)
{
	struct proof proof = {};
	const char *link = dwelf_elf_gnu_debuglink(elf, &proof.crc);
	char *folder, *hidden, *mirrored;
	Elf *found;

	if (!link || !strchr(path, '/') || strchr(link, '/'))
		return NULL;
	folder = folder_of(path);
	hidden = xasprintf(".debug/%s", link);
	mirrored = xasprintf("%s/%s", folder, link);
	found = open_in(folders, folder, link, &proof);
	found = found ?: open_in(folders, folder, hidden, &proof);
	found = found ?: open_in_debug_folder(folders, mirrored, &proof);
	free(mirrored);
	free(hidden);
	free(folder);
	return found;
}

Elf *files_open_debug(Elf *elf, const char *path, const int *folders)
{
	struct proof proof = {};

	proof.id_size = dwelf_elf_gnu_build_id(elf, &proof.id);
	return open_by_build_id(folders, &proof) ?:
		       open_by_link(elf, path, folders);
}

static Elf *open_shared(const char *link, const char *path, const int *folders,
			const struct proof *proof)
{
	Elf *found = open_by_build_id(folders, proof);
	size_t length = strlen(DEBUG_FOLDER);
	char *folder = folder_of(*link == '/' ? "" : path);

	if (!found && !strncmp(link, DEBUG_FOLDER, length))
		found = open_in_debug_folder(folders, link + length, proof);
	found = found ?: open_in(folders, folder, link, proof);
	free(folder);
	return found;
}

/* Left to itself, libdw would open any path that the file names, unchecked. */
Dwarf *files_open_dwarf(Elf *elf, const char *path, const int *folders)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL), *shared;
	struct proof proof = {};
	const char *link;
	Elf *found;

	if (!dwarf)
		return NULL;
	proof.id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &proof.id);
	if (proof.id_size <= 0)
		return dwarf;
	found = open_shared(link, path, folders, &proof);
	shared = found ? dwarf_begin_elf(found, DWARF_C_READ, NULL) : NULL;
	if (shared) {
		dwarf_setalt(dwarf, shared);
		return dwarf;
	}
	elf_end(found);
	dwarf_end(dwarf);
	return NULL;
}

Elf *files_open_packed(Elf *elf)
{
	Elf_Data *data =
		elf_getdata(files_section(elf, ".gnu_debugdata"), NULL);
	lzma_stream stream = LZMA_STREAM_INIT;
	struct buffer image = {};
	Elf *packed = NULL;
	lzma_ret state;

	if (!data || !data->d_buf)
		return NULL;
	state = lzma_stream_decoder(&stream, MAX_UNPACKED, 0);
	stream.next_in = data->d_buf;
	stream.avail_in = data->d_size;
	while (state == LZMA_OK && image.size < MAX_UNPACKED) {
		stream.next_out = buffer_extend(&image, UNPACK_STEP);
		stream.avail_out = UNPACK_STEP;
		state = lzma_code(&stream, LZMA_FINISH);
		image.size -= stream.avail_out;
	}
	lzma_end(&stream);
	/* The image stays for as long as the worker does. */
	if (state == LZMA_STREAM_END)
		packed = elf_memory(image.data, image.size);
	if (!packed)
		buffer_free(&image);
	return packed;
}
