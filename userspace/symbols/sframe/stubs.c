// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/sframe/stubs.h"
#include "util/sort.h"

#define MAX_INIT_SIZE 64
#define MAX_CONTEXT_START_SIZE 48
#define INSTRUCTION_SIZE 4 /* of all that are looked for here, but x86's ret */

#define X86_ENDBR64 0xfa1e0ff3
#define X86_SUB_8_RSP 0x08ec8348
#define X86_ADD_8_RSP 0x08c48348
#define X86_RET 0xc3
#define X86_RBX_TO_RSP_AND_LOAD 0x48dc8948 /* and the first byte of the next */
#define X86_TOP_TO_RDI_AND_TEST 0x48243c8b /* likewise */

#define ARM64_NOP 0xd503201f
#define ARM64_BTI_C 0xd503245f
#define ARM64_PACIASP 0xd503233f
#define ARM64_AUTIASP 0xd50323bf
#define ARM64_PUSH_X16_X30 0xa9bf7bf0
#define ARM64_PUSH_X29_X30 0xa9bf7bfd
#define ARM64_POP_X29_X30 0xa8c17bfd
#define ARM64_X19_TO_X0 0xaa1303e0
#define ARM64_CBNZ_X0 0xb5000000
#define ARM64_CBNZ_MASK 0xff00001f
#define ARM64_RET 0xd65f03c0
#define ARM64_PLT_HEAD_SIZE 32

/* What crti.o and crtn.o put around .init and .fini. */
struct init_shape {
	uint32_t push;
	uint32_t pop;
	uint32_t ret;
	size_t ret_size;
};

static const struct init_shape x86_init = { X86_SUB_8_RSP, X86_ADD_8_RSP,
					    X86_RET, 1 };
static const struct init_shape arm64_init = { ARM64_PUSH_X29_X30,
					      ARM64_POP_X29_X30, ARM64_RET, 4 };

static bool is_at(const uint8_t *code, uint32_t instruction)
{
	return !memcmp(code, &instruction, INSTRUCTION_SIZE);
}

/* Where @first ends, if at most a landing pad comes before it. Otherwise 0. */
static size_t after_first(const uint8_t *code, uint32_t first)
{
	size_t at = 0;

	if (is_at(code, X86_ENDBR64) || is_at(code, ARM64_BTI_C) ||
	    is_at(code, ARM64_NOP) || is_at(code, ARM64_PACIASP))
		at += INSTRUCTION_SIZE;
	return is_at(code + at, first) ? at + INSTRUCTION_SIZE : 0;
}

static struct rule saved_at(int32_t offset)
{
	return (struct rule){ .kind = RULE_CFA,
			      .load = true,
			      .offset = offset };
}

/* Code that takes a frame of 16 bytes at @pushed, and has none from @popped on. */
static struct stub *add_stub(struct stubs *stubs, const struct machine *machine,
			     uint64_t start, size_t pushed, size_t popped,
			     size_t size)
{
	struct stub *stub = &stubs->list[stubs->count++];
	struct rules entry = { .cfa = register_rule(machine, machine->sp,
						    -machine->fixed_ra_offset,
						    false) };

	if (machine->fixed_ra_offset)
		entry.ra = saved_at(machine->fixed_ra_offset);
	*stub = (struct stub){
		.edges = { start, start + pushed, start + popped,
			   start + size },
		.rules = { entry, entry, entry },
	};
	stub->rules[1].cfa.offset = 16;
	return stub;
}

/* These are often alone on their page, and so the place of a page fault. */
static void find_init(struct stubs *stubs, struct image *image,
		      const struct machine *machine, const char *name)
{
	bool is_x86 = image->header.e_machine == EM_X86_64;
	const struct init_shape *shape = is_x86 ? &x86_init : &arm64_init;
	const Elf64_Shdr *section = image_section(image, name);
	size_t size = section ? section->sh_size : 0;
	size_t pushed, popped, ret;
	uint8_t *code;

	if (size < 2UL * INSTRUCTION_SIZE + shape->ret_size ||
	    size > MAX_INIT_SIZE)
		return;
	code = image_read(image, section->sh_offset, size);
	if (!code)
		return;
	pushed = after_first(code, shape->push);
	ret = size - shape->ret_size;
	popped = ret;
	if (is_at(code + ret - INSTRUCTION_SIZE, ARM64_AUTIASP))
		popped -= INSTRUCTION_SIZE;
	if (pushed && pushed < popped &&
	    is_at(code + popped - INSTRUCTION_SIZE, shape->pop) &&
	    !memcmp(code + ret, &shape->ret, shape->ret_size)) {
		struct stub *stub = add_stub(stubs, machine, section->sh_offset,
					     pushed, popped, size);

		if (!is_x86) {
			stub->rules[1].ra = saved_at(-8);
			stub->rules[1].fp = saved_at(-16);
			/* It does no harm to strip what is not signed. */
			for (int part = 0; part < STUB_PARTS; part++)
				stub->rules[part].ra_is_signed = popped < ret;
		}
	}
	free(code);
}

