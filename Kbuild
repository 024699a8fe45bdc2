# SPDX-License-Identifier: GPL-2.0

obj-m := stackprof.o

stackprof-folder = $(patsubst %,module/$(1)/%.o,$(2))
stackprof-y := module/main.o \
	$(call stackprof-folder,walker,fallback fast overlay rule state table walk) \
	$(call stackprof-folder,runtime,define memory runtime go/switch) \
	$(call stackprof-folder,runtime/cpython,code fast frames) \
	$(call stackprof-folder,runtime/hotspot,arm64 blob fast frames method x86) \
	$(call stackprof-folder,runtime/v8,code edge frames object translation) \
	$(call stackprof-folder,base,access tracepoint) \
	$(call stackprof-folder,object,build_id object query symbol table worker) \
	$(call stackprof-folder,channel,channel writer) \
	$(call stackprof-folder,tracefs,stream text) \
	$(call stackprof-folder,sample,deferred governor kernel maps sample spill tally target) \
	$(call stackprof-folder,sample,hit moved_text runtimes task witness) \
	$(call stackprof-folder,source,clock clock_watch offcpu source sweep trace_event trigger) \
	$(call stackprof-folder,session,builtin counts cpus session settings) \
	$(call stackprof-folder,procfs,control procfs tally_file)
stackprof-$(CONFIG_CGROUPS) += module/channel/cgroup.o
stackprof-$(CONFIG_PERF_EVENTS) += module/source/counter.o
stackprof-$(CONFIG_DYNAMIC_FTRACE) += module/source/calls.o
stackprof-$(CONFIG_KPROBES) += module/source/kprobe.o
stackprof-$(CONFIG_UPROBES) += module/source/alloc.o module/source/uprobe.o

# Each port lists its objects in its own Kbuild, or leaves the generic one in place.
stackprof-arch := generic
stackprof-arch-y := port.o
stackprof-lib-y := pc_only.o saved_trace.o
stackprof-page-y := page_pin.o
ifndef STACKPROF_NO_PORT
-include $(src)/module/arch/$(SRCARCH)/Kbuild
endif
stackprof-y += $(addprefix module/arch/$(stackprof-arch)/, $(stackprof-arch-y))
stackprof-lib-y += page.o $(stackprof-page-y) stopped_in.o vdso.o
stackprof-y += $(addprefix module/arch/lib/, $(stackprof-lib-y))

ccflags-y += -I$(src) -I$(src)/module/tracefs -I$(src)/module/arch/$(stackprof-arch)
# The "calls" source would trace itself.
ccflags-remove-y += $(CC_FLAGS_FTRACE)

include $(src)/module/features.mk
ccflags-y += $(stackprof-features)
