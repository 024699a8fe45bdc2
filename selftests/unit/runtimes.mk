# SPDX-License-Identifier: GPL-2.0
# The runtimes' walkers, on this machine's own processes.

ifeq ($(ARCH),x86_64)
UNIT_FIXTURES += $(O)/bin/sampler

$(O)/bin/sampler: $(call objects,selftests/oracle/sampler.c selftests/oracle/process.c) $(LIB)
	$(link)
endif
