/* SPDX-License-Identifier: GPL-2.0 */
/* Lets the converter know only the 64-bit types of ELF. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_ELF32_H
#define SCHEDFLOW_SYMBOLS_SFRAME_ELF32_H

#include <libelf.h>

/*
 * Frees @narrow, and returns an allocated array of the 64-bit type. That is a
 * file, program or section header, or an entry of the dynamic section.
 */
void *widen_elf32(void *narrow, Elf_Type type, size_t count);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_ELF32_H */
