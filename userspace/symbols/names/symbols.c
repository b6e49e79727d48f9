// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "symbols/names/demangle.h"
#include "symbols/names/files.h"
#include "symbols/names/go.h"
#include "symbols/names/plt.h"
#include "symbols/names/spans.h"
#include "symbols/names/symbols.h"
#include "util/memory.h"

struct symbols {
	Elf *elf;
	bool plain;
	struct spans functions; /* each value is an index in names */
	struct spans labels; /* symbols without a size, to their section's end */
	bool has_static_functions;
	const char **names;
	size_t nr_names;
	struct go_table go;
	struct sources *sources; /* or NULL */
};

/* Of aliases, prefer what a programmer wrote: read to __read or __GI_read. */
static __u64 alias_rank(const GElf_Sym *symbol, const char *name)
{
	__u64 is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;

	return is_local << 63 | (__u64)strspn(name, "_") << 32 |
	       strcspn(name, "@");
}

/* 0 unless that is code. */
static __u64 end_of_section(Elf *elf, size_t index)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(elf, index), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR))
		return 0;
	return header.sh_addr + header.sh_size;
}

static void add_function(struct symbols *symbols, Elf *elf,
			 const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	struct span span = { .start = symbol->st_value,
			     .value = symbols->nr_names };

	if (!name || !*name || symbol->st_shndx == SHN_UNDEF ||
	    (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
		return;
	span.rank = alias_rank(symbol, name);
	if (symbol->st_size) {
		span.end = span.start + symbol->st_size;
		spans_add(&symbols->functions, span);
		symbols->has_static_functions |=
			symbol->st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC);
	} else if (*name !=
		   '$') { /* on arm64, $x only says that code follows */
		span.end = end_of_section(elf, symbol->st_shndx);
		spans_add(&symbols->labels, span);
	}
	*ARRAY_PUSH(symbols->names, symbols->nr_names) = name;
}

/* @elf can be NULL. */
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
			add_function(symbols, elf, &symbol,
				     elf_strptr(elf, header.sh_link,
						symbol.st_name));
	}
}

static struct go_table read_go_table(Elf *elf)
{
	Elf_Data *data =
		elf_getdata(files_section(elf, GO_SECTION) ?:
				    files_section(elf, GO_SECTION_IN_PIE),
			    NULL);
	GElf_Shdr text;
	GElf_Ehdr file;

	if (!data || !data->d_buf || !gelf_getehdr(elf, &file) ||
	    !gelf_getshdr(files_section(elf, ".text"), &text))
		return (struct go_table){};
	return go_table_of(data->d_buf, data->d_size, text.sh_addr,
			   file.e_entry);
}

struct symbols *symbols_open(const struct code_file *file, const char *path)
{
	Elf *elf = files_open_elf(file->fd);
	struct symbols *symbols;

	if (!elf)
		return NULL;
	symbols = must_have(calloc(1, sizeof(*symbols)));
	symbols->elf = elf;
	symbols->plain = file->plain;
	symbols->go = read_go_table(elf);
	add_functions(symbols, elf);
	if (!file->plain) {
		Elf *debug = files_open_debug(elf, path, file->folders);

		add_functions(symbols, debug ?: files_open_packed(elf));
		symbols->sources = sources_open(
			files_open_dwarf(debug, path, file->folders) ?:
				files_open_dwarf(elf, path, file->folders));
	}
	spans_sort(&symbols->functions);
	spans_sort(&symbols->labels);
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

/*
 * Assembly code may give no size, as _dl_start_user does. That then reaches to
 * the next symbol, unless the symbols of functions between may have been stripped.
 */
static const struct span *symbol_at(const struct symbols *symbols,
				    GElf_Addr address)
{
	const struct span *span = spans_find(&symbols->functions, address);

	if (span || !symbols->has_static_functions)
		return span;
	span = spans_find(&symbols->labels, address);
	if (span &&
	    spans_start_within(&symbols->functions, span->start, address))
		return NULL;
	return span;
}

static char *function_at(const struct symbols *symbols, GElf_Addr address)
{
	const struct span *span = symbol_at(symbols, address);
	const char *name = go_function_at(&symbols->go, address);
	char *bare, *readable, *function;

	/* First, so that stripping a Go program changes no name. */
	if (name)
		return xstrdup(name);
	name = span ? symbols->names[span->value] :
		      plt_target(symbols->elf, address);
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

struct locations symbols_locate(const struct symbols *symbols, __u64 offset)
{
	struct locations found = { .count = 1 };
	GElf_Addr address;

	if (!find_address(symbols->elf, offset, &address))
		return found;
	found.items[0].function = function_at(symbols, address);
	if (symbols->sources)
		sources_locate(symbols->sources, address, &found);
	return found;
}
