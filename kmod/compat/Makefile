# SPDX-License-Identifier: GPL-2.0
# Fields come and go with backports, so the header is asked rather than the
# version. has-field(HEADER, PATTERN, NAME) defines SF_HAS_NAME.
has-field = $(if $(shell grep -E '$(2);' $(srctree)/include/linux/$(1) \
	2>/dev/null),-DSF_HAS_$(3))

ccflags-y += \
	$(call has-field,sched.h,[[:space:]]sched_delayed,DELAYED_DEQUEUE) \
	$(call has-field,sched.h,u64[[:space:]]+slice,EEVDF) \
	$(call has-field,sched.h,load_weight[[:space:]]+h_load,H_LOAD) \
	$(call has-field,sched.h,bool[[:space:]]+throttled,TASK_THROTTLE) \
	$(call has-field,../trace/events/sched.h,=[[:space:]]+group_dead,EXIT_GROUP_DEAD) \
	$(call has-field,mm_types.h,seqcount_t[[:space:]]+mm_lock_seq,MM_SEQCOUNT)
