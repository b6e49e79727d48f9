# SPDX-License-Identifier: GPL-2.0
# Finds <schedflow/records.h> in a checkout, or where "make install" put it.

OUT ?= .
CLANG ?= $(shell command -v clang-19 || echo clang)
FLAGS := -O2 -g -Wall -Wextra $(if $(WERROR),-Werror) -I../kmod/include/uapi

.PHONY: all
all: $(OUT)/long_waits $(OUT)/long_waits.bpf.o

$(OUT)/long_waits: long_waits.c
	$(CC) $(FLAGS) -o $@ $< -lbpf

$(OUT)/long_waits.bpf.o: long_waits.bpf.c
	$(CLANG) -target bpf $(FLAGS) \
		-idirafter /usr/include/$(shell gcc -print-multiarch) -c -o $@ $<
