/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_PLT_H
#define SCHEDFLOW_SYMBOLS_NAMES_PLT_H

#include <gelf.h>

/* Returns the function that the PLT stub around @address calls, or NULL. */
const char *plt_target(struct Elf *elf, GElf_Addr address);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_PLT_H */
