# SPDX-License-Identifier: GPL-2.0
# Builds a libFuzzer program for each parser of the command and of the module's
# options, into $(OUT). Those of the SFrame reader and walker are in ../unwind.

ifndef OUT
$(error set OUT to the absolute path of a folder for the results)
endif

TOP := ../../..
CC := clang-19
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS := -std=gnu11 -g1 -O0 -Wall -Werror -D_GNU_SOURCE $(SANITIZE) \
	 -fsanitize=fuzzer-no-link -I$(TOP)/kmod/include/uapi -MMD -MP
AS_COMMAND := $(FLAGS) -I$(TOP)/userspace
AS_MODULE := $(FLAGS) -fno-strict-aliasing -include ../engine/compat/base.h \
	     -I$(TOP)/kmod

objects = $(patsubst $(TOP)/%.c,$(OUT)/%.o,$(wildcard $(addprefix $(TOP)/,$(1))))

.PHONY: all
all: $(addprefix $(OUT)/,recording cuts converter control)

$(OUT)/recording $(OUT)/cuts $(OUT)/converter: $(call objects,userspace/util/*.c)
$(OUT)/recording $(OUT)/cuts: $(call objects,userspace/reader/recording/*.c)
$(OUT)/recording: $(call objects,$(addprefix userspace/,views/report/*.c \
	views/export/*.c analysis/*.c analysis/counters/*.c))
$(OUT)/converter: $(OUT)/module-validator.o \
	$(call objects,kmod/unwind/sframe/sframe.c selftests/host/engine/memory.c \
	userspace/symbols/names/go.c \
	$(patsubst %,userspace/symbols/sframe/%.c,cache convert eh_frame elf32 \
	encode go image rules stubs))
$(OUT)/control: $(call objects,kmod/options.c kmod/error.c kmod/task/rules.c)

$(OUT)/control: %: $(OUT)/module-control.o
	$(CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^

$(OUT)/recording $(OUT)/cuts $(OUT)/converter: %: %.o
	$(CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ -ldw -lelf -ljson-c -lz

$(OUT)/userspace/%.o: $(TOP)/userspace/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(AS_COMMAND) -c -o $@ $<

$(OUT)/%.o: $(TOP)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(AS_MODULE) -c -o $@ $<

$(OUT)/module-%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(AS_MODULE) -c -o $@ $<

$(OUT)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(AS_COMMAND) -c -o $@ $<

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
