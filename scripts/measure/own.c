// SPDX-License-Identifier: GPL-2.0
/*
 * A plugin for Debian 12's QEMU, for an x86 guest with one CPU. Between each two
 * runs of "workload mark", it counts the tracing tools' own instructions: all from
 * the call of a probe to its return, with whatever of the kernel's it calls.
 *
 * A probe is any code among the modules, where BPF programs and ftrace's
 * trampolines also lie, or a function that the guest has listed in the file
 * "probes". The count goes to the file "own".
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "qemu.h"

int qemu_plugin_version = 1;

#define MOST_PROBES 16384

struct block {
	uint64_t pc;
	unsigned int instructions;
	int calls; /* 1 if it ends with a call, and -1 if with a return */
	bool is_known, is_probe;
};

static uint64_t probes[MOST_PROBES]; /* in rising order */
static size_t nr_probes;
static bool is_counting;
static uint64_t count;
static int depth; /* of calls, from the probe's own on */

static int compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static bool is_probe(struct block *block)
{
	if (!block->is_known)
		block->is_probe = block->pc >= MODULES_START ||
				  bsearch(&block->pc, probes, nr_probes,
					  sizeof(*probes), compare);
	block->is_known = true;
	return block->is_probe;
}

static void on_block(unsigned int cpu, void *data)
{
	struct block *block = data;

	if (!is_counting)
		return;
	/* A probe that was preempted must not go on counting in other tasks. */
	if (block->pc < KERNEL_START)
		depth = 0;
	else if (!depth)
		depth = is_probe(block);
	if (depth) {
		count += block->instructions;
		depth += block->calls;
	}
}

static FILE *must_open(const char *name, const char *mode)
{
	FILE *file = fopen(name, mode);

	if (!file)
		err(1, "%s", name);
	return file;
}

static void on_mark(unsigned int cpu, void *unused)
{
	FILE *file = is_counting ? must_open("own", "w") :
				   must_open("probes", "r");

	if (is_counting)
		fprintf(file, "%lu\n", count);
	else
		nr_probes = fread(probes, sizeof(*probes), MOST_PROBES, file);
	if (nr_probes == MOST_PROBES)
		errx(1, "too many probes; raise MOST_PROBES");
	fclose(file);
	is_counting = !is_counting;
	count = 0;
}

static int calls_of(const void *insn)
{
	const uint8_t *byte = qemu_plugin_insn_data(insn);

	/* Prefixes: a segment, notrack, or REX. */
	while (*byte == 0x2e || *byte == 0x3e || *byte >> 4 == 4)
		byte++;
	if (*byte == 0xe8 || (*byte == 0xff && (byte[1] >> 3 & 7) == 2))
		return 1;
	return -(*byte == RETURN);
}

static void on_translation(uint64_t id, void *translated)
{
	size_t length = qemu_plugin_tb_n_insns(translated);
	struct block *block = malloc(sizeof(*block));
	void *first = qemu_plugin_tb_get_insn(translated, 0);

	if (!block)
		err(1, "malloc");
	*block = (struct block){
		.pc = qemu_plugin_insn_vaddr(first),
		.instructions = length,
		.calls = calls_of(
			qemu_plugin_tb_get_insn(translated, length - 1)),
	};
	qemu_plugin_register_vcpu_insn_exec_cb(first, on_block, NO_REGISTERS,
					       block);
	for (size_t i = 0; i < length; i++)
		watch_for_mark(qemu_plugin_tb_get_insn(translated, i), on_mark);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
