/* SPDX-License-Identifier: GPL-2.0 */
/* What one ELF file knows about its code. Only the worker calls these. */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_SYMBOLS_H
#define SCHEDFLOW_SYMBOLS_NAMES_SYMBOLS_H

#include "symbols/names/code_file.h"
#include "symbols/names/sources.h"

/*
 * Returns NULL if @file is no ELF file. @path only helps to find a debug file.
 * A plain file gets only its own symbols: no line and no demangling.
 */
struct symbols *symbols_open(const struct code_file *file, const char *path);

struct locations symbols_locate(const struct symbols *symbols, __u64 offset);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_SYMBOLS_H */
