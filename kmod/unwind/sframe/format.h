/* SPDX-License-Identifier: GPL-2.0 */
/* The bits and records of the SFrame format. Only for sframe.c. */
#ifndef _SCHEDFLOW_UNWIND_SFRAME_FORMAT_H
#define _SCHEDFLOW_UNWIND_SFRAME_FORMAT_H

#include "compat/base.h"

#define SFRAME_MAGIC 0xdee2

#define HEADER_SORTED 0x1
#define HEADER_KEEPS_FP 0x2
#define HEADER_PC_RELATIVE 0x4

#define FUNCTION_START_WIDTH 0x0f
#define FUNCTION_REPEATS 0x10
#define FUNCTION_SIGNAL 0x80
#define FUNCTION_TYPE 0x1f
#define TYPE_FLEXIBLE 1

#define ROW_CFA_FROM_SP 0x1

#define CONTROL_REGISTER 0x1
#define CONTROL_LOAD 0x2
#define CONTROL_RESERVED 0x4
#define CONTROL_REGISTER_SHIFT 3

/* Version 1 does not say; only x86's PLT repeats there. */
#define V1_REPEAT_SIZE 16

/* Version 1 ends before @repeat_size. */
struct descriptor_v2 {
	s32 start;
	u32 size;
	u32 rows;
	u32 nr_rows;
	u8 info;
	u8 repeat_size;
	u16 pad;
} __packed;

struct descriptor_v3 {
	s64 start;
	u32 size;
	u32 attributes;
} __packed;

struct attributes_v3 {
	u16 nr_rows;
	u8 info;
	u8 type;
	u8 repeat_size;
} __packed;

#endif /* _SCHEDFLOW_UNWIND_SFRAME_FORMAT_H */
