/* SPDX-License-Identifier: GPL-2.0 */
/* An errno cannot name a cause and its cure, so failures carry a line too. */
#ifndef _SCHEDFLOW_ERROR_H
#define _SCHEDFLOW_ERROR_H

#include "compat/base.h"

struct sf_error {
	char text[256]; /* printable ASCII */
};

__printf(3, 4) int sf_fail(struct sf_error *error, int err, const char *fmt,
			   ...);
int sf_no_memory(struct sf_error *error);

#endif /* _SCHEDFLOW_ERROR_H */
