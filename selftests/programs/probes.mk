# SPDX-License-Identifier: GPL-2.0
# Other allocators than the C library's that programs get by default.

ifndef STATIC
PROGRAMS += programs/allocs-static programs/news
ifneq ($(and $(STACKPROF_SLOW),$(filter $(HOST_ARCH),$(ARCH))),)
PROGRAMS += programs/allocs-musl programs/allocs-32 $(if $(shell command -v rustc),programs/boxes)
endif
endif

$(OUTPUT)/programs/allocs-static: programs/allocs.c programs/spin.h
	$(call say,CC)$(LINK.c) -static $< -o $@

$(OUTPUT)/programs/allocs-32: programs/allocs.c programs/spin.h
	$(call say,CC)$(LINK.c) -m32 $< -o $@

$(OUTPUT)/programs/allocs-musl: programs/allocs.c programs/spin.h
	$(call say,CC)musl-gcc $(CPPFLAGS) $(CFLAGS) $< -o $@

$(OUTPUT)/programs/news: programs/news.cc programs/spin.h
	$(call say,CXX)$(CROSS_COMPILE)g++ -O2 -g $< -o $@

$(OUTPUT)/programs/boxes: programs/boxes.rs
	$(call say,RUSTC)MAKEFLAGS= rustc -O $< -o $@
