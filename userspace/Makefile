# SPDX-License-Identifier: GPL-2.0
# make OBJ=DIR OUT=DIR [CC=COMPILER SYSROOT=DIR] [SANITIZE=1] [NO_CONVERT=1]
#      [WERROR=1] [reader | tidy]

OBJ ?= $(abspath ../build/command)
OUT ?= $(abspath ..)

include ../bpf/Makefile
CLANG_TIDY ?= $(call first-program,clang-tidy-14 clang-tidy)
BPFTOOL ?= $(call first-program,bpftool)

CFLAGS ?= -O2 -g
UAPI := -I../kmod/include/uapi
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread \
	-I. -I../bpf $(UAPI) -isystem $(OBJ)
LIBRARIES := -lbpf -ldw -lelf -liberty -ljson-c -llzma -lncursesw -lsqlite3 \
	-ltinfo -lz -lm -pthread
# Where Debian keeps demangle.h. Fedora has it in the usual place.
SOURCE_FLAGS += -idirafter $(SYSROOT)/usr/include/libiberty
SOURCES := $(wildcard */*.c */*/*.c)

# Leaves out the converter from .eh_frame to SFrame, and "schedflow sframe".
ifeq ($(NO_CONVERT),1)
SOURCE_FLAGS += -DNO_CONVERT
SOURCES := $(filter-out symbols/sframe/% commands/sframe.c,$(SOURCES))
endif
ifdef SYSROOT
MULTIARCH := $(shell $(CC) -print-multiarch)
TARGET_FLAGS := --sysroot=$(SYSROOT)
LIBRARIES += -Wl,-rpath-link,$(SYSROOT)/usr/lib/$(MULTIARCH)
endif
ifeq ($(SANITIZE),1)
TARGET_FLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all
endif

COMPILE := $(CC) $(SOURCE_FLAGS) $(WARNINGS) -Wshadow -Wmissing-prototypes \
	$(TARGET_FLAGS) $(CPPFLAGS) $(CFLAGS)

OBJECTS := $(SOURCES:%.c=$(OBJ)/%.o) $(OBJ)/views/page/web.o
# The module's files, the ring and recordings. It needs libbpf, json-c and zlib.
READER := $(OBJ)/libschedflow-reader.a
READER_OBJECTS := $(filter $(OBJ)/util/% $(OBJ)/reader/%,$(OBJECTS))
SKELETON := $(OBJ)/schedflow.skel.h
TIDY := $(SOURCES:%=tidy-%)

.PHONY: all reader tidy $(TIDY) FORCE
.DELETE_ON_ERROR:

all: $(OUT)/schedflow $(OUT)/fifo.bpf.o

reader: $(READER)

$(READER): $(READER_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(OUT)/schedflow: $(filter-out $(READER_OBJECTS),$(OBJECTS)) $(READER)
	@mkdir -p $(@D)
	$(CC) $(TARGET_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(OBJ)/%.o: %.c $(OBJ)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(OBJ)/reader/kernel/ring.o: $(SKELETON)

$(OBJ)/views/page/web.o: views/page/web.S $(wildcard views/page/web/*) $(OBJ)/flags
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(OBJ)/schedflow.bpf.o: ../bpf/schedflow.bpf.c $(OBJ)/flags
	$(COMPILE_BPF) -MMD -MP -c -o $@ $<

$(OUT)/fifo.bpf.o: ../bpf/fifo.bpf.c ../bpf/sched_ext.h $(OBJ)/flags
	@mkdir -p $(@D)
	$(COMPILE_SCHEDULER) -c -o $@ $<

# Linking the object drops its DWARF.
$(SKELETON): $(OBJ)/schedflow.bpf.o
	$(BPFTOOL) gen object $(OBJ)/schedflow.linked.o $<
	$(BPFTOOL) gen skeleton $(OBJ)/schedflow.linked.o name schedflow_bpf >$@

missing = { echo "$(1) is missing: install it (Debian: $(2))" >&2; exit 1; }
need-program = command -v '$(firstword $(1))' >/dev/null || \
	$(call missing,$(2),$(3))
need-header = $(COMPILE) -E -include $(1) -x c /dev/null >/dev/null 2>&1 || \
	$(call missing,$(1),$(2))

# Changes when the flags do, so that SANITIZE=1 or another CC rebuilds all.
$(OBJ)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(COMPILE)' | cmp -s - $@ || { \
		$(call need-program,$(CC),$(CC),gcc); \
		$(call need-program,$(CLANG),clang,clang-19); \
		$(call need-program,$(BPFTOOL),bpftool,bpftool); \
		$(call need-header,stdio.h,libc6-dev); \
		$(call need-header,bpf/libbpf.h,libbpf-dev); \
		$(call need-header,elfutils/libdw.h,libdw-dev); \
		$(call need-header,libelf.h,libelf-dev); \
		$(call need-header,json-c/json.h,libjson-c-dev); \
		$(call need-header,demangle.h,libiberty-dev); \
		$(call need-header,lzma.h,liblzma-dev); \
		$(call need-header,curses.h,libncurses-dev); \
		$(call need-header,sqlite3.h,libsqlite3-dev); \
		$(call need-header,zlib.h,zlib1g-dev); \
		echo '$(COMPILE)' >$@; }

tidy: $(TIDY)

# The analyzer assumes that a system header's functions free nothing, which
# makes the skeleton seem to leak.
$(TIDY): tidy-%: % $(SKELETON)
	@$(call need-program,$(CLANG_TIDY),clang-tidy,clang-tidy)
	$(CLANG_TIDY) --quiet --warnings-as-errors='*' $< -- $(SOURCE_FLAGS) \
		--no-system-header-prefix=bpf/

-include $(OBJECTS:.o=.d) $(OBJ)/schedflow.bpf.d
