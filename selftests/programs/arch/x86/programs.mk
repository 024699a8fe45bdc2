# SPDX-License-Identifier: GPL-2.0

ifeq ($(ARCH),x86_64)
PROGRAMS += programs/handmade programs/shapes-32 programs/flow-32 programs/shapes-fp programs/vcpu

$(OUTPUT)/programs/vcpu: programs/arch/x86/vcpu.c
	$(call say,CC)$(LINK.c) $< -o $@

$(OUTPUT)/programs/handmade: $(addprefix programs/arch/x86/,handmade.c frames.S frames.h) \
			    $(HEADERS)
	$(call say,CC)$(LINK.c) $(filter-out %.h,$^) -o $@

$(OUTPUT)/programs/%-32: programs/%.c $(HEADERS)
	$(call say,CC)$(LINK.c) -m32 -fno-pie -no-pie -idirafter /usr/include/$(TRIPLET) $< -o $@

$(OUTPUT)/programs/%-fp: programs/%.c $(HEADERS)
	$(call say,CC)$(LINK.c) -fno-omit-frame-pointer $< -o $@
endif
