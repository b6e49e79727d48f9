// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/sframe/libraries.h"
#include "util/file.h"

#define LD_CACHE_MAGIC "glibc-ld.so.cache1.1"
#define MAX_FOLDERS 32

#define DEFAULT_FOLDERS(triplet) \
	"/lib/" triplet ":/usr/lib/" triplet ":/lib64:/usr/lib64:/lib:/usr/lib"

struct ld_cache_head {
	char magic[sizeof(LD_CACHE_MAGIC) - 1];
	uint32_t nr_entries;
	uint32_t unused[6];
};

struct ld_cache_entry {
	uint32_t flags;
	uint32_t name; /* these two are offsets in the file */
	uint32_t path;
	uint32_t unused;
	uint64_t hardware_needed;
};

/* Frees @path, unless it names a library for this machine. */
static char *if_suitable(const struct library_search *search, char *path)
{
	int fd = open_regular(path);
	bool suitable = fd >= 0 && peek_machine(fd) == search->machine;

	if (fd >= 0)
		close(fd);
	if (suitable)
		return path;
	free(path);
	return NULL;
}

static char *expand_origin(const struct library_search *search,
			   const char *path)
{
	static const char *const spellings[] = { "$ORIGIN", "${ORIGIN}" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (!strncmp(path, spellings[i], strlen(spellings[i])))
			return xasprintf("%s%s", search->origin,
					 path + strlen(spellings[i]));
	return xstrdup(path);
}

static char *find_in(const struct library_search *search, const char *folders,
		     const char *name)
{
	char *copy = folders && *folders ? xstrdup(folders) : NULL;
	char *rest = copy, *found = NULL;

	for (int i = 0; rest && !found && i < MAX_FOLDERS; i++) {
		char *folder = expand_origin(search, strsep(&rest, ":"));

		found = if_suitable(search,
				    xasprintf("%s/%s", *folder ? folder : ".",
					      name));
		free(folder);
	}
	free(copy);
	return found;
}

static char *find_in_ld_cache(const struct library_search *search,
			      const char *name)
{
	const struct buffer *cache = &search->ld_cache;
	const struct ld_cache_head *head = (const void *)cache->data;
	const struct ld_cache_entry *entry;
	char *found = NULL;

	if (cache->size < sizeof(*head) ||
	    memcmp(head->magic, LD_CACHE_MAGIC, sizeof(head->magic)) != 0 ||
	    head->nr_entries > (cache->size - sizeof(*head)) / sizeof(*entry))
		return NULL;
	entry = (const void *)(head + 1);
	for (size_t i = 0; i < head->nr_entries && !found; i++, entry++)
		if (entry->name < cache->size && entry->path < cache->size &&
		    !entry->hardware_needed &&
		    !strcmp(cache->data + entry->name, name))
			found = if_suitable(search,
					    xstrdup(cache->data + entry->path));
	return found;
}

static const char *default_folders(Elf64_Half machine)
{
	if (machine == EM_386)
		return "/lib32:/usr/lib32:" DEFAULT_FOLDERS("i386-linux-gnu");
	return machine == EM_X86_64 ? DEFAULT_FOLDERS("x86_64-linux-gnu") :
				      DEFAULT_FOLDERS("aarch64-linux-gnu");
}

char *library_find(const struct library_search *search, const char *name)
{
	const char *defaults = default_folders(search->machine);
	char *found = NULL;

	if (strchr(name, '/'))
		return if_suitable(search, expand_origin(search, name));
	/* DT_RPATH is inherited, and DT_RUNPATH turns it off. */
	for (const struct library_search *user = search;
	     user && !found && !search->runpath; user = user->parent)
		if (!user->runpath)
			found = find_in(user, user->rpath, name);
	if (!found)
		found = find_in(search, getenv("LD_LIBRARY_PATH"), name);
	if (!found)
		found = find_in(search, search->runpath, name);
	if (!found)
		found = find_in_ld_cache(search, name);
	return found ? found : find_in(search, defaults, name);
}

void library_search_start(struct library_search *search, struct image *image,
			  const char *path, const struct library_search *parent)
{
	/* Only the program's own origin has its links resolved. */
	char *origin = parent ? NULL : realpath(path, NULL);
	const char *file = origin ? origin : path;
	const char *slash = strrchr(file, '/');

	*search = (struct library_search){
		.machine = image->header.e_machine,
		.parent = parent,
		.origin = slash ? xasprintf("%.*s", (int)(slash - file), file) :
				  xstrdup("."),
		.rpath = image_find_dynamic_text(image, DT_RPATH),
		.runpath = image_find_dynamic_text(image, DT_RUNPATH),
	};
	free(origin);
	if (parent)
		search->ld_cache = parent->ld_cache;
	else
		read_file("/etc/ld.so.cache", &search->ld_cache);
}

void library_search_end(struct library_search *search)
{
	if (!search->parent)
		buffer_free(&search->ld_cache);
	free(search->origin);
	free(search->rpath);
	free(search->runpath);
}
