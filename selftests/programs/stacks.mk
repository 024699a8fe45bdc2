# SPDX-License-Identifier: GPL-2.0

$(OUTPUT)/programs/shapes: LDFLAGS += -Wl,-z,lazy
$(OUTPUT)/programs/flow: CFLAGS += -fno-align-functions -fno-reorder-functions

PROGRAMS += programs/twin2
$(OUTPUT)/programs/twin $(OUTPUT)/programs/twin2: LDFLAGS += -no-pie
$(OUTPUT)/programs/twin2: programs/twin.c programs/spin.h
	$(call say,CC)$(LINK.c) -DRIGHT $< -o $@

PROGRAMS += $(if $(STATIC),,programs/throws)
$(OUTPUT)/programs/throws: programs/throws.cc programs/scene.h programs/spin.h
	$(call say,CXX)$(CXX) $(filter-out -D_GNU_SOURCE=,$(CFLAGS)) $< -o $@

include programs/arch/x86/programs.mk
