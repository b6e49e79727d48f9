// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "symbols/sframe/elf32.h"
#include "util/memory.h"

static void widen_header(Elf64_Ehdr *to, const Elf32_Ehdr *from)
{
	*to = (Elf64_Ehdr){
		.e_type = from->e_type,
		.e_machine = from->e_machine,
		.e_entry = from->e_entry,
		.e_phoff = from->e_phoff,
		.e_shoff = from->e_shoff,
		.e_phentsize = from->e_phentsize,
		.e_phnum = from->e_phnum,
		.e_shentsize = from->e_shentsize,
		.e_shnum = from->e_shnum,
		.e_shstrndx = from->e_shstrndx,
	};
	memcpy(to->e_ident, from->e_ident, EI_NIDENT);
}

static void widen_segment(Elf64_Phdr *to, const Elf32_Phdr *from)
{
	*to = (Elf64_Phdr){
		.p_type = from->p_type,
		.p_flags = from->p_flags,
		.p_offset = from->p_offset,
		.p_vaddr = from->p_vaddr,
		.p_filesz = from->p_filesz,
	};
}

static void widen_section(Elf64_Shdr *to, const Elf32_Shdr *from)
{
	*to = (Elf64_Shdr){
		.sh_name = from->sh_name,
		.sh_type = from->sh_type,
		.sh_flags = from->sh_flags,
		.sh_addr = from->sh_addr,
		.sh_offset = from->sh_offset,
		.sh_size = from->sh_size,
	};
}

static void widen_dynamic(Elf64_Dyn *to, const Elf32_Dyn *from)
{
	*to = (Elf64_Dyn){ from->d_tag, { from->d_un.d_val } };
}

void *widen_elf32(void *narrow, Elf_Type type, size_t count)
{
	Elf_Data data = { .d_buf = narrow,
			  .d_type = type,
			  .d_size = elf32_fsize(type, count, EV_CURRENT),
			  .d_version = EV_CURRENT };
	void *wide =
		must_have(malloc(elf64_fsize(type, count, EV_CURRENT) + 1));

	elf32_xlatetom(&data, &data, ELFDATA2LSB);
	for (size_t i = 0; i < count; i++) {
		if (type == ELF_T_EHDR)
			widen_header(wide, narrow);
		else if (type == ELF_T_PHDR)
			widen_segment((Elf64_Phdr *)wide + i,
				      (Elf32_Phdr *)narrow + i);
		else if (type == ELF_T_SHDR)
			widen_section((Elf64_Shdr *)wide + i,
				      (Elf32_Shdr *)narrow + i);
		else
			widen_dynamic((Elf64_Dyn *)wide + i,
				      (Elf32_Dyn *)narrow + i);
	}
	free(narrow);
	return wide;
}
