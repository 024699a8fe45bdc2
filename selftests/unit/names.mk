# SPDX-License-Identifier: GPL-2.0
# For the names_* tests: the symbolizer as a command, and a file to look at.

UNIT_FIXTURES += $(O)/bin/names-probe $(O)/names-sample

$(O)/bin/names-probe: $(call objects,selftests/unit/names/probe.c) $(LIB)
	$(link)

# Dense, so that damage at random places hits something.
$(O)/names-sample: selftests/unit/names/sample.c
	$(call say,CC)$(CC) -O2 -g -shared -fPIC -nostdlib -o $@ $< \
		-Wl,-e,exported,--build-id=0x0123456789abcdef,-z,noseparate-code,-z,norelro
