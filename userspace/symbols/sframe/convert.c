// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <schedflow/stacks.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/sframe/cache.h"
#include "symbols/sframe/debug_frame.h"
#include "symbols/sframe/eh_frame.h"
#include "symbols/sframe/encode.h"
#include "symbols/sframe/go.h"
#include "symbols/sframe/stubs.h"
#include "util/clock.h"
#include "util/message.h"

#define MAX_TABLE_MB 64

/* ld.so's entry code has 64 bytes on x86-64. Much more would be other code. */
#define MAX_ENTRY_SIZE 128

/* Where the x86-64 kernel saves registers, from SP in the signal trampoline. */
#define SIGNAL_RBP 120
#define SIGNAL_RSP 160
#define SIGNAL_RIP 168

#define X86_RBX 3

/* What the head of arm64's PLT pushes, with the return address on top. */
#define PLT_HEAD_PUSH 16

static const struct machine x86_64 = {
	.name = "x86-64",
	.sframe_abi = 3,
	.fixed_ra_offset = -8,
	.sp = 7,
	.fp = 6,
	.ra = 16,
	.nr_registers = 16,
};

/* SFrame has no ABI for it, so its table is one for x86-64 with short words. */
static const struct machine x86_32 = {
	.name = "i386",
	.sframe_abi = 3,
	.fixed_ra_offset = -4,
	.sp = 4,
	.fp = 5,
	.ra = 8,
	.nr_registers = 8,
	.table_numbers = (const uint8_t[]){ 0, 2, 1, 3, 7, 6, 4, 5 },
};

static const struct machine arm64 = {
	.name = "arm64",
	.sframe_abi = 2,
	.sp = 31,
	.fp = 29,
	.ra = 30,
	.nr_registers = 32,
};

static const struct rules outermost = { .ra.kind = RULE_UNDEFINED };

struct converter {
	const struct machine *machine;
	struct eh_frame frame;
	struct encoder encoder;
	struct coverage *coverage;
	struct stubs stubs;
	bool is_go;
};

const struct machine *machine_of(const struct image *image)
{
	if (image->is_32_bit)
		return &x86_32;
	return image->header.e_machine == EM_X86_64 ? &x86_64 : &arm64;
}

static void add_range(struct converter *converter, uint64_t start, uint64_t end,
		      const struct rules *rules)
{
	encode_range(&converter->encoder, start, end, rules, false);
	converter->coverage->added_bytes += end - start;
}

/* Adds what is known of the code between two functions. */
static void fill_gap(struct converter *converter, uint64_t start, uint64_t end)
{
	const struct stubs *stubs = &converter->stubs;
	uint64_t entry = stubs->loader_entry;

	for (int i = 0; i < stubs->count; i++) {
		const struct stub *stub = &stubs->list[i];

		if (stub->edges[0] < start || stub->edges[STUB_PARTS] > end)
			continue;
		for (int part = 0; part < STUB_PARTS; part++)
			if (stub->edges[part] < stub->edges[part + 1])
				add_range(converter, stub->edges[part],
					  stub->edges[part + 1],
					  &stub->rules[part]);
		start = stub->edges[STUB_PARTS];
	}
	if (entry && start <= entry && entry < end &&
	    end - entry <= MAX_ENTRY_SIZE)
		add_range(converter, entry, end, &outermost);
	/* A walk looks a return address up one byte before it. */
	else if (start < end && end == stubs->context_start)
		add_range(converter, end - 1, end, &outermost);
	encode_end_of_function(&converter->encoder);
}

/* Restates a rule that counts from the CFA in terms of the CFA's register. */
static struct rule without_cfa(const struct machine *machine, struct rule rule,
			       struct rule cfa)
{
	if (rule.kind != RULE_CFA)
		return rule;
	if (cfa.kind != RULE_REGISTER || cfa.load)
		return (struct rule){ .kind = RULE_OTHER };
	return register_rule(machine, cfa.reg,
			     (int64_t)cfa.offset + rule.offset, rule.load);
}

