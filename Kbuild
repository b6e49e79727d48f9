# SPDX-License-Identifier: GPL-2.0
obj-m := schedflow.o

# What runs inside the probes.
hot-y := hooks/sched.o hooks/irq.o hooks/identity.o hooks/decisions.o \
	 hooks/throttle.o hooks/limits.o hooks/arrival.o hooks/filter.o \
	 flow/state.o flow/flow.o flow/culprit.o flow/origin.o flow/role.o \
	 flow/sample.o flow/task.o flow/probe.o flow/throttle.o flow/worst.o \
	 flow/migration.o flow/decisions.o flow/rules.o flow/counts.o flow/fold.o \
	 agg/names.o agg/rows.o \
	 unwind/request.o unwind/store.o unwind/user.o unwind/walk.o \
	 unwind/mappings.o unwind/sframe.o
hot-$(CONFIG_UNWINDER_ORC) += unwind/kernel_memo.o
hot-$(CONFIG_PERF_EVENTS) += pmu/profile.o pmu/counters.o pmu/events.o pmu/hotplug.o

cold-y := main.o session.o budget.o options.o error.o \
	  compat/unexported.o hooks/probes.o \
	  flow/engine.o agg/agg.o agg/snapshot.o agg/records.o \
	  agg/paths.o agg/bands.o agg/slowest.o agg/decisions.o agg/backlog.o \
	  tracefs/tree.o tracefs/control.o tracefs/binary.o tracefs/views.o \
	  tracefs/tables.o tracefs/text.o tracefs/features.o tracefs/events.o \
	  tracefs/roles.o tracefs/stacks.o tracefs/flows.o \
	  tracefs/decisions.o tracefs/cells.o \
	  unwind/unwinder.o unwind/files.o unwind/registry.o unwind/elf.o \
	  unwind/loader.o unwind/server.o unwind/snapshot.o

schedflow-y := $(addprefix kmod/,$(hot-y) $(cold-y))

ccflags-y := -I$(src)/kmod -I$(src)/kmod/include/uapi
include $(src)/kmod/compat/Makefile

# The function tracer has nothing to learn inside a probe, and its hook costs.
$(foreach o,$(hot-y),$(eval CFLAGS_REMOVE_kmod/$(o) = $(CC_FLAGS_FTRACE)))

# Distributions leave UBSAN on. It would add a twentieth to a hop. The files that
# parse what users give them keep it. So do all, under KASAN.
ifndef CONFIG_KASAN
$(foreach o,hooks/sched.o flow/state.o flow/flow.o flow/sample.o flow/task.o \
	flow/probe.o agg/rows.o unwind/request.o unwind/kernel_memo.o \
	unwind/store.o,$(eval UBSAN_SANITIZE_kmod/$(o) := n))
endif
