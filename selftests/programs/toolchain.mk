# SPDX-License-Identifier: GPL-2.0
# For toolchain_test.sh, each where its toolchain is installed.

ifneq ($(and $(STACKPROF_SLOW),$(filter $(HOST_ARCH),$(ARCH))),)
installed = $(if $(shell command -v $(1)),$(2))
linked = $(call installed,ld.$(1),$(addprefix linked-$(1).,pie no-pie static))
NO_EH_FRAME := -fno-asynchronous-unwind-tables -fno-unwind-tables

BUILD_no-hdr := -Wl,--no-eh-frame-hdr,--build-id=none
BUILD_frame := $(NO_EH_FRAME)
BUILD_zframe := $(NO_EH_FRAME) -gz

PROGRAMS += $(addprefix programs/,$(foreach linker,bfd gold lld mold,$(call linked,$(linker))) \
	built-no-hdr built-frame built-zframe built-split \
	goroutines-1.19 goroutines-1.26 $(call installed,rustc,panics))

$(OUTPUT)/programs/linked-%: programs/shapes.c $(HEADERS)
	$(call say,CC)$(LINK.c) -fuse-ld=$(subst ., -,$*) $< -o $@

$(OUTPUT)/programs/built-%: programs/shapes.c $(HEADERS)
	$(call say,CC)$(LINK.c) $(BUILD_$*) $< -o $@

$(OUTPUT)/programs/built-split: $(OUTPUT)/programs/built-frame
	$(call say,OBJCOPY)objcopy --only-keep-debug --compress-debug-sections $< $@.debug
	@objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(OUTPUT)/programs/goroutines-%: oracle/programs/spin.go
	$(call say,GO)go=$$(vm/fetch-go $*) && CGO_ENABLED=0 $$go build -o $@ $<

$(OUTPUT)/programs/panics: programs/panics.rs
	$(call say,RUSTC)MAKEFLAGS= rustc -O $< -o $@
endif
