// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/names/files.h"
#include "symbols/names/plt.h"
#include "symbols/names/spans.h"
#include "symbols/names/symbols.h"
#include "util/memory.h"

struct symbols {
	Elf *elf;
	Dwarf *dwarf;
	bool plain;
	struct spans functions; /* each value is an index in names */
	const char **names;
	size_t nr_names;
	struct spans units; /* each value is the offset of a unit's DIE */
};

/* Of aliases, prefer what a programmer wrote: read to __read or __GI_read. */
static __u64 alias_rank(const GElf_Sym *symbol, const char *name)
{
	__u64 is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;

	return is_local << 63 | (__u64)strspn(name, "_") << 32 |
	       strcspn(name, "@");
}

static void add_function(struct symbols *symbols, const GElf_Sym *symbol,
			 const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (!name || !*name || symbol->st_shndx == SHN_UNDEF ||
	    (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
		return;
	spans_add(&symbols->functions,
		  (struct span){ .start = symbol->st_value,
				 .end = symbol->st_value + symbol->st_size,
				 .rank = alias_rank(symbol, name),
				 .value = symbols->nr_names });
	*ARRAY_PUSH(symbols->names, symbols->nr_names) = name;
}

static void add_functions(struct symbols *symbols, Elf *elf)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB &&
		     header.sh_type != SHT_DYNSYM))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &symbol); i++)
			add_function(symbols, &symbol,
				     elf_strptr(elf, header.sh_link,
						symbol.st_name));
	}
}

/* libdw's own search needs .debug_aranges, which clang does not write. */
static void add_units(struct symbols *symbols, Elf *elf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	symbols->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	while (symbols->dwarf && !dwarf_get_units(symbols->dwarf, unit, &unit,
						  NULL, NULL, &die, NULL)) {
		Dwarf_Addr base, start, end;
		ptrdiff_t next = 0;

		if (!die.addr)
			continue;
		/* Code that the linker dropped is left at address 0. */
		while ((next = dwarf_ranges(&die, next, &base, &start, &end)) >
		       0)
			if (start)
				spans_add(&symbols->units,
					  (struct span){
						  .start = start,
						  .end = end,
						  .value =
							  dwarf_dieoffset(&die),
					  });
	}
	spans_sort(&symbols->units);
}

struct symbols *symbols_open(int fd, const char *path, bool plain)
{
	Elf *elf = files_open_elf(fd);
	struct symbols *symbols;
	Elf *debug;

	if (!elf)
		return NULL;
	symbols = must_have(calloc(1, sizeof(*symbols)));
	symbols->elf = elf;
	symbols->plain = plain;
	debug = plain ? NULL : files_open_debug(elf, path);

	add_functions(symbols, elf);
	if (debug)
		add_functions(symbols, debug);
	spans_sort(&symbols->functions);
	if (debug)
		add_units(symbols, debug);
	if (!plain && !symbols->dwarf)
		add_units(symbols, elf);
	return symbols;
}

static bool find_address(Elf *elf, __u64 offset, GElf_Addr *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || offset < segment.p_offset ||
		    offset - segment.p_offset >= segment.p_filesz)
			continue;
		*address = offset - segment.p_offset + segment.p_vaddr;
		return true;
	}
	return false;
}

/* Loaded on demand: where C++ programs run, their library is at hand. */
static char *demangle(const char *name)
{
	static char *(*function)(const char *name, char *out, size_t *size,
				 int *status);
	static bool tried;
	int status;

	if (strncmp(name, "_Z", 2) != 0)
		return NULL;
	if (!tried) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		function = library ? dlsym(library, "__cxa_demangle") : NULL;
		tried = true;
	}
	return function ? function(name, NULL, NULL, &status) : NULL;
}

static char *function_at(const struct symbols *symbols, GElf_Addr address)
{
	const struct span *span = spans_find(&symbols->functions, address);
	const char *name = span ? symbols->names[span->value] :
				  plt_target(symbols->elf, address);
	char *bare, *readable, *function;

	if (!name)
		return NULL;
	/* A symbol table appends the version, as in memcpy@@GLIBC_2.14. */
	bare = must_have(strndup(name, strcspn(name, "@")));
	readable = symbols->plain ? NULL : demangle(bare);
	function = xasprintf("%s%s", readable ?: bare, span ? "" : "@plt");
	free(readable);
	free(bare);
	return function;
}

static void find_line(const struct symbols *symbols, GElf_Addr address,
		      struct location *location)
{
	const struct span *span = spans_find(&symbols->units, address);
	Dwarf_Attribute attribute;
	const char *source, *folder;
	Dwarf_Line *row;
	Dwarf_Die die;
	int line;

	if (!span || !dwarf_offdie(symbols->dwarf, span->value, &die))
		return;
	row = dwarf_getsrc_die(&die, address);
	source = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	if (!source || dwarf_lineno(row, &line) || line <= 0)
		return;
	folder = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute));
	if (*source != '/' && folder && *folder == '/')
		location->source = xasprintf("%s/%s", folder, source);
	else
		location->source = xstrdup(source);
	location->line = line;
}

struct location symbols_locate(const struct symbols *symbols, __u64 offset)
{
	struct location location = {};
	GElf_Addr address;

	if (find_address(symbols->elf, offset, &address)) {
		location.function = function_at(symbols, address);
		find_line(symbols, address, &location);
	}
	return location;
}
