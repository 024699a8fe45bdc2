# SPDX-License-Identifier: GPL-2.0
# The symbolizer as a command, for names_*_test.sh.

UNIT_FIXTURES += $(O)/bin/names-probe

$(O)/bin/names-probe: $(call objects,selftests/unit/names/probe.c) $(LIB)
	$(link)
