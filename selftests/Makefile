# SPDX-License-Identifier: GPL-2.0
# make helpers OUT=DIR [CC=COMPILER SYSROOT=DIR]
#
# The other targets are those that the kernel's tools/testing/selftests/Makefile
# asks of a folder. See Documentation/development.rst.

include ../bpf/Makefile

OUT ?= $(abspath ../build/helpers)
CFLAGS ?= -O2 -g
SYSROOT_FLAGS := $(if $(SYSROOT),--sysroot=$(SYSROOT) \
	-Xlinker -rpath-link=$(SYSROOT)/usr/lib/$(shell $(CC) -print-multiarch))
FLAGS := -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -pthread $(SYSROOT_FLAGS)

STAGE := $(abspath ../build/kselftest)

.PHONY: all helpers install emit_tests run_tests clean

# The kernel's Makefile gives O and OUTPUT meanings of its own.
all: MAKEOVERRIDES := $(filter-out O=% OUTPUT=%,$(MAKEOVERRIDES))
all:
	env -u O -u OUTPUT $(MAKE) -C .. all helpers \
		$(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),nmi-module)
	install -Dm755 -t $(STAGE) schedflow.sh
	install -Dm644 -t $(STAGE) config settings
	install -Dm644 -t $(STAGE)/guest guest/*.py
	install -Dm755 -t $(STAGE)/bin ../schedflow ../*.ko ../fifo.bpf.o \
		../build/helpers/*

install: all
	@test -n '$(INSTALL_PATH)' || { echo 'give INSTALL_PATH=DIR' >&2; exit 1; }
	mkdir -p '$(INSTALL_PATH)'
	cp -r $(STAGE)/. '$(INSTALL_PATH)'

emit_tests:
	@echo '$(COLLECTION):schedflow.sh'

run_tests: all
	$(STAGE)/schedflow.sh

clean:
	rm -rf $(STAGE)

helpers: $(addprefix $(OUT)/,workload chains native first.so second.so huge.so \
	debug_frame.so stripped.so one_cpu.bpf.o \
	$(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),narrow_fp narrow_cfi))
	$(MAKE) -C ../examples CC='$(CC) $(SYSROOT_FLAGS)' OUT=$(OUT)

$(OUT)/workload: $(filter-out %.bpf.c,$(wildcard workload/*.[ch])) Makefile
	$(CC) $(FLAGS) $(CFLAGS) -I../kmod/include/uapi -o $@ $(filter %.c,$^)

$(OUT)/%.bpf.o: workload/%.bpf.c ../bpf/sched_ext.h
	$(COMPILE_SCHEDULER) -c -o $@ $<

# The tests know these programs' frames, so CFLAGS has no say.
STACK_FLAGS := $(FLAGS) -O2 -g -fno-optimize-sibling-calls \
	$(if $(findstring aarch64,$(shell $(CC) -dumpmachine)), \
		-mbranch-protection=pac-ret,-fomit-frame-pointer)
STACK_INPUTS := stacks/chains.h workload/workload.h Makefile

# Bound at once, so that no scenario runs the dynamic linker.
$(OUT)/chains: $(addprefix stacks/,main.c waits.c spins.c oddities.c \
		displaced.c planted.c mapped.c) stacks/assembly.S \
		workload/common.c $(STACK_INPUTS)
	$(CC) $(STACK_FLAGS) -fPIE -pie -rdynamic -Wl,-z,now -o $@ \
		$(filter %.c %.S,$^) -lm

$(OUT)/native: stacks/native.c stacks/native_start.S $(STACK_INPUTS)
	$(CC) $(STACK_FLAGS) -fomit-frame-pointer -fno-stack-protector \
		-Wa,--gsframe -static -nostdlib -o $@ $(filter %.c %.S,$^)

$(OUT)/first.so: FRAME_SIZE := 200
$(OUT)/second.so: FRAME_SIZE := 600
$(OUT)/huge.so $(OUT)/debug_frame.so: FRAME_SIZE := 400
# Its text has a huge page to itself.
$(OUT)/huge.so: PLUGIN_FLAGS := -DLONG_TEXT \
	-Wl,-z,max-page-size=0x200000,-z,noseparate-code,-z,norelro
$(OUT)/debug_frame.so: PLUGIN_FLAGS := -gz -fno-asynchronous-unwind-tables \
	-fno-unwind-tables
$(OUT)/%.so: stacks/plugin.c $(STACK_INPUTS)
	$(CC) $(STACK_FLAGS) -DINNER=$* -DFRAME_SIZE=$(FRAME_SIZE) -fPIC \
		$(PLUGIN_FLAGS) -Wl,-z,lazy -shared -o $@ $<

$(OUT)/stripped.so: $(OUT)/debug_frame.so
	$(shell $(CC) -print-prog-name=objcopy) --strip-all \
		--add-gnu-debuglink=$< $< $@

$(OUT)/narrow_fp: NARROW_FLAGS := -g0 -fno-omit-frame-pointer \
	-fno-asynchronous-unwind-tables
$(OUT)/narrow_%: stacks/narrow.c Makefile
	$(CC) $(STACK_FLAGS) $(NARROW_FLAGS) -m32 -fno-pie -fno-stack-protector \
		-static -nostdlib -o $@ $<
