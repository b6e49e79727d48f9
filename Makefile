# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets.

KDIR ?= /lib/modules/$(shell uname -r)/build

OUTPUT := $(abspath $(or $(O),.))
BUILD := $(abspath $(or $(O),build))
KERNEL := $(abspath $(patsubst ~/%,$(HOME)/%,$(KDIR)))

# A kernel that clang built needs all of LLVM's tools, above all under LTO.
LLVM ?= $(if $(shell grep -s '^CONFIG_CC_IS_CLANG=y' '$(KERNEL)/.config'),1)
KBUILD = $(MAKE) -C $(KERNEL) $(if $(LLVM),LLVM=$(LLVM))

# kbuild writes beside the sources, so each kernel gets a folder of links.
MIRROR := $(BUILD)/module-$(firstword $(shell echo '$(KERNEL)' | cksum))
MODULE_SOURCES = Kbuild $(shell find kmod -name '[!.]*.[chS]' \
	! -name '*.mod.c' -o -name Kbuild -o -name Makefile)

# Other variables are meant to reach kbuild, but to it O names the kernel's
# own output folder.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
unexport O
MAKEFLAGS += --no-print-directory

.PHONY: all module command helpers test-modules lint test test-all test-more \
	test-install torture demo bench profile clean help

all: module command

include packaging/install.mk

module:
	@test -f '$(KERNEL)/Makefile' || { \
		echo 'No kernel build folder at $(KERNEL).'; \
		echo 'Install the headers (Debian: linux-headers-$(shell uname -r)),'; \
		echo 'pass KDIR=TREE, or try "make demo", which uses a guest.'; \
		exit 1; } >&2
	@mkdir -p $(addprefix $(MIRROR)/,$(sort $(dir $(MODULE_SOURCES))))
	@find $(MIRROR) -xtype l -delete
	@for file in $(MODULE_SOURCES); do \
		ln -sf $(CURDIR)/$$file $(MIRROR)/$$file || exit; done
	+$(KBUILD) M=$(MIRROR) modules
	@cp $$(find $(MIRROR) -name schedflow.ko) $(OUTPUT)/schedflow.ko

command:
	@mkdir -p $(BUILD)/command
	$(MAKE) -C userspace OBJ=$(BUILD)/command OUT=$(OUTPUT)

helpers:
	@mkdir -p $(BUILD)/helpers
	$(MAKE) -C selftests helpers OUT=$(BUILD)/helpers

# For x86 guests only; scripts/vm builds them.
test-modules:
	@mkdir -p $(MIRROR)-tests
	@ln -sf $(CURDIR)/selftests/modules/* $(MIRROR)-tests
	+$(KBUILD) M=$(MIRROR)-tests modules
	@cp $(MIRROR)-tests/*.ko $(OUTPUT)

lint:
	@scripts/setup lint
	@scripts/lint

test:
	@scripts/setup arm64
	@selftests/run

test-all:
	@scripts/setup arm64 debug schedulers
	@selftests/run --all

test-more:
	@scripts/setup debug clang
	@selftests/run --more

torture:
	@scripts/setup debug
	@selftests/run --kernel '$(or $(GUEST),debug)' --kind torture \
		--minutes '$(or $(MINUTES),2)' --seed '$(or $(SEED),1)'

test-install:
	@scripts/setup install
	@selftests/install/run

demo bench profile:
	@scripts/setup demo
	@scripts/$@

clean:
	rm -rf $(BUILD)/module-* $(addprefix $(BUILD)/,command helpers man deb)
	rm -f $(addprefix $(OUTPUT)/,schedflow schedflow.ko fifo.bpf.o schedflow_*.deb)
	$(if $(O),,rm -rf build)

help:
	@echo 'make [KDIR=TREE]  build schedflow.ko and schedflow'
	@echo '  module          only the module; takes W=, C=, ARCH=, CROSS_COMPILE=, LLVM='
	@echo '  command         only the command; takes CC=, SYSROOT=, WERROR=1'
	@echo '  helpers         the programs that the selftests run'
	@echo '  install         install both, under PREFIX= (/usr/local) and DESTDIR='
	@echo '  install-command, install-module, install-dkms, uninstall'
	@echo '  man, deb        the man pages; a Debian package that uses DKMS'
	@echo '  clean           remove what was built'
	@echo '  O=DIR           put everything under DIR'
	@echo
	@echo 'These install missing packages, and load the module only in guests:'
	@echo '  demo            compare two schedulers on two workloads'
	@echo '  test            the host tests, Linux 7.3, and what differs elsewhere'
	@echo '  test-all        more guests on five kernels; the newest toolchain'
	@echo '  test-more       PREEMPT_RT, KCSAN, clang, LTO, failed allocations, scale'
	@echo '  torture         everything at once; takes MINUTES=, SEED=, GUEST='
	@echo '  test-install    install the package and a clone in guests'
	@echo '  bench           measure the cost beside that of other tools'
	@echo '  profile         show the instructions and cache lines of a hop'
	@echo '  lint            run the style and static checks'