static bool sp_is_cfa(struct rule sp)
{
	return sp.kind == RULE_SAME ||
	       same_rule(sp, (struct rule){ .kind = RULE_CFA });
}

static bool can_encode(struct rule rule)
{
	return rule.kind == RULE_SAME || rule.kind == RULE_REGISTER ||
	       (rule.kind == RULE_CFA && rule.load);
}

/* SFrame's signal bit stands for the kernel's layout, and for no other. */
static bool is_kernel_signal_frame(const struct machine *machine,
				   const struct rules *rules)
{
	struct rule rsp = register_rule(machine, machine->sp, SIGNAL_RSP, true);
	struct rule rip = register_rule(machine, machine->sp, SIGNAL_RIP, true);
	struct rule rbp = register_rule(machine, machine->sp, SIGNAL_RBP, true);

	return machine == &x86_64 && same_rule(rules->cfa, rsp) &&
	       same_rule(rules->ra, rip) && same_rule(rules->fp, rbp);
}

/*
 * glibc's lazy binder on arm64 leaves out of its CFA what the PLT has pushed. So
 * the return address seems to lie in the caller's frame.
 */
static void count_plt_push(struct rules *rules)
{
	struct rule above = { RULE_CFA, 0, true, PLT_HEAD_PUSH - 8 };

	if (!same_rule(rules->ra, above) || rules->fp.kind != RULE_SAME ||
	    rules->cfa.kind != RULE_REGISTER || rules->cfa.load)
		return;
	rules->cfa = register_rule(&arm64, rules->cfa.reg,
				   (int64_t)rules->cfa.offset + PLT_HEAD_PUSH,
				   false);
	rules->ra.offset -= PLT_HEAD_PUSH;
	if (!rules->cfa.offset)
		rules->ra = (struct rule){ .kind = RULE_SAME };
}

/* Rewrites the @rules at @offset as SFrame needs them, or says why it cannot. */
static enum omission adapt(const struct cie *cie, struct rules *rules,
			   uint64_t offset)
{
	const struct machine *machine = cie->machine;

	if (rules->ra.kind == RULE_UNDEFINED && !cie->is_signal_frame) {
		*rules = outermost;
		return OMIT_NOTHING;
	}
	if (machine == &arm64)
		count_plt_push(rules);
	if (rules->ra.kind == RULE_SAME &&
	    (machine->fixed_ra_offset || cie->ra_column != machine->ra))
		rules->ra = register_rule(machine, cie->ra_column, 0, false);

	/* In SFrame the CFA is the caller's SP. In longjmp() it is not. */
	if (!sp_is_cfa(rules->sp)) {
		rules->ra = without_cfa(machine, rules->ra, rules->cfa);
		rules->fp = without_cfa(machine, rules->fp, rules->cfa);
		rules->cfa = without_cfa(machine, rules->sp, rules->cfa);
		if (rules->cfa.kind != RULE_REGISTER)
			return OMIT_SP;
	}
	if (cie->is_signal_frame && !is_kernel_signal_frame(machine, rules))
		return OMIT_SIGNAL;
	if (rules->cfa.kind == RULE_PLT) {
		struct rule pushed = { RULE_CFA, 0, true,
				       machine->fixed_ra_offset };

		if (offset % PLT_STUB_SIZE || !same_rule(rules->ra, pushed) ||
		    rules->fp.kind != RULE_SAME)
			return OMIT_CFA;
	} else if (rules->cfa.kind != RULE_REGISTER) {
		return OMIT_CFA;
	}
	if (!can_encode(rules->ra))
		return OMIT_RA;
	return can_encode(rules->fp) ? OMIT_NOTHING : OMIT_FP;
}

static bool table_is_full(const struct encoder *encoder)
{
	return encoder->index.size + encoder->row_area.size >
	       (size_t)MAX_TABLE_MB << 20;
}

