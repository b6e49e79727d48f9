/* SPDX-License-Identifier: GPL-2.0 */
/* How far apart CPUs are. Any context may ask. The host tests have their own. */
#ifndef _SCHEDFLOW_TOPOLOGY_H
#define _SCHEDFLOW_TOPOLOGY_H

#include <schedflow/decisions.h>

#include "compat/base.h"

enum sf_distance sf_distance(u32 from, u32 to);
const unsigned long *sf_siblings(u32 cpu);

#endif /* _SCHEDFLOW_TOPOLOGY_H */
