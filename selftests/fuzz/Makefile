# SPDX-License-Identifier: GPL-2.0
# libFuzzer under ASan and UBSan: "make fuzz [T=NAME] [FUZZ_SECONDS=]" at the top of the tree.
#
# NAME_fuzz.c is a target, and NAME_seeds.sh DIR or NAME_seeds.py DIR makes its first inputs.

override O := build/fuzz
override CC := clang
SANITIZE := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
CFLAGS ?= -O1 -g

include tools/Makefile

.DEFAULT_GOAL := fuzz
WARNINGS += -Wno-missing-field-initializers
FUZZ_SECONDS ?= 60

FUZZ_SOURCES := $(wildcard $(patsubst %,selftests/fuzz/%_fuzz.c,$(or $(T),*)))
FUZZERS := $(FUZZ_SOURCES:selftests/fuzz/%.c=$(O)/fuzzers/%)
ifeq ($(FUZZERS),)
$(error no fuzzer is named "$(T)")
endif

$(O)/fuzzers/table_fuzz: $(call objects,selftests/unit/unwind/world.c)
$(O)/fuzzers/events_fuzz: $(call objects,selftests/unit/traces/forge.c)

$(FUZZERS): TOOL_LDFLAGS += -fsanitize=fuzzer
$(FUZZERS): $(O)/fuzzers/%: $(O)/obj/selftests/fuzz/%.o $(LIB)
	$(link)

$(O)/bin/make-recording: $(call objects,selftests/unit/reports/make_recording.c) $(LIB)
	$(link)

$(O)/bin/events-seed: $(call objects,selftests/fuzz/events_seed.c selftests/unit/traces/forge.c) $(LIB)
	$(link)

.PHONY: fuzz
fuzz: tools $(O)/bin/make-recording $(O)/bin/events-seed $(FUZZERS)
	@STACKPROF_BIN="$$PWD/$(O)/bin" selftests/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)
