/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Version 1 of QEMU's plugin interface, for which Debian ships no header, and what
 * our plugins know of an x86 guest that was booted with nokaslr.
 */
#ifndef MEASURE_QEMU_H
#define MEASURE_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define NO_REGISTERS 0
#define ADD_U64 0
#define LOADS_AND_STORES 3

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*call)(uint64_t, void *));
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const void *insn);
size_t qemu_plugin_insn_size(const void *insn);
const void *qemu_plugin_insn_data(const void *insn);
void qemu_plugin_register_vcpu_insn_exec_inline(void *insn, int op, void *sum,
						uint64_t amount);
void qemu_plugin_register_vcpu_insn_exec_cb(void *insn,
					    void (*call)(unsigned int, void *),
					    int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(void *insn,
				      void (*call)(unsigned int, uint32_t,
						   uint64_t, void *),
				      int flags, int kinds, void *data);
bool qemu_plugin_mem_is_store(uint32_t access);

#define KERNEL_START 0xffffffff80000000
#define MODULES_START 0xffffffffa0000000
#define RETURN 0xc3

/* Has @call called each time that "workload mark" runs @insn. */
static inline void watch_for_mark(void *insn,
				  void (*call)(unsigned int, void *))
{
	static const uint8_t mark[] = { 0x0f, 0x1f, 0x80, 'f', 'l', 'o', 'w' };

	if (qemu_plugin_insn_size(insn) == sizeof(mark) &&
	    !memcmp(qemu_plugin_insn_data(insn), mark, sizeof(mark)))
		qemu_plugin_register_vcpu_insn_exec_cb(insn, call, NO_REGISTERS,
						       NULL);
}

#endif
