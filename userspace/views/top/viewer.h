/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_VIEWS_TOP_VIEWER_H
#define SCHEDFLOW_VIEWS_TOP_VIEWER_H

#include "views/top/source.h"

/* Shows @source, which has its first snapshot, until the user leaves. */
int viewer_run(struct source *source, __u64 interval_ns);

#endif /* SCHEDFLOW_VIEWS_TOP_VIEWER_H */
