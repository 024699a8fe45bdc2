# SPDX-License-Identifier: GPL-2.0

$(OUTPUT)/programs/blink: private LDFLAGS += -static -nostartfiles -Wl,-e,main,--build-id=none

PROGRAMS += programs/stackprof-load
$(OUTPUT)/programs/stackprof-load: ../tools/loader/load.c $(wildcard ../uapi/*.h)
	$(call say,CC)$(LINK.c) $< -o $@
