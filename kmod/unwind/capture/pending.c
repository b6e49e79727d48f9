// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>
#include <linux/vmalloc.h>

#include "unwind/capture/pending.h"

static u32 nr_spares(void)
{
	return num_possible_cpus() * SF_MAX_BATCHES;
}

size_t sf_spare_batches_memory(void)
{
	return nr_spares() * sizeof(struct sf_batch);
}

int sf_spare_batches_init(struct sf_spare_batches *spares)
{
	u32 i;

	raw_spin_lock_init(&spares->lock);
	spares->memory = vzalloc(sf_spare_batches_memory());
	if (!spares->memory)
		return -ENOMEM;
	for (i = 1; i < nr_spares(); i++)
		spares->memory[i - 1].older = &spares->memory[i];
	spares->first = spares->memory;
	return 0;
}

void sf_spare_batches_free(struct sf_spare_batches *spares)
{
	vfree(spares->memory);
}

bool sf_batch_put_aside(struct sf_batch *batch, struct sf_spare_batches *spares)
{
	struct sf_batch *spare;

	if (batch->nr_older == SF_MAX_BATCHES - 1)
		return false;

	raw_spin_lock(&spares->lock);
	spare = spares->first;
	if (spare)
		spares->first = spare->older;
	raw_spin_unlock(&spares->lock);
	if (!spare)
		return false;

	*spare = *batch;
	batch->older = spare;
	batch->nr_older++;
	batch->count = 0;
	return true;
}

void sf_batch_take_back(struct sf_batch *batch, struct sf_spare_batches *spares)
{
	struct sf_batch *spare = batch->older;

	*batch = *spare;

	raw_spin_lock(&spares->lock);
	spare->older = spares->first;
	spares->first = spare;
	raw_spin_unlock(&spares->lock);
}
