/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF program puts in its rings, beside the module's own records. */
#ifndef SCHEDFLOW_BPF_RING_ENTRY_H
#define SCHEDFLOW_BPF_RING_ENTRY_H

#include <schedflow/records.h>

/* An entry of the ring "chunks". */
struct ring_chunk {
	struct sf_chunk head;
	__u8 data[SF_CHUNK_SIZE];
};

#endif /* SCHEDFLOW_BPF_RING_ENTRY_H */
