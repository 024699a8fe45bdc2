# SPDX-License-Identifier: GPL-2.0
# The kselftests. "make -C selftests run_tests" runs them on this machine, as root.
#
# SUBJECT/NAME_test.sh is a test; all are put side by side in $(OUTPUT), with their libraries.
# programs/NAME.c becomes $(OUTPUT)/programs/NAME. A *.mk file in programs/ can set flags for
# one of those, or change PROGRAMS and give rules of its own.

include ../tools/config.mk

# A kernel tree's tools/testing/selftests; by default, that of Debian's source.
ifndef KSELFTEST
KSELFTEST := $(shell vm/fetch scripts)/tools/testing/selftests
endif
O ?= build/$(ARCH)
OUTPUT := ../$(O)/selftests
COLLECTION := stackprof

# Built as a distribution would build them: optimized, and with no frame pointer.
override undefine CFLAGS
override undefine LDFLAGS
CPPFLAGS := -I.. -I$(KSELFTEST) -D_GNU_SOURCE=
CFLAGS := -O2 -g -fomit-frame-pointer -pthread $(WARNINGS)
LDFLAGS := $(if $(STATIC),-static)

HEADERS := $(wildcard programs/*.h module/trigger.h ../uapi/*.h)
PROGRAMS := $(basename $(wildcard programs/*.c))
.DEFAULT_GOAL := all
include $(wildcard programs/*.mk)

SCRIPTS := $(wildcard $(addsuffix /*_test.sh,safety sessions sources stacks))
NAMES := $(sort $(notdir $(SCRIPTS)))
TEST_CUSTOM_PROGS := $(addprefix $(OUTPUT)/,$(NAMES))
TEST_FILES := $(wildcard *.sh *.awk *.py) workloads config settings
TEST_GEN_FILES := $(PROGRAMS)

OVERRIDE_TARGETS := 1
building_out_of_srctree := 1
include $(KSELFTEST)/lib.mk

$(OUTPUT)/programs/%: programs/%.c $(HEADERS) $(wildcard programs/*.mk)
	$(call say,CC)$(LINK.c) $(filter %.c %.S %.o,$^) $(LDLIBS) -o $@

.PHONY: scripts
all: scripts
scripts:
	@mkdir -p $(OUTPUT)
	@rm -f $(OUTPUT)/*_test.sh
	@rsync -a $(SCRIPTS) $(TEST_FILES) $(OUTPUT)
	@printf '%s\n' $(NAMES:%=$(COLLECTION):%) >$(OUTPUT)/kselftest-list.txt

# The runner finds "settings" only inside a kernel tree.
run_tests: export kselftest_override_timeout := $(shell sed -n 's/^timeout=//p' settings)
run_tests: export PATH := $(abspath ../build/$(ARCH)/bin):$(PATH)
run_tests: export STACKPROF_MODULE := $(abspath ../stackprof.ko)
run_tests: product

.PHONY: product
product: scripts
	@$(MAKE) -C .. all test-modules
	@find ../build/$(ARCH)-module/selftests -name '*.ko' -exec cp -t $(OUTPUT) {} +
