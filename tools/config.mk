# SPDX-License-Identifier: GPL-2.0
# What every makefile of the project shares.

VERSION := 0.1.0

ALIASES := x86:x86_64 amd64:x86_64 aarch64:arm64 s390x:s390 sh4:sh sh4a:sh \
	riscv64:riscv ppc64:powerpc ppc64le:powerpc loongarch64:loongarch i686:i386 armv7l:arm
kernel_name = $(or $(patsubst $(1):%,%,$(filter $(1):%,$(ALIASES))),$(1))
HOST_ARCH := $(call kernel_name,$(shell uname -m))
ARCH ?= $(HOST_ARCH)
override ARCH := $(call kernel_name,$(ARCH))

TRIPLET_x86_64 := x86_64-linux-gnu
TRIPLET_arm64 := aarch64-linux-gnu
TRIPLET_s390 := s390x-linux-gnu
TRIPLET_sh := sh4-linux-gnu
TRIPLET := $(TRIPLET_$(ARCH))
ifneq ($(ARCH),$(HOST_ARCH))
CROSS_COMPILE ?= $(if $(TRIPLET),$(TRIPLET)-)
endif

# Zydis decodes x86, and Debian does not have it for every other machine.
ZYDIS := $(if $(filter x86_64 i386,$(ARCH)),-lZydis)

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin CXX),default)
CXX := $(CROSS_COMPILE)g++
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers $(if $(WERROR),-Werror)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SUFFIXES:

# Starts a recipe: makes the target's folder, and prints one short line unless V=1.
say = @mkdir -p $(@D); $(if $(V),set -x;,$(if $(QUIET),,printf '  %-8s%s\n' $(1) $@;))

# $(call remember,FILE,TEXT) rewrites FILE when TEXT changes, for targets to depend on.
same = $(and $(findstring x$(1),x$(2)),$(findstring x$(2),x$(1)))
remember = $(if $(call same,$(strip $(file <$(1)) .),$(strip $(2) ; .)),, \
	$(shell mkdir -p $(dir $(1)))$(file >$(1),$(2) ;))
