/* SPDX-License-Identifier: GPL-2.0 */
/* Opens ELF files, and finds their separate debug files on local disks. */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_FILES_H
#define SCHEDFLOW_SYMBOLS_NAMES_FILES_H

#include <gelf.h>

/* Returns NULL if @fd is no ELF file. The result does not need @fd. */
struct Elf *files_open_elf(int fd);

/* Returns the debug file that provably belongs to @elf, or NULL. */
struct Elf *files_open_debug(struct Elf *elf, const char *path);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_FILES_H */
