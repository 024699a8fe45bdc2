# SPDX-License-Identifier: GPL-2.0

obj-m := stackprof.o

stackprof-y := $(addprefix module/, \
	access.o control.o deferred.o governor.o main.o procfs.o ring.o run.o sample.o \
	session.o settings.o spill.o stream.o stream_text.o tally.o tally_file.o target.o \
	tracepoint.o object/build_id.o object/maps.o object/object.o object/query.o \
	object/table.o object/witness.o object/worker.o \
	source/clock.o source/idle_irq.o source/offcpu.o source/source.o source/trigger.o \
	unwind/kernel.o unwind/page.o unwind/task.o \
	walker/fallback.o walker/fast.o walker/rule.o walker/state.o walker/table.o walker/walk.o)
stackprof-$(CONFIG_PERF_EVENTS) += module/source/counter.o
stackprof-$(CONFIG_DYNAMIC_FTRACE) += module/source/calls.o

# Each port lists its objects in its own Kbuild, or leaves the generic one in place.
stackprof-arch := generic
stackprof-arch-y := port.o
stackprof-lib-y := pc_only.o saved_trace.o
stackprof-page-y := page_pin.o
ifndef STACKPROF_NO_PORT
-include $(src)/module/arch/$(SRCARCH)/Kbuild
endif
stackprof-y += $(addprefix module/arch/$(stackprof-arch)/, $(stackprof-arch-y))
stackprof-y += $(addprefix module/arch/lib/, $(stackprof-lib-y))
stackprof-y += module/unwind/$(stackprof-page-y)

ccflags-y += -I$(src) -I$(src)/module/arch/$(stackprof-arch)
# The "calls" source would trace itself.
ccflags-remove-y += $(CC_FLAGS_FTRACE)

include $(src)/module/features.mk
ccflags-y += $(stackprof-features)
