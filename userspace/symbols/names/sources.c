// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>

#include "symbols/names/demangle.h"
#include "symbols/names/sources.h"
#include "symbols/names/spans.h"
#include "util/memory.h"

/* Of namespaces, types, blocks and inlined calls. */
#define MAX_NESTING 256
#define NO_SCOPE SIZE_MAX

/* A function that has code, or a call that was inlined. */
struct scope {
	Dwarf_Die die;
	size_t caller; /* an index in scopes; NO_SCOPE for a function */
};

struct unit {
	Dwarf_Die die;
	bool is_indexed;
	struct scope *scopes;
	size_t nr_scopes;
	struct spans ranges; /* each value is an index in scopes */
};

struct sources {
	struct unit *units;
	size_t nr_units;
	struct spans ranges; /* each value is an index in units */
};

/* Of those that overlap, the one with the highest @value is the best. */
static void add_ranges(struct spans *spans, Dwarf_Die *die, __u64 value)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	/* Code that the linker dropped is left at address 0. */
	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
		if (start)
			spans_add(spans, (struct span){ .start = start,
							.end = end,
							.rank = ~value,
							.value = value });
}

/* libdw's own search needs .debug_aranges, which clang does not write. */
struct sources *sources_open(Dwarf *dwarf)
{
	struct sources *sources;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!dwarf)
		return NULL;
	sources = must_have(calloc(1, sizeof(*sources)));
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		if (!die.addr)
			continue;
		add_ranges(&sources->ranges, &die, sources->nr_units);
		ARRAY_PUSH(sources->units, sources->nr_units)->die = die;
	}
	spans_sort(&sources->ranges);
	return sources;
}

/* Returns the scope that the children of @die lie in. */
static size_t add_scope(struct unit *unit, Dwarf_Die *die, size_t around)
{
	size_t nr_ranges = unit->ranges.count;
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_subprogram &&
	    (tag != DW_TAG_inlined_subroutine || around == NO_SCOPE))
		return around;
	add_ranges(&unit->ranges, die, unit->nr_scopes);
	if (tag == DW_TAG_subprogram) {
		if (unit->ranges.count == nr_ranges)
			return NO_SCOPE;
		around = NO_SCOPE;
	}
	*ARRAY_PUSH(unit->scopes, unit->nr_scopes) =
		(struct scope){ *die, around };
	return unit->nr_scopes - 1;
}

/*
 * dwarf_getscopes() would go through the unit for each address. It also needs
 * each caller's ranges to cover its callees', which gcc's do not always do.
 */
static void index_scopes(struct unit *unit)
{
	struct scope path[MAX_NESTING] = { { .caller = NO_SCOPE } };
	int depth = dwarf_child(&unit->die, &path[0].die) ? -1 : 0;

	while (depth >= 0) {
		struct scope *at = &path[depth];
		size_t inside = add_scope(unit, &at->die, at->caller);

		if (depth + 1 < MAX_NESTING &&
		    !dwarf_child(&at->die, &at[1].die)) {
			path[++depth].caller = inside;
			continue;
		}
		while (depth >= 0 &&
		       dwarf_siblingof(&path[depth].die, &path[depth].die))
			depth--;
	}
	spans_sort(&unit->ranges);
	unit->is_indexed = true;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

/* As the symbol table would have it, had the function not been inlined. */
static char *function_of(Dwarf_Die *call)
{
	const char *mangled = text_of(call, DW_AT_linkage_name) ?:
				      text_of(call, DW_AT_MIPS_linkage_name);
	char *readable = mangled ? demangle(mangled) : NULL;

	return readable ?: xstrdup(text_of(call, DW_AT_name) ?: "");
}

static void set_line(struct location *location, struct unit *unit,
		     const char *source, Dwarf_Word line)
{
	const char *folder = text_of(&unit->die, DW_AT_comp_dir);

	if (!source || !line || line > INT_MAX)
		return;
	if (*source != '/' && folder && *folder == '/')
		location->source = xasprintf("%s/%s", folder, source);
	else
		location->source = xstrdup(source);
	location->line = (int)line;
}

static void set_line_of_call(struct location *location, struct unit *unit,
			     Dwarf_Die *call)
{
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (number_of(call, DW_AT_call_file, &file) &&
	    number_of(call, DW_AT_call_line, &line) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		set_line(location, unit, dwarf_filesrc(files, file, NULL, NULL),
			 line);
}

/* Lists the inlined calls at @address, innermost first. Returns their number. */
static size_t find_calls(struct unit *unit, Dwarf_Addr address,
			 Dwarf_Die *calls[MAX_NESTING])
{
	const struct span *span;
	size_t count = 0;

	if (!unit->is_indexed)
		index_scopes(unit);
	span = spans_find_best(&unit->ranges, address);
	if (!span)
		return 0;
	for (struct scope *scope = &unit->scopes[span->value];
	     scope->caller != NO_SCOPE; scope = &unit->scopes[scope->caller])
		calls[count++] = &scope->die;
	return count;
}

void sources_locate(struct sources *sources, Dwarf_Addr address,
		    struct locations *found)
{
	const struct span *span = spans_find(&sources->ranges, address);
	struct location *last = found->items;
	Dwarf_Die *calls[MAX_NESTING];
	struct unit *unit;
	Dwarf_Line *row;
	int line;

	if (!span)
		return;
	unit = &sources->units[span->value];
	for (size_t i = find_calls(unit, address, calls); i--;) {
		set_line_of_call(last, unit, calls[i]);
		if (found->count == ARRAY_SIZE(found->items))
			return;
		last = &found->items[found->count++];
		last->function = function_of(calls[i]);
	}
	row = dwarf_getsrc_die(&unit->die, address);
	if (row && !dwarf_lineno(row, &line))
		set_line(last, unit, dwarf_linesrc(row, NULL, NULL), line);
}
