// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "symbols/sframe/rules.h"

#define OPERAND_MASK 0x3f
#define CFA_NEGATE_RA_STATE_WITH_PC 0x2c

static const struct rule other_rule = { .kind = RULE_OTHER };

static struct rule offset_rule(enum rule_kind kind, uint8_t reg,
			       uint64_t offset, bool load)
{
	if ((int64_t)offset != (int32_t)offset)
		return other_rule;
	return (struct rule){ kind, reg, load, (int32_t)offset };
}

struct rule register_rule(const struct machine *machine, uint64_t reg,
			  uint64_t offset, bool load)
{
	if (reg >= machine->nr_registers)
		return other_rule;
	return offset_rule(RULE_REGISTER, reg, offset, load);
}

/* Knows a register plus an offset, and at most one load from there. */
static struct rule expression_rule(const struct machine *machine,
				   struct cursor code, bool load)
{
	uint64_t reg = take_unsigned(&code, 1) - DW_OP_breg0;
	uint64_t offset = take_sleb(&code);

	if (!load && code.at < code.end && *code.at == DW_OP_deref) {
		load = true;
		code.at++;
	}
	if (code.bad || code.at != code.end)
		return other_rule;
	return register_rule(machine, reg, offset, load);
}

/* x86-64 linkers write: rsp + 8 + (((rip & 15) >= PUSHED) << 3). */
static struct rule cfa_expression_rule(const struct machine *machine,
				       struct cursor code)
{
	uint8_t word = -machine->fixed_ra_offset;
	const uint8_t head[] = { DW_OP_breg0 + machine->sp,
				 word,
				 DW_OP_breg0 + machine->ra,
				 0,
				 DW_OP_lit15,
				 DW_OP_and };
	const uint8_t tail[] = { DW_OP_ge, word == 8 ? DW_OP_lit3 : DW_OP_lit2,
				 DW_OP_shl, DW_OP_plus };

	if (machine->fixed_ra_offset &&
	    code.end - code.at == sizeof(head) + 1 + sizeof(tail) &&
	    !memcmp(code.at, head, sizeof(head)) &&
	    !memcmp(code.end - sizeof(tail), tail, sizeof(tail))) {
		int pushed = code.at[sizeof(head)] - DW_OP_lit0;

		if (pushed > 0 && pushed < 16)
			return offset_rule(RULE_PLT, 0, pushed, false);
	}
	return expression_rule(machine, code, false);
}

static void set_rule(struct cfi_run *run, uint64_t column, struct rule rule)
{
	if (column == run->cie->ra_column)
		run->state.rules.ra = rule;
	if (column == run->cie->machine->fp)
		run->state.rules.fp = rule;
	if (column == run->cie->machine->sp)
		run->state.rules.sp = rule;
}

static void restore_rule(struct cfi_run *run, uint64_t column)
{
	const struct cie *cie = run->cie;

	if (column == cie->ra_column)
		set_rule(run, column, cie->initial.rules.ra);
	else if (column == cie->machine->fp)
		set_rule(run, column, cie->initial.rules.fp);
	else if (column == cie->machine->sp)
		set_rule(run, column, cie->initial.rules.sp);
}

static struct rule cfa_rule(const struct cfi_run *run, uint64_t factored,
			    bool load)
{
	return offset_rule(RULE_CFA, 0, factored * run->cie->data_factor, load);
}

/* Takes the operands that follow the column. */
static struct rule take_rule(struct cfi_run *run, uint8_t op)
{
	const struct machine *machine = run->cie->machine;
	struct cursor *code = &run->code;

	switch (op) {
	case DW_CFA_undefined:
		return (struct rule){ .kind = RULE_UNDEFINED };
	case DW_CFA_same_value:
		return (struct rule){ .kind = RULE_SAME };
	case DW_CFA_offset_extended:
		return cfa_rule(run, take_uleb(code), true);
	case DW_CFA_offset_extended_sf:
		return cfa_rule(run, take_sleb(code), true);
	case DW_CFA_GNU_negative_offset_extended:
		return cfa_rule(run, -take_uleb(code), true);
	case DW_CFA_val_offset:
		return cfa_rule(run, take_uleb(code), false);
	case DW_CFA_val_offset_sf:
		return cfa_rule(run, take_sleb(code), false);
	case DW_CFA_register:
		return register_rule(machine, take_uleb(code), 0, false);
	case DW_CFA_expression:
		return expression_rule(machine, take_block(code), true);
	case DW_CFA_val_expression:
		return expression_rule(machine, take_block(code), false);
	default:
		cursor_fail(code);
		return other_rule;
	}
}

