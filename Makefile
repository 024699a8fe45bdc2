# SPDX-License-Identifier: GPL-2.0

include tools/config.mk

.PHONY: all tools unit clean
all: tools

tools:
	@$(MAKE) -f tools/Makefile

unit:
	@$(MAKE) -f selftests/unit/Makefile

clean:
	rm -rf build
