# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets. kbuild reads Kbuild, not this file.

include tools/config.mk

# RUN is shell text: no make, this one or one below it, may expand it. The other
# variables of the command line still go down, through the environment.
unexport RUN
MAKEOVERRIDES :=

MODULE_BUILD := build/$(ARCH)-module
KBUILD = tools/scripts/kbuild

export ARCH HOST_ARCH CROSS_COMPILE

.PHONY: all module test-modules tools loader selftests deps install install-module install-tools
.PHONY: fuzz vm unit unit-objects check check-full check-long demo bench lint clean help

all: module tools

module test-modules:
	+@tools/scripts/build-module $(if $(filter test-%,$@),--tests) $(MODULE_BUILD) $(KBUILD)
	@cp $(MODULE_BUILD)/stackprof.ko .

test-modules: module

tools:
	@$(MAKE) -f tools/Makefile

loader:
	@$(MAKE) -s -f tools/loader/Makefile

selftests:
	@$(MAKE) -C selftests

deps:
	@tools/scripts/deps libs build $(if $(KDIR),,headers) $(ARCH)

install: install-module install-tools

install-module: module
	@tools/scripts/install module stackprof.ko

install-tools: tools
	@tools/scripts/install tools $(or $(O),build/$(ARCH))/bin

vm: export VM_COMMAND := $(value RUN)
vm:
	@selftests/vm/run "$$VM_COMMAND"

unit:
	@tools/scripts/deps libs build unit programs
	@$(MAKE) -f selftests/unit/Makefile

unit-objects: tools
	@$(MAKE) -f tools/Makefile $(patsubst %.c,$(O)/obj/%.o,$(wildcard selftests/unit/*.c))

fuzz:
	@tools/scripts/deps libs build programs fuzz
	@$(MAKE) -f selftests/fuzz/Makefile

check:
	@selftests/vm/check quick

check-full check-long:
	@selftests/vm/check $(@:check-%=%)

demo:
	@selftests/vm/demo

BENCHMARKS = $(wildcard $(patsubst %,selftests/bench/%_bench.sh,$(or $(T),*)))
bench:
	$(if $(BENCHMARKS),,$(error no benchmark is named "$(T)"))
	@tools/scripts/deps libs build vm guest programs bench
	@$(MAKE) tools
	@status=0; for script in $(BENCHMARKS); do \
		echo "== $$(basename $$script _bench.sh)"; \
		STACKPROF_BIN="$$PWD/build/$(ARCH)/bin" $$script || status=1; \
	done; exit $$status

lint:
	@tools/scripts/lint $(FILES)

clean:
	rm -rf build demo stackprof.ko

define HELP
Building
  make deps         install the Debian packages that the build needs
  make              build stackprof.ko and the tools    [KDIR= ARCH= CROSS_COMPILE= SYSROOT= V=1]
  make loader       build the static stackprof-load     [ARCH= CROSS_COMPILE=]
  make install      install them, with manual pages     [DESTDIR= PREFIX= INSTALL_MOD_PATH=]
  make deb          build the Debian packages
  make clean        remove all that was built, but not the cache of guests

Trying and testing; each installs what it needs, and loads the module only in QEMU
  make demo         profile python3 and g++, and leave the reports in demo/
  make unit         the host tests, under sanitizers    [T=NAME]
  make check        those, and the kselftests           [PART= T=NAME JOBS= SHARDS=]
  make check-full   every platform and outside reader   [the same]
  make check-long   storms, fuzzers and packages        [the same, and LONG_SECONDS=]
  make bench        the benchmarks, beside perf         [T=NAME]
  make fuzz         libFuzzer on each of our parsers    [T=NAME FUZZ_SECONDS=]
  make lint         the static checkers                 [FILES= CHECKERS=]
  make vm           boot a guest, and run a command or a shell in it
      RUN='COMMAND'   SHARE=DIR, writable at /share
      ARCH=x86_64, arm64, s390 or sh
      KERNEL=6.1, 6.12, rt, newest, fp or debug
      CPUS=2  NODES=1  MEMORY=2G  TIMEOUT=900
      ACCEL=auto, kvm or tcg  ICOUNT=1  PARALLEL=0
      APPEND='KERNEL OPTIONS'  ROOT=DIR

Documentation/testing.rst has more.
endef

help:
	@:$(info $(HELP))

include $(wildcard tools/packaging/*.mk)
