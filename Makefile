# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets. kbuild reads Kbuild, not this file.

include tools/config.mk

# RUN is shell text: no make, this one or one below it, may expand it. The other
# variables of the command line still go down, through the environment.
unexport RUN
MAKEOVERRIDES :=

PREFIX ?= /usr/local
INSTALL_MOD_PATH ?= $(DESTDIR)
MODULE_BUILD := build/$(ARCH)-module
KBUILD = tools/scripts/kbuild

export ARCH HOST_ARCH CROSS_COMPILE

.PHONY: all module test-modules tools selftests deps install install-module install-tools man
.PHONY: vm unit check check-full demo bench lint clean help

all: module tools

module test-modules:
	+@tools/scripts/build-module $(if $(filter test-%,$@),--tests) $(MODULE_BUILD) $(KBUILD)
	@cp $(MODULE_BUILD)/stackprof.ko .

test-modules: module

tools:
	@$(MAKE) -f tools/Makefile

selftests:
	@$(MAKE) -C selftests

deps:
	@tools/scripts/deps libs build $(if $(KDIR),,headers) $(ARCH)

vm: export VM_COMMAND := $(value RUN)
vm:
	@selftests/vm/run "$$VM_COMMAND"

unit:
	@tools/scripts/deps libs build unit programs
	@$(MAKE) -f selftests/unit/Makefile

clean:
	rm -rf build demo stackprof.ko
