# SPDX-License-Identifier: GPL-2.0
# chain.c once more, as it is built for those who walk frame chains.

PROGRAMS += programs/framed

$(OUTPUT)/programs/framed: programs/chain.c programs/spin.h programs/framed.mk
	$(call say,CC)$(LINK.c) -fno-omit-frame-pointer $(FRAMED_FLAGS_$(ARCH)) $< -o $@

FRAMED_FLAGS_s390 := -mbackchain
