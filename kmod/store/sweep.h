/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SCHEDFLOW_STORE_SWEEP_H
#define _SCHEDFLOW_STORE_SWEEP_H

#include "store/store.h"

/* What a sweep needs from the store's user. Both may sleep. */
struct sf_sweep_ops {
	/* Calls sf_name_use() for each id that is kept outside the rows. */
	void (*use_names)(struct sf_store *store);
	/* Has every CPU call sf_store_cpu_restart(), and waits for that. */
	void (*restart_cpus)(struct sf_store *store, bool uses_pool);
};

void sf_store_sweep(struct sf_store *store, const struct sf_sweep_ops *ops);

#endif /* _SCHEDFLOW_STORE_SWEEP_H */
