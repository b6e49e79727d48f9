// SPDX-License-Identifier: GPL-2.0
/* Sleeps once. It has no libc, so its own .sframe covers every frame. */
#include <sys/syscall.h>

#include "chains.h"

static FRAME void system_call(long first, long number)
{
#ifdef __x86_64__
	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(first), "S"(0L)
		     : "rcx", "r11", "memory");
#else
	register long x0 asm("x0") = first;
	register long x1 asm("x1") = 0;
	register long x8 asm("x8") = number;

	asm volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x8) : "memory");
#endif
}

void nap(void)
{
	static struct timespec time = { .tv_nsec = NAP_NS };

	system_call((long)&time, SYS_nanosleep);
}

static FRAME void middle(void)
{
	nap();
}

static FRAME void outer(void)
{
	middle();
}

int main(void)
{
	outer();
	system_call(0, SYS_exit);
	return 1;
}
