/* SPDX-License-Identifier: GPL-2.0 */
/* Prints what the table of a file covers. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_COVERAGE_H
#define SCHEDFLOW_SYMBOLS_SFRAME_COVERAGE_H

#include "symbols/sframe/convert.h"

/* @result is NULL for a file that could not be converted. */
void print_coverage(const char *path, struct image *image,
		    const struct conversion *result);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_COVERAGE_H */
