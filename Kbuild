# SPDX-License-Identifier: GPL-2.0
obj-m := schedflow.o

# What runs inside the probes.
hot-y := hooks/sched.o hooks/irq.o hooks/identity.o hooks/changes.o \
	 hooks/decisions.o hooks/throttle.o hooks/limits.o hooks/arrival.o \
	 hooks/filter.o hooks/functions.o hooks/eventfds.o hooks/sockets.o \
	 hooks/markers.o hooks/pauses.o hooks/starts.o hooks/eevdf.o \
	 hooks/sched_ext.o \
	 task/state.o task/table.o task/origin.o task/role.o task/probe.o \
	 task/rules.o task/fold.o \
	 link/wakeup.o link/handback.o link/pause.o link/channels.o link/port.o \
	 link/receive.o link/send.o link/stream.o link/packet.o link/counter.o \
	 link/marker.o link/leftovers.o \
	 flow/token.o flow/chain.o flow/sample.o flow/paths.o flow/slowest.o \
	 flow/critical.o flow/trail.o flow/moments.o \
	 analysis/holders.o analysis/queue.o analysis/slice.o analysis/interrupt.o \
	 analysis/culprit.o analysis/throttle.o analysis/migration.o \
	 analysis/wakeup.o analysis/preemption.o analysis/waste.o \
	 analysis/counts.o analysis/backlog.o analysis/spread.o analysis/ledger.o \
	 store/names.o store/rows.o store/history.o topology.o \
	 unwind/capture/request.o unwind/capture/stacks.o unwind/capture/user.o \
	 unwind/capture/walk.o unwind/capture/mappings.o unwind/sframe/sframe.o \
	 unwind/capture/user_memo.o unwind/capture/pending.o
hot-$(CONFIG_X86_64) += compat/clock.o
hot-$(CONFIG_UNWINDER_ORC) += unwind/capture/kernel_memo.o
hot-$(CONFIG_PERF_EVENTS) += pmu/profile.o pmu/counters.o pmu/events.o pmu/hotplug.o

cold-y := main.o session.o sweeper.o budget.o options.o error.o text.o \
	  compat/unexported.o hooks/probes.o task/life.o events/events.o \
	  store/store.o store/sweep.o store/util.o \
	  snapshot/snapshot.o snapshot/records.o snapshot/roles.o \
	  snapshot/edges.o snapshot/paths.o snapshot/buckets.o \
	  snapshot/slowest.o snapshot/elapsed.o \
	  tracefs/tree.o tracefs/control.o tracefs/binary.o tracefs/views.o \
	  tracefs/unwind.o tracefs/features.o tracefs/tables.o tracefs/stacks.o \
	  tracefs/flows.o tracefs/decisions.o tracefs/cells.o tracefs/critical.o \
	  tracefs/moments.o \
	  unwind/capture/unwinder.o unwind/capture/snapshot.o \
	  unwind/tables/index.o unwind/tables/files.o unwind/tables/registry.o \
	  unwind/tables/loader.o unwind/tables/server.o unwind/sframe/elf.o \
	  unwind/tables/copies.o unwind/capture/walk32.o unwind/capture/uprobes.o

schedflow-y := $(addprefix kmod/,$(hot-y) $(cold-y))

ccflags-y := -I$(src)/kmod -I$(src)/kmod/include/uapi
include $(src)/kmod/compat/Makefile

# The function tracer has nothing to learn inside a probe, and its hook costs.
$(foreach o,$(hot-y),$(eval CFLAGS_REMOVE_kmod/$(o) = $(CC_FLAGS_FTRACE)))

# Distributions leave these checks on. They would add a tenth to a hop. The files
# that parse what users give them keep them. So do all, under KASAN.
hottest-y := hooks/sched.o hooks/functions.o hooks/sockets.o \
	     task/state.o task/table.o task/probe.o \
	     link/wakeup.o link/handback.o link/channels.o link/port.o \
	     link/receive.o link/send.o link/stream.o link/packet.o link/leftovers.o \
	     flow/chain.o flow/sample.o analysis/backlog.o store/rows.o \
	     flow/critical.o flow/trail.o analysis/ledger.o \
	     store/history.o analysis/holders.o analysis/culprit.o \
	     unwind/capture/request.o unwind/capture/kernel_memo.o \
	     unwind/capture/stacks.o unwind/capture/user.o unwind/capture/user_memo.o
ifndef CONFIG_KASAN
$(foreach o,$(hottest-y),$(eval UBSAN_SANITIZE_kmod/$(o) := n) \
	$(eval CFLAGS_kmod/$(o) += -fno-stack-protector) \
	$(eval CFLAGS_REMOVE_kmod/$(o) += -ftrivial-auto-var-init=zero))
endif
