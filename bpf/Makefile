# SPDX-License-Identifier: GPL-2.0
# How to compile a BPF program; the command's and the selftests' Makefiles include it.

first-program = $(firstword $(foreach name,$(1),\
	$(shell PATH="$$PATH:/usr/sbin:/sbin" command -v $(name))))
CLANG ?= $(call first-program,clang-19 clang $(addprefix clang-,21 20 18 17 16 15 14))

# A newer compiler's new warning must not stop a user's build. The tests set this.
WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)

# The programs use no architecture's registers, so the host's headers do.
COMPILE_BPF = $(CLANG) -target bpf -O2 -g $(WARNINGS) -I../bpf \
	-I../kmod/include/uapi \
	-idirafter /usr/include/$(shell gcc -print-multiarch 2>/dev/null)

# BPF_PROG() declares a context that a scheduler's functions do not use.
COMPILE_SCHEDULER = $(COMPILE_BPF) -Wno-unused-parameter
