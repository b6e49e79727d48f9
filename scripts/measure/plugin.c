// SPDX-License-Identifier: GPL-2.0
/*
 * A plugin for Debian 12's QEMU. Between each two runs of "workload mark", it
 * counts every kernel instruction, and every access to memory by a module's.
 * It takes no lock, so the guest's CPUs have to take turns.
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "qemu.h"

int qemu_plugin_version = 1;

#define CACHE_LINE 64
#define TABLE_BITS 22
#define TABLE_SIZE (1U << TABLE_BITS)

/* In place of a pc: how often a line has gone to another CPU, and its last + 1. */
#define MOVES 1
#define OWNER 2

struct key {
	uint64_t pc;
	uint64_t line; /* 0 for the instruction itself */
	uint32_t cpu;
	uint32_t is_store;
};

static struct entry {
	struct key key;
	uint64_t count;
} table[TABLE_SIZE];

static size_t nr_entries;
static bool is_counting;
static FILE *output;

static uint64_t *count_of(struct key key)
{
	uint64_t slot =
		(key.pc * 31 + key.line + key.cpu) * 0x61c8864680b583eb >>
		(64 - TABLE_BITS);

	while (table[slot].key.pc &&
	       memcmp(&table[slot].key, &key, sizeof(key)))
		slot = (slot + 1) % TABLE_SIZE;
	if (!table[slot].key.pc && ++nr_entries > TABLE_SIZE / 2)
		errx(1, "the plugin's table is full; raise TABLE_BITS");
	table[slot].key = key;
	return &table[slot].count;
}

static void on_access(unsigned int cpu, uint32_t access, uint64_t address,
		      void *pc)
{
	uint64_t line = address & -CACHE_LINE, *owner;

	if (!is_counting)
		return;
	++*count_of((struct key){ (uintptr_t)pc, line, cpu,
				  qemu_plugin_mem_is_store(access) });
	owner = count_of((struct key){ OWNER, line });
	if (*owner && *owner != cpu + 1)
		++*count_of((struct key){ MOVES, line });
	*owner = cpu + 1;
}

static void on_mark(unsigned int cpu, void *unused)
{
	for (struct entry *at = table; at < table + TABLE_SIZE; at++) {
		if (at->count && is_counting && at->key.pc != OWNER)
			fprintf(output, "%lu %lu %u %u %lu\n", at->key.pc,
				at->key.line, at->key.cpu, at->key.is_store,
				at->count);
		at->count = 0;
	}
	if (is_counting)
		fputs("end\n", output);
	fflush(output);
	is_counting = !is_counting;
}

static void on_translation(uint64_t id, void *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		void *insn = qemu_plugin_tb_get_insn(block, i);
		const uint8_t *bytes = qemu_plugin_insn_data(insn);
		uint64_t pc = qemu_plugin_insn_vaddr(insn);

		if (pc >= KERNEL_START)
			qemu_plugin_register_vcpu_insn_exec_inline(
				insn, ADD_U64, count_of((struct key){ pc }), 1);
		/* QEMU credits a return with what later helpers access. */
		if (pc >= MODULES_START && *bytes != RETURN)
			qemu_plugin_register_vcpu_mem_cb(insn, on_access,
							 NO_REGISTERS,
							 LOADS_AND_STORES,
							 (void *)pc);
		watch_for_mark(insn, on_mark);
	}
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "out=", strlen("out=")))
		errx(1, "give the plugin out=FILE");
	output = fopen(argv[0] + strlen("out="), "w");
	if (!output)
		err(1, "%s", argv[0]);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