/*
 * crtbegin.o's constructor and destructor have no CFI, and nearly all their time is
 * a page fault at the first instruction. There any function has its caller's stack.
 */
static void find_listed(struct stubs *stubs, struct image *image,
			const struct machine *machine, const char *name)
{
	const Elf64_Shdr *list = image_section(image, name);
	size_t word = image->is_32_bit ? sizeof(Elf32_Addr) :
					 sizeof(Elf64_Addr);
	size_t count = list ? MIN(list->sh_size / word, MAX_LISTED_STUBS) : 0;
	uint8_t *words;

	words = count ? image_read(image, list->sh_offset, count * word) : NULL;
	for (size_t i = 0; words && i < count; i++) {
		const Elf64_Phdr *segment;
		Elf64_Addr address = 0;

		memcpy(&address, words + i * word, word);
		segment = image_segment_at(image, address);
		/* lld leaves 0 here, and the address to the relocation. */
		if (address && segment && segment->p_flags & PF_X)
			add_stub(stubs, machine,
				 segment_offset(segment, address), 1, 1, 1);
	}
	free(words);
}

/* Only its head touches the stack, and the return address stays in x30. */
static void find_arm64_plt(struct stubs *stubs, struct image *image,
			   const struct machine *machine)
{
	const Elf64_Shdr *plt = image_section(image, ".plt");
	size_t size = plt ? plt->sh_size : 0;
	uint8_t *head;
	size_t pushed;

	/* The trampoline for lazy TLS descriptors comes last, and pushes too. */
	if (image_has_dynamic(image, DT_TLSDESC_PLT))
		size -= ARM64_PLT_HEAD_SIZE;
	if (!plt || size <= ARM64_PLT_HEAD_SIZE || size > UINT32_MAX)
		return;
	head = image_read(image, plt->sh_offset, ARM64_PLT_HEAD_SIZE);
	pushed = head ? after_first(head, ARM64_PUSH_X16_X30) : 0;
	if (pushed)
		add_stub(stubs, machine, plt->sh_offset, pushed,
			 ARM64_PLT_HEAD_SIZE, size);
	free(head);
}

/*
 * Only the dynamic linker's entry is sure to have no caller: that of another
 * library can be just the first function in it.
 */
static void find_loader_entry(struct stubs *stubs, struct image *image)
{
	Elf64_Addr entry = image->header.e_entry;
	const Elf64_Phdr *segment = image_segment_at(image, entry);
	char *name = image_find_dynamic_text(image, DT_SONAME);

	if (segment && name && !strncmp(name, "ld-linux", strlen("ld-linux")))
		stubs->loader_entry = segment_offset(segment, entry);
	free(name);
}

/* It takes the next context from a register that no caller could have set. */
static bool is_context_start(const struct image *image, const uint8_t *code)
{
	bool is_x86 = image->header.e_machine == EM_X86_64;
	size_t at = after_first(code, is_x86 ? X86_RBX_TO_RSP_AND_LOAD :
					       ARM64_X19_TO_X0);
	uint32_t next;

	memcpy(&next, code + at, sizeof(next));
	return at && (is_x86 ? next == X86_TOP_TO_RDI_AND_TEST :
			       (next & ARM64_CBNZ_MASK) == ARM64_CBNZ_X0);
}

static bool holds_libc(struct image *image)
{
	char *name = image_find_dynamic_text(image, DT_SONAME);
	bool holds = name ? !strncmp(name, "libc.so", strlen("libc.so")) :
			    !image_has_dynamic(image, DT_NEEDED);

	free(name);
	return holds;
}

/* glibc describes the first frame of a coroutine as if it had a caller. */
static void find_context_start(struct stubs *stubs, struct image *image,
			       const struct eh_frame *frame)
{
	const size_t size = 3UL * INSTRUCTION_SIZE;

	for (size_t i = 0; i < frame->nr_functions; i++) {
		const struct function *function = &frame->functions[i];
		uint8_t *code;

		if (function->size < size ||
		    function->size > MAX_CONTEXT_START_SIZE ||
		    function->code_end - function->code_start >= 8)
			continue;
		code = image_read(image, function->offset, size);
		if (code && is_context_start(image, code))
			stubs->context_start = function->offset;
		free(code);
	}
}

void find_stubs(struct stubs *stubs, struct image *image,
		const struct machine *machine, const struct eh_frame *frame)
{
	*stubs = (struct stubs){};
	if (holds_libc(image))
		find_context_start(stubs, image, frame);
	find_loader_entry(stubs, image);
	find_init(stubs, image, machine, ".init");
	if (image->header.e_machine == EM_AARCH64)
		find_arm64_plt(stubs, image, machine);
	find_init(stubs, image, machine, ".fini");
	find_listed(stubs, image, machine, ".init_array");
	find_listed(stubs, image, machine, ".fini_array");
	ARRAY_SORT(stubs->list, stubs->count, compare_keys);
}
