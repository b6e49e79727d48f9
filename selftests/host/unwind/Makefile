# SPDX-License-Identifier: GPL-2.0
# Builds the module's SFrame reader and walker as host programs, into $(OUT).

ifndef OUT
$(error set OUT to the absolute path of a folder for the results)
endif

KMOD := ../../../kmod
VPATH := $(KMOD)/unwind/sframe $(KMOD)/unwind/capture ../engine

CC := gcc
FUZZ_CC := clang-19
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS := -std=gnu11 -g -O1 -Wall -Werror -fno-strict-aliasing -D_GNU_SOURCE \
	 $(SANITIZE) -include ../engine/compat/base.h \
	 -I$(KMOD) -I$(KMOD)/include/uapi -MMD -MP

SHARED := sframe.o elf.o walk.o walk32.o memory.o load.o

.PHONY: all
all: $(addprefix $(OUT)/,script trace fuzz)

$(OUT)/script: $(addprefix $(OUT)/,script.o machine.o $(SHARED))
	$(CC) $(SANITIZE) -o $@ $^

$(OUT)/trace: $(addprefix $(OUT)/,trace.o $(SHARED))
	$(CC) $(SANITIZE) -o $@ $^ -ldw -lelf

$(OUT)/fuzz: $(addprefix $(OUT)/fuzz-,fuzz.o machine.o $(SHARED))
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^

$(OUT)/fuzz-%.o: %.c Makefile
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FLAGS) -fsanitize=fuzzer-no-link -c -o $@ $<

$(OUT)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -c -o $@ $<

-include $(wildcard $(OUT)/*.d)
