/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs call frame instructions, once through, for the registers that a walk
 * needs. dwarf_cfi_addrframe() would start anew for each row, which takes
 * quadratic time, and it allocates without a limit.
 */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_RULES_H
#define SCHEDFLOW_SYMBOLS_SFRAME_RULES_H

#include "symbols/sframe/cursor.h"

#define MAX_REMEMBERED 32

/* Registers have their DWARF numbers. */
struct machine {
	const char *name;
	uint8_t sframe_abi;
	int8_t fixed_ra_offset; /* from the CFA; 0 with a link register */
	uint8_t sp;
	uint8_t fp;
	uint8_t ra;
	uint8_t nr_registers;
	const uint8_t *table_numbers; /* of its registers, if they differ */
};

enum rule_kind {
	RULE_SAME,
	RULE_UNDEFINED,
	RULE_CFA, /* the CFA plus @offset */
	RULE_REGISTER, /* @reg plus @offset */
	RULE_PLT, /* SP plus a word, or two from byte @offset of each stub on */
	RULE_OTHER,
};

/* Where a value of the caller is. Unused fields are 0. */
struct rule {
	uint8_t kind;
	uint8_t reg;
	bool load; /* the sum is the value's address */
	int32_t offset;
};

struct rules {
	struct rule cfa;
	struct rule ra;
	struct rule fp;
	struct rule sp;
	bool ra_is_signed;
};

struct cfi_state {
	struct rules rules;
	/* These outlast an expression, as assembly in the wild expects. */
	uint64_t cfa_register;
	uint64_t cfa_offset;
};

/* What the functions that refer to one CIE have in common. */
struct cie {
	const struct machine *machine;
	uint64_t offset;
	uint64_t code_factor;
	uint64_t data_factor;
	uint64_t ra_column;
	uint8_t address_encoding;
	bool has_augmentation;
	bool is_signal_frame;
	struct cfi_state initial;
};

struct cfi_run {
	const struct cie *cie;
	struct cursor code;
	uint64_t address;
	struct cfi_state state;
	struct cfi_state remembered[MAX_REMEMBERED];
	int nr_remembered;
};

void cfi_start(struct cfi_run *run, const struct cie *cie, struct cursor code,
	       uint64_t address);

/*
 * Leaves the next row in run->state, and the address where it ends in
 * run->address, which is UINT64_MAX for the last. False if the code is bad.
 */
bool cfi_next_row(struct cfi_run *run);

static inline bool same_rule(struct rule a, struct rule b)
{
	return a.kind == b.kind && a.reg == b.reg && a.load == b.load &&
	       a.offset == b.offset;
}

/* RULE_OTHER if SFrame has no room for @reg or @offset. */
struct rule register_rule(const struct machine *machine, uint64_t reg,
			  uint64_t offset, bool load);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_RULES_H */
