/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Go's own unwind data, .gopclntab, from Go 1.18 on. Go makes its .debug_frame
 * from that, but leaves out where a stack ends and which functions switch stacks.
 * And stripping removes only .debug_frame.
 */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_GO_H
#define SCHEDFLOW_SYMBOLS_SFRAME_GO_H

#include "symbols/sframe/image.h"
#include "symbols/sframe/rules.h"
#include "util/memory.h"

static inline bool is_go_program(const struct image *image)
{
	return image_section(image, ".go.buildinfo");
}

/* Writes a .debug_frame, or nothing if the data is of an unknown kind. */
void go_describe_frames(struct image *image, const struct machine *machine,
			struct buffer *debug_frame);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_GO_H */
