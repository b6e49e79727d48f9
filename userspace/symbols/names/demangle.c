// SPDX-License-Identifier: GPL-2.0
/* A file of its own, since libiberty's header declares names that util/ has. */
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

#include "symbols/names/demangle.h"

/* Rust goes first: its older names are valid C++ too, with a hash at the end. */
char *demangle(const char *name)
{
	return rust_demangle(name, DMGL_NO_OPTS) ?:
		       cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
}
