/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps converted tables on disk. Whatever goes wrong is only a miss. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_CACHE_H
#define SCHEDFLOW_SYMBOLS_SFRAME_CACHE_H

#include "symbols/sframe/convert.h"

bool cache_load(const struct image *image, struct conversion *result);
void cache_store(const struct image *image, const struct conversion *result);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_CACHE_H */
