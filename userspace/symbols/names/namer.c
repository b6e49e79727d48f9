// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reader/recording/records.h"
#include "symbols/names/namer.h"
#include "util/file.h"
#include "util/message.h"
#include "util/sort.h"

#define VDSO_PATH "[vdso]"

struct known_file {
	struct code_file code;
	bool is_open;
	bool lacks_names;
	char *path;
};

static struct known_file *file_by_id(struct namer *namer, __u32 id)
{
	while (namer->nr_files <= id)
		ARRAY_PUSH(namer->files, namer->nr_files);
	return &namer->files[id];
}

static void close_file(struct known_file *file)
{
	if (file->is_open)
		close(file->code.fd);
	file->is_open = false;
}

void namer_add_file(struct namer *namer, __u32 id, struct code_file file)
{
	struct known_file *known = file_by_id(namer, id);

	if (file.process.pid) {
		jits_add(&namer->jits, id, file);
		return;
	}
	close_file(known);
	known->code = file;
	known->is_open = true;
}

/* All 64-bit processes have the same vDSO. Its section headers end it. */
static void add_own_vdso(struct namer *namer, __u32 id)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return;
	if (write_all(fd, image,
		      image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr)))
		close(fd);
	else
		namer_add_file(namer, id, code_file_of(fd));
}

static void note_path(struct namer *namer, const struct sf_text_record *record)
{
	struct known_file *file;

	if (record->id >= SF_FILE_KERNEL)
		return;
	file = file_by_id(namer, record->id);
	/* Without a path, anonymous code is never due here. */
	if (file->path || !strcmp(record->text, SF_ANONYMOUS_PATH))
		return;
	file->path = must_have(
		strndup(record->text, record->head.size - sizeof(*record)));
	if (!strcmp(file->path, VDSO_PATH))
		add_own_vdso(namer, record->id);
}

/* A frame whose file has yet to arrive is left for a later snapshot. */
static bool is_due(struct namer *namer, __u64 frame)
{
	__u32 id = sf_frame_file(frame);

	if (id >= namer->nr_files || !namer->files[id].path ||
	    ARRAY_FIND(namer->named, namer->nr_named, frame))
		return false;
	namer->files[id].lacks_names = !namer->files[id].is_open;
	return namer->files[id].is_open;
}

static void name_batch(struct namer *namer, const __u64 *frames, size_t count,
		       struct buffer *places)
{
	struct known_file *file = &namer->files[sf_frame_file(frames[0])];

	while (file->is_open &&
	       worker_name(&namer->worker, &file->code, file->path, frames,
			   count, places)) {
		message("%s: %s; its frames get %s", file->path, last_error(),
			file->code.plain ? "only offsets" :
					   "no lines and no demangling");
		file->lacks_names = file->code.plain;
		if (file->code.plain)
			close_file(file);
		file->code.plain = true;
	}
}

void namer_name(struct namer *namer, const struct buffer *snapshot,
		bool is_last, struct buffer *places)
{
	const struct sf_record *record = NULL;
	size_t nr_due = 0;
	__u64 *due = NULL;

	while ((record = records_next(snapshot, record))) {
		const struct sf_frames_record *part = (const void *)record;

		if (record->type == SF_RECORD_FILE)
			note_path(namer, (const void *)record);
		if (record->type != SF_RECORD_FRAMES)
			continue;
		for (__u32 i = 0; i < part->nr_frames; i++)
			if (is_due(namer, part->frames[i]))
				*ARRAY_PUSH(due, nr_due) = part->frames[i];
	}
	/* Sorting also brings the frames of each file together. */
	nr_due = sort_distinct(due, nr_due);
	for (size_t first = 0, size; first < nr_due; first += size) {
		size = worker_batch_size(due + first, nr_due - first);
		name_batch(namer, due + first, size, places);
	}
	for (size_t i = 0; i < nr_due; i++)
		*ARRAY_PUSH(namer->named, namer->nr_named) = due[i];
	if (nr_due)
		ARRAY_SORT(namer->named, namer->nr_named, compare_keys);
	free(due);
	namer->nr_unread_maps += jits_name(&namer->jits, &namer->worker,
					   snapshot, is_last, places);
}

size_t namer_count_unnamed(const struct namer *namer)
{
	size_t count = namer->nr_unread_maps;

	for (size_t i = 0; i < namer->nr_files; i++)
		count += namer->files[i].lacks_names;
	return count;
}

void namer_free(struct namer *namer)
{
	worker_stop(&namer->worker);
	for (size_t i = 0; i < namer->nr_files; i++) {
		close_file(&namer->files[i]);
		free(namer->files[i].path);
	}
	free(namer->files);
	free(namer->named);
	jits_free(&namer->jits);
}
