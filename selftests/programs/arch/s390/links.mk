# SPDX-License-Identifier: GPL-2.0

LINKS := chain no-cfi
LINKS_chain := -mbackchain
LINKS_no-cfi := $(LINKS_chain) -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables

PROGRAMS += programs/parked
$(OUTPUT)/programs/parked: programs/arch/s390/parked.c
	$(call say,CC)$(LINK.c) $< -o $@
