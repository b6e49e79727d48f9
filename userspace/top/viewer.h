/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_TOP_VIEWER_H
#define SCHEDFLOW_TOP_VIEWER_H

#include "top/source.h"

/* Shows @source, which has its first snapshot, until the user leaves. */
int viewer_run(struct source *source, __u64 interval_ns);

#endif /* SCHEDFLOW_TOP_VIEWER_H */
