# SPDX-License-Identifier: GPL-2.0
# What the kernel that is built for has.

# Here rather than in a header, where each source file would add a page of other errors.
ifeq ($(shell test $$(($(VERSION) * 1000 + $(PATCHLEVEL))) -lt 6001 && echo old),old)
$(error stackprof needs Linux 6.1 or later, and this is Linux $(VERSION).$(PATCHLEVEL))
endif

# Vendors backport, so module/base/compat.h goes by what the headers declare.
stackprof-probe = $(if $(shell grep -sE '$(2)' $(srctree)/include/linux/$(1)),-DSP_HAVE_$(3))
stackprof-features := \
	$(call stackprof-probe,../trace/events/timer.h,hrtimer. ktime_t now,EXPIRY_TIME_BY_VALUE) \
	$(call stackprof-probe,fs.h,file_user_path,FILE_USER_PATH) \
	$(call stackprof-probe,fs.h,inode_get_ctime,INODE_GET_CTIME) \
	$(call stackprof-probe,fs.h,inode_get_mtime,INODE_GET_MTIME) \
	$(call stackprof-probe,hrtimer.h,void hrtimer_setup.struct,HRTIMER_SETUP) \
	$(call stackprof-probe,hrtimer_bases.h,hrtimer_clock_base,HRTIMER_BASES) \
	$(call stackprof-probe,module.h,MOD_TEXT,MODULE_MEMORY) \
	$(call stackprof-probe,sched.h,futex_sched_data,FUTEX_SCHED_DATA) \
	$(call stackprof-probe,shmem_fs.h,vma_flags_t,SHMEM_VMA_FLAGS) \
	$(call stackprof-probe,trace.h,trace_array_get_by_name.*systems,INSTANCE_SYSTEMS) \
	$(call stackprof-probe,uprobes.h,handler.*__u64 .data,UPROBE_DATA) \
	$(call stackprof-probe,uprobes.h,uprobe_filter_ctx,UPROBE_FILTER_CTX) \
	$(call stackprof-probe,uprobes.h,uprobe_unregister_nosync,UPROBE_HANDLE)
