# SPDX-License-Identifier: GPL-2.0
# What every makefile of the project shares.

VERSION := 0.1.0

HOST_ARCH := $(patsubst aarch64,arm64,$(patsubst s390x,s390,$(patsubst sh4%,sh,$(shell uname -m))))
ARCH ?= $(HOST_ARCH)

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin CXX),default)
CXX := $(CROSS_COMPILE)g++
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare $(if $(WERROR),-Werror)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SUFFIXES:

# Starts a recipe: makes the target's folder, and prints one short line unless V=1.
say = @mkdir -p $(@D); $(if $(V),set -x;,$(if $(QUIET),,printf '  %-8s%s\n' $(1) $@;))

# $(call remember,FILE,TEXT) rewrites FILE when TEXT changes, for targets to depend on.
same = $(and $(findstring x$(1),x$(2)),$(findstring x$(2),x$(1)))
remember = $(if $(call same,$(strip $(file <$(1)) .),$(strip $(2) ; .)),, \
	$(shell mkdir -p $(dir $(1)))$(file >$(1),$(2) ;))
