/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_UTIL_VERSION_H
#define SCHEDFLOW_UTIL_VERSION_H

/* packaging/install.mk reads this line. */
#define SCHEDFLOW_VERSION "0.1.0"

#endif /* SCHEDFLOW_UTIL_VERSION_H */
