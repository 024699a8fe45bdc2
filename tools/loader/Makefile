# SPDX-License-Identifier: GPL-2.0
# The table loader: static, and without the libraries of the other tools. make runs at the top.

include tools/config.mk

O ?= build/$(ARCH)
CFLAGS ?= -O2

.PHONY: loader
loader: $(O)/bin/stackprof-load $(O)/bin/stackprof-save
	@:

$(O)/bin/stackprof-save: tools/loader/stackprof-save
	@install -D $< $@

$(O)/bin/stackprof-load: tools/loader/load.c $(wildcard uapi/*.h)
	$(call say,LINK)$(CC) -I. -D_GNU_SOURCE $(CPPFLAGS) -std=gnu11 $(WARNINGS) $(CFLAGS) \
		-static $(LDFLAGS) -o $@ $<
