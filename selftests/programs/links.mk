# SPDX-License-Identifier: GPL-2.0
# A port names its builds of links.c in LINKS, and the flags of each in LINKS_name.

include $(wildcard programs/arch/$(ARCH)/*.mk)
PROGRAMS += $(LINKS:%=programs/links-%)

$(OUTPUT)/programs/links-%: programs/links.c $(HEADERS) $(wildcard programs/arch/$(ARCH)/*.mk)
	$(call say,CC)$(LINK.c) $(LINKS_$*) $< -o $@