/*
 * The range is kept as it is. So glibc's signal trampoline still starts a byte
 * early, where a walk looks up the return address of a handler.
 */
static void convert_function(struct converter *converter,
			     const struct function *function)
{
	const struct cie *cie = &converter->frame.cies[function->cie];
	struct coverage *coverage = converter->coverage;
	bool is_entry = function->offset &&
			(function->offset == converter->stubs.loader_entry ||
			 function->offset == converter->stubs.context_start);
	unsigned int omissions = 0;
	struct cfi_run run;

	cfi_start(&run, cie, eh_frame_code(&converter->frame, function),
		  function->address);
	for (uint64_t from = 0, to;
	     from < function->size && !table_is_full(&converter->encoder);
	     from = to) {
		enum omission why = OMIT_DAMAGED;
		struct rules rules;

		to = function->size;
		if (cfi_next_row(&run)) {
			to = MIN(to, run.address - function->address);
			rules = is_entry ? outermost : run.state.rules;
			why = adapt(cie, &rules, function->offset + from);
		}
		if (why == OMIT_NOTHING) {
			encode_range(&converter->encoder,
				     function->offset + from,
				     function->offset + to, &rules,
				     cie->is_signal_frame);
			coverage->covered.bytes += to - from;
		} else {
			coverage->omitted[why].bytes += to - from;
			coverage->omitted[why].functions +=
				!(omissions & 1U << why);
			omissions |= 1U << why;
		}
	}
	coverage->covered.functions += !omissions;
	encode_end_of_function(&converter->encoder);
}

/* A linker that folds identical functions can leave an entry for each. */
static bool is_duplicate(const struct eh_frame *frame, const struct function *a,
			 const struct function *b)
{
	size_t size = a->code_end - a->code_start;

	return a->address == b->address && a->size == b->size &&
	       a->cie == b->cie && size == b->code_end - b->code_start &&
	       !memcmp(frame->data + a->code_start, frame->data + b->code_start,
		       size);
}

static void convert_functions(struct converter *converter)
{
	const struct eh_frame *frame = &converter->frame;
	struct coverage *coverage = converter->coverage;
	size_t count = frame->nr_functions;
	uint64_t reached = 0;

	for (size_t i = 0, next; i < count; i = next) {
		const struct function *function = &frame->functions[i];
		uint64_t end = function->offset + function->size;

		next = i + 1;
		while (next < count &&
		       is_duplicate(frame, function, &frame->functions[next]))
			next++;
		fill_gap(converter, reached, function->offset);
		coverage->described.functions++;
		coverage->described.bytes += function->size;
		if (function->offset < reached ||
		    (next < count && frame->functions[next].offset < end)) {
			coverage->omitted[OMIT_OVERLAP].functions++;
			coverage->omitted[OMIT_OVERLAP].bytes += function->size;
		} else {
			convert_function(converter, function);
		}
		reached = MAX(reached, end);
	}
	fill_gap(converter, reached, UINT64_MAX);
	coverage->unusable_entries = frame->nr_unusable;
}

/* Runs @function once more, with rbx in the place of the frame pointer. */
static void add_rbx_rows(struct converter *converter,
			 const struct function *function)
{
	uint64_t start = SF_RBX_ROWS + function->offset;
	struct cie cie = converter->frame.cies[function->cie];
	struct machine machine = x86_64;
	struct rules rules = {
		.cfa = register_rule(&machine, machine.sp, 8, false),
		.ra = { RULE_CFA, 0, true, machine.fixed_ra_offset },
	};
	struct cfi_run run;

	machine.fp = X86_RBX;
	cie.machine = &machine;
	cfi_start(&run, &cie, eh_frame_code(&converter->frame, function),
		  function->address);
	for (uint64_t from = 0, to;
	     from < function->size && !table_is_full(&converter->encoder) &&
	     cfi_next_row(&run);
	     from = to) {
		to = MIN(function->size, run.address - function->address);
		rules.fp = run.state.rules.fp;
		if (rules.fp.kind != RULE_REGISTER && can_encode(rules.fp))
			encode_range(&converter->encoder, start + from,
				     start + to, &rules, false);
	}
	encode_end_of_function(&converter->encoder);
}

