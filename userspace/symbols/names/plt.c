// SPDX-License-Identifier: GPL-2.0
/*
 * A stub has no symbol. Its jump names a slot of the GOT, and the slot's
 * relocation names the function. That holds whatever order a linker chose.
 */
#include <linux/types.h>
#include <string.h>

#include "symbols/names/plt.h"

#define X86_STUB_SIZE 16
#define X86_JUMP_SIZE 6

#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220
#define ARM64_IS_ADRP_X16(word) (((word)&0x9f00001f) == 0x90000010)
#define ARM64_IS_LDR_X17(word) (((word)&0xffc003ff) == 0xf9400211)

struct stubs {
	const __u8 *code;
	size_t size;
	GElf_Shdr header;
};

/* Yields 0 outside the section. */
static __u32 word_at(const struct stubs *stubs, size_t at)
{
	__u32 word = 0;

	if (at < stubs->size && stubs->size - at >= sizeof(word))
		memcpy(&word, stubs->code + at, sizeof(word));
	return word;
}

static GElf_Addr x86_slot(const struct stubs *stubs, size_t at)
{
	at -= at % (stubs->header.sh_entsize ?: X86_STUB_SIZE);
	if (word_at(stubs, at) == 0xfa1e0ff3) /* endbr64 */
		at += 4;
	if ((__u8)word_at(stubs, at) == 0xf2) /* bnd */
		at++;
	if ((__u16)word_at(stubs, at) != 0x25ff) /* jmp *disp32(%rip) */
		return 0;
	return stubs->header.sh_addr + at + X86_JUMP_SIZE +
	       (__s32)word_at(stubs, at + 2);
}

static GElf_Addr arm64_slot(const struct stubs *stubs, size_t at)
{
	__u32 adrp, load;
	__s32 pages;

	at &= ~3UL;
	if (word_at(stubs, at) == ARM64_BTI_C)
		at += 4;
	while (!ARM64_IS_ADRP_X16(word_at(stubs, at))) {
		if (!at || word_at(stubs, at - 4) == ARM64_BR_X17)
			return 0;
		at -= 4;
	}
	adrp = word_at(stubs, at);
	load = word_at(stubs, at + 4);
	if (!ARM64_IS_LDR_X17(load))
		return 0;
	/* A signed count of 21 bits, in two fields. */
	pages = (__s32)((adrp >> 5) << 13 | (adrp >> 29 & 3) << 11) >> 11;
	return ((stubs->header.sh_addr + at) & ~0xfffULL) + pages * 4096LL +
	       (load >> 10 & 0xfff) * 8ULL;
}

static const char *symbol_name(Elf *elf, size_t table, size_t index)
{
	Elf_Scn *section = elf_getscn(elf, table);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!index || !gelf_getshdr(section, &header) ||
	    !gelf_getsym(elf_getdata(section, NULL), (int)index, &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static const char *slot_target(Elf *elf, GElf_Addr slot)
{
	Elf_Scn *section = NULL;

	while (slot && (section = elf_nextscn(elf, section))) {
		GElf_Rela relocation;
		GElf_Shdr header;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    header.sh_type != SHT_RELA)
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (relocation.r_offset == slot)
				return symbol_name(
					elf, header.sh_link,
					GELF_R_SYM(relocation.r_info));
	}
	return NULL;
}

const char *plt_target(Elf *elf, GElf_Addr address)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr file;
	size_t names;

	if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		struct stubs stubs;
		const char *name;
		Elf_Data *data;
		size_t at;

		if (!gelf_getshdr(section, &stubs.header))
			continue;
		at = address - stubs.header.sh_addr;
		name = elf_strptr(elf, names, stubs.header.sh_name);
		if (!name || strncmp(name, ".plt", strlen(".plt")) != 0)
			continue;
		data = elf_getdata(section, NULL);
		if (!data || !data->d_buf || at >= data->d_size)
			continue;
		stubs.code = data->d_buf;
		stubs.size = data->d_size;
		if (file.e_machine == EM_X86_64)
			return slot_target(elf, x86_slot(&stubs, at));
		if (file.e_machine == EM_AARCH64)
			return slot_target(elf, arm64_slot(&stubs, at));
	}
	return NULL;
}
