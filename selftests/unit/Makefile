# SPDX-License-Identifier: GPL-2.0
# Host tests under ASan and UBSan: "make unit [T=NAME]" at the top of the tree.
#
# NAME_test.c is a cmocka program, linked with the other C files here, and
# NAME_test.sh is a script. A *.mk file here can add to UNIT_FIXTURES what has
# to be built first, under $(O).

override O := build/unit
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
CFLAGS ?= -O1 -g

include tools/Makefile

.DEFAULT_GOAL := unit
TOOL_LIBS += -lcmocka

UNIT_SOURCES := $(wildcard selftests/unit/*_test.c)
UNIT_HELPERS := $(filter-out $(UNIT_SOURCES),$(wildcard selftests/unit/*.c))
UNIT_PROGRAMS := $(UNIT_SOURCES:selftests/unit/%.c=$(O)/tests/%)
UNIT_TESTS := $(UNIT_PROGRAMS) $(wildcard selftests/unit/*_test.sh)
UNIT_FIXTURES :=

include $(wildcard selftests/unit/*.mk)

ifdef T
UNIT_TESTS := $(filter $(foreach t,$(T),%/$(t) %/$(t)_test %/$(t).sh %/$(t)_test.sh),$(UNIT_TESTS))
ifeq ($(UNIT_TESTS),)
$(error no unit test is named "$(T)")
endif
endif

$(UNIT_PROGRAMS): $(O)/tests/%: $(O)/obj/selftests/unit/%.o $(call objects,$(UNIT_HELPERS)) $(LIB)
	$(link)

.PHONY: unit unit-build
unit-build: tools $(UNIT_TESTS) $(UNIT_FIXTURES)
	@:

unit: unit-build
	@STACKPROF_BIN="$$PWD/$(O)/bin" selftests/unit/run $(UNIT_TESTS)