/* Such a function has no rule for the caller's SP, so it is left to the frame pointer. */
static void mark_stack_switch(struct converter *converter,
			      const struct function *function)
{
	const struct eh_frame *frame = &converter->frame;
	uint64_t start = SF_SWITCH_ROWS + function->offset;
	struct cfi_run run;

	cfi_start(&run, &frame->cies[function->cie],
		  eh_frame_code(frame, function), function->address);
	if (!cfi_next_row(&run) || run.state.rules.sp.kind != RULE_UNDEFINED)
		return;
	encode_range(&converter->encoder, start, start + function->size,
		     &outermost, false);
	encode_end_of_function(&converter->encoder);
}

typedef void (*add_function_fn)(struct converter *converter,
				const struct function *function);

/* Leaves out those that overlap an earlier one. */
static void add_each_function(struct converter *converter, add_function_fn add)
{
	const struct eh_frame *frame = &converter->frame;
	uint64_t reached = 0;

	for (size_t i = 0; i < frame->nr_functions; i++) {
		const struct function *function = &frame->functions[i];

		if (function->offset >= reached)
			add(converter, function);
		reached = MAX(reached, function->offset + function->size);
	}
}

static int make_table(struct converter *converter, const struct image *image,
		      struct buffer *table)
{
	bool is_full;

	converter->encoder.machine = converter->machine;
	convert_functions(converter);
	if ((uint64_t)image->status.st_size < SF_RBX_ROWS) {
		/* ld.so's trampolines keep their CFA in rbx, and call only it. */
		if (converter->machine == &x86_64 &&
		    converter->stubs.loader_entry)
			add_each_function(converter, add_rbx_rows);
		if (converter->is_go)
			add_each_function(converter, mark_stack_switch);
	}
	is_full = table_is_full(&converter->encoder);
	encode_finish(&converter->encoder, table);
	if (!is_full)
		return 0;
	errno = EFBIG;
	return fail(
		"its table would exceed %d MiB; build it with frame pointers instead",
		MAX_TABLE_MB);
}

static int list_functions(struct converter *converter, struct image *image,
			  int root)
{
	struct eh_frame *frame = &converter->frame;
	struct buffer more = {};

	if (eh_frame_read(frame, image))
		return -1;
	eh_frame_list(frame, image, converter->machine);
	converter->is_go = is_go_program(image);
	if (converter->is_go)
		go_describe_frames(image, converter->machine, &more);
	else if (eh_frame_lacks_code(frame, image))
		debug_frame_fetch(image, root, &more);
	eh_frame_add(frame, image, converter->machine, &more);
	buffer_free(&more);
	if (frame->data)
		return 0;
	errno = ENODATA;
	return fail(
		"it has no .eh_frame or .debug_frame; install its debug file, or build it with -fasynchronous-unwind-tables or frame pointers");
}

int convert(struct image *image, int root, struct conversion *result)
{
	struct converter converter = { .machine = machine_of(image),
				       .coverage = &result->coverage };
	uint64_t start_ns = monotonic_ns();
	int error = 0;

	*result = (struct conversion){};
	if (list_functions(&converter, image, root))
		return -1;
	find_stubs(&converter.stubs, image, converter.machine,
		   &converter.frame);

	/* All is read now, so the checksum covers what the table depends on. */
	result->from_cache = cache_load(image, result);
	if (!result->from_cache) {
		error = make_table(&converter, image, &result->table);
		result->coverage.convert_ns = monotonic_ns() - start_ns;
	}
	eh_frame_free(&converter.frame);
	if (!error && image_has_changed(image)) {
		errno = EAGAIN;
		error = fail("it changed while it was read; try again");
	}
	if (error)
		buffer_free(&result->table);
	else if (!result->from_cache)
		cache_store(image, result);
	return error;
}
