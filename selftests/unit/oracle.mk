# SPDX-License-Identifier: GPL-2.0
# The ptrace oracle, where this machine has a port of it.

TRACEE_ARCH := $(wildcard selftests/oracle/arch/$(ARCH).c)
TRACEE := $(call objects,selftests/oracle/tracee.c $(TRACEE_ARCH))

ifneq ($(TRACEE_ARCH),)
UNIT_FIXTURES += $(O)/bin/oracle $(O)/bin/snapshot

$(O)/bin/oracle: $(call objects,selftests/oracle/oracle.c selftests/oracle/shadow.c) $(TRACEE) $(LIB)
	$(link)

$(O)/bin/snapshot: $(call objects,selftests/oracle/snapshot.c) $(TRACEE) $(LIB)
	$(link)
endif
