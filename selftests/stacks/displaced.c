// SPDX-License-Identifier: GPL-2.0
/* Scenarios whose code is no longer mapped from its file. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "chains.h"

#define HUGE_PAGE (2UL << 20)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

struct pages {
	char *start;
	size_t size;
};

/* Widens an address to the segment that holds it. */
static int find_segment(struct dl_phdr_info *file,
			size_t size __attribute__((unused)), void *data)
{
	struct pages *pages = data;
	uintptr_t mask = getpagesize() - 1;

	for (int i = 0; i < file->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &file->dlpi_phdr[i];
		uintptr_t start = file->dlpi_addr + segment->p_vaddr;
		uintptr_t end = start + segment->p_memsz;

		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)pages->start - start < segment->p_memsz) {
			pages->start = (char *)(start & ~mask);
			pages->size = ((end + mask) & ~mask) - (start & ~mask);
			return 1;
		}
	}
	return 0;
}

static struct pages text_of(void *function)
{
	struct pages text = { .start = function };

	if (!dl_iterate_phdr(find_segment, &text))
		errx(1, "no segment at %p", function);
	return text;
}

/* Puts @size bytes of other memory, which start with @code, at @to. */
static void replace(char *to, size_t size, struct pages code, int flags, int fd)
{
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (copy == MAP_FAILED)
		err(1, "mmap");
	memcpy(copy, code.start, code.size);
	__builtin___clear_cache(copy, copy + code.size);
	if (mprotect(copy, size, PROT_READ | PROT_EXEC) ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to)
		err(1, "cannot move the code");
}

void moved_text(void)
{
	struct pages text = text_of(nap);

	replace(text.start, text.size, text, ANONYMOUS, -1);
	nap();
}

/* The rest of the text stays where it is. */
void moved_page(void)
{
	size_t size = getpagesize();
	struct pages page = { (char *)((uintptr_t)nap & -size), size };

	replace(page.start, size, page, ANONYMOUS, -1);
	nap();
}

void moved_to_memfd(void)
{
	struct pages text = text_of(nap);
	int fd = memfd_create("text", 0);

	if (ftruncate(fd, text.size))
		err(1, "memfd");
	replace(text.start, text.size, text, MAP_SHARED, fd);
	nap();
}

/* These two need huge.so as the plugin. */
void moved_to_huge(void)
{
	typeof(without_cfi) *call = plugin_function("plugin_call");
	struct pages text = text_of(call);

	replace(text.start, HUGE_PAGE, text, ANONYMOUS | MAP_HUGETLB, -1);
	call(nap);
}

/* Other code lies just where the plugin's function did. */
void jit_over_text(void)
{
	typeof(without_cfi) *call = plugin_function("plugin_call");
	struct pages text = text_of(call);
	struct pages code = { calloc(1, text.size), text.size };

	memcpy(code.start + ((char *)call - text.start), jit_start,
	       jit_end - jit_start);
	replace(text.start, text.size, code, ANONYMOUS, -1);
	call(nap);
}
