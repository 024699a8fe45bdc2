# SPDX-License-Identifier: GPL-2.0
# The program behind walker_bench.sh. Paths are relative to the top of the tree.

include tools/Makefile
include selftests/unit/oracle.mk

.DEFAULT_GOAL := $(O)/bench/walker-bench
TOOL_LIBS += -lunwind-ptrace -lunwind-generic

$(.DEFAULT_GOAL): $(call objects,$(wildcard selftests/bench/walker/*.c)) $(TRACEE) $(LIB)
	$(link)