static void define_cfa(struct cfi_run *run, uint8_t op)
{
	struct cfi_state *state = &run->state;
	bool only_offset = op == DW_CFA_def_cfa_offset ||
			   op == DW_CFA_def_cfa_offset_sf;

	if (!only_offset)
		state->cfa_register = take_uleb(&run->code);
	if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
		state->cfa_offset =
			take_sleb(&run->code) * run->cie->data_factor;
	else if (op != DW_CFA_def_cfa_register)
		state->cfa_offset = take_uleb(&run->code);

	/* DWARF gives no meaning to a new offset for an expression. */
	if (only_offset &&
	    (state->rules.cfa.kind != RULE_REGISTER || state->rules.cfa.load))
		state->rules.cfa = other_rule;
	else
		state->rules.cfa = register_rule(run->cie->machine,
						 state->cfa_register,
						 state->cfa_offset, false);
}

static void move_to(struct cfi_run *run, uint64_t address)
{
	if (address < run->address)
		cursor_fail(&run->code);
	run->address = address;
}

static void advance(struct cfi_run *run, uint64_t delta)
{
	move_to(run, run->address + delta * run->cie->code_factor);
}

static void run_extended(struct cfi_run *run, uint8_t op)
{
	struct cursor *code = &run->code;
	uint64_t column;

	switch (op) {
	case DW_CFA_nop:
		break;
	case DW_CFA_set_loc:
		move_to(run, take_address(code, run->cie->address_encoding));
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(run,
			take_unsigned(code, 1 << (op - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(run, op);
		break;
	case DW_CFA_def_cfa_expression:
		run->state.rules.cfa = cfa_expression_rule(run->cie->machine,
							   take_block(code));
		break;
	case DW_CFA_remember_state:
		if (run->nr_remembered == MAX_REMEMBERED)
			cursor_fail(code);
		else
			run->remembered[run->nr_remembered++] = run->state;
		break;
	case DW_CFA_restore_state:
		if (run->nr_remembered)
			run->state = run->remembered[--run->nr_remembered];
		else
			cursor_fail(code);
		break;
	case DW_CFA_restore_extended:
		restore_rule(run, take_uleb(code));
		break;
	case DW_CFA_GNU_args_size: /* matters only to a landing pad */
		take_uleb(code);
		break;
	case DW_CFA_AARCH64_negate_ra_state:
	case CFA_NEGATE_RA_STATE_WITH_PC:
		if (run->cie->machine->fixed_ra_offset)
			cursor_fail(code);
		run->state.rules.ra_is_signed ^= true;
		break;
	default:
		column = take_uleb(code);
		set_rule(run, column, take_rule(run, op));
	}
}

void cfi_start(struct cfi_run *run, const struct cie *cie, struct cursor code,
	       uint64_t address)
{
	run->cie = cie;
	run->code = code;
	run->address = address;
	run->state = cie->initial;
	run->nr_remembered = 0;
}

bool cfi_next_row(struct cfi_run *run)
{
	struct cursor *code = &run->code;
	uint64_t start = run->address;

	while (run->address == start && code->at < code->end) {
		uint8_t op = *code->at++;

		switch (op & ~OPERAND_MASK) {
		case DW_CFA_advance_loc:
			advance(run, op & OPERAND_MASK);
			break;
		case DW_CFA_offset:
			set_rule(run, op & OPERAND_MASK,
				 cfa_rule(run, take_uleb(code), true));
			break;
		case DW_CFA_restore:
			restore_rule(run, op & OPERAND_MASK);
			break;
		default:
			run_extended(run, op);
		}
	}
	if (run->address == start)
		run->address = UINT64_MAX;
	return !code->bad;
}
