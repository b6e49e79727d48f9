/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a fuzzer's input to code that wants a file. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define INPUT_FD 100
#define INPUT_PATH "/proc/self/fd/100"

static inline void store_input(const void *data, size_t size)
{
	int fd = memfd_create("input", 0);

	assert(write(fd, data, size) == size && dup2(fd, INPUT_FD) == INPUT_FD);
	close(fd);
}

#endif /* FUZZ_INPUT_H */
