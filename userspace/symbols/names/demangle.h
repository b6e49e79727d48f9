/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_DEMANGLE_H
#define SCHEDFLOW_SYMBOLS_NAMES_DEMANGLE_H

/* Returns a C++ or Rust name as it was written, allocated; otherwise NULL. */
char *demangle(const char *name);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_DEMANGLE_H */
