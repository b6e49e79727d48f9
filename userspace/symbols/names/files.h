/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opens ELF files, and finds their debug files on local disks: the recorder's
 * own, and then in @folders, which are those of a struct code_file.
 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_FILES_H
#define SCHEDFLOW_SYMBOLS_NAMES_FILES_H

#include <elfutils/libdw.h>
#include <gelf.h>

/* Returns NULL if @fd is no ELF file. The result does not need @fd. */
struct Elf *files_open_elf(int fd);

/* Returns NULL if there is none. */
Elf_Scn *files_section(struct Elf *elf, const char *name);

/* Returns the debug file that provably belongs to @elf, or NULL. */
struct Elf *files_open_debug(struct Elf *elf, const char *path,
			     const int *folders);

/* Returns the symbols that @elf has packed into .gnu_debugdata, or NULL. */
struct Elf *files_open_packed(struct Elf *elf);

/* Returns NULL if @elf has no DWARF, or if the part that dwz moved is missing. */
Dwarf *files_open_dwarf(struct Elf *elf, const char *path, const int *folders);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_FILES_H */
