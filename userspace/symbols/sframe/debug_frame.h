/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fetches .debug_frame from a file, or from its separate debug file. A child
 * process does that, since libelf maps the files and unpacks without a limit, and
 * since their owner chooses where the search leads.
 */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_DEBUG_FRAME_H
#define SCHEDFLOW_SYMBOLS_SFRAME_DEBUG_FRAME_H

#include "symbols/sframe/image.h"
#include "util/memory.h"

/*
 * Leaves @section empty if there is none, or adds it to @image's checksum. @root
 * is the root directory of a process that runs the file, or -1.
 */
void debug_frame_fetch(struct image *image, int root, struct buffer *section);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_DEBUG_FRAME_H */
