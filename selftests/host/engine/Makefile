# SPDX-License-Identifier: GPL-2.0
# Builds the module's engine as host programs, into $(OUT).

ifndef OUT
$(error set OUT to the absolute path of a folder for the results)
endif

KMOD := ../../../kmod
PROGRAMS := replay stress parse

CC := gcc
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
# A header next to kmod/compat/ finds the real base.h whatever the search path,
# so ours has the same guard and is read first.
FLAGS := -std=gnu11 -g -Og -Wall -Werror -fno-strict-aliasing -pthread \
	 -D_GNU_SOURCE $(SANITIZE) -include compat/base.h \
	 -I$(KMOD) -I$(KMOD)/include/uapi

MODULE := $(wildcard $(patsubst %,$(KMOD)/%/*.c, \
	  task link flow analysis store snapshot)) \
	  $(KMOD)/options.c $(KMOD)/error.c
SHARED := $(MODULE:$(KMOD)/%.c=$(OUT)/kmod/%.o) \
	  $(addprefix $(OUT)/,memory.o print.o session.o)

.PHONY: all
all: $(addprefix $(OUT)/,$(PROGRAMS))

$(OUT)/replay: $(OUT)/hooks.o

$(addprefix $(OUT)/,$(PROGRAMS)): %: %.o $(SHARED)
	$(CC) $(FLAGS) -o $@ $^

$(OUT)/kmod/%.o: $(KMOD)/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(OUT)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(OUT)/*.d $(SHARED:.o=.d))
