# SPDX-License-Identifier: GPL-2.0

$(OUTPUT)/programs/flow: CFLAGS += -fno-align-functions -fno-reorder-functions

PROGRAMS += programs/twin2
$(OUTPUT)/programs/twin $(OUTPUT)/programs/twin2: LDFLAGS += -no-pie
$(OUTPUT)/programs/twin2: programs/twin.c $(HEADERS)
	$(call say,CC)$(LINK.c) -DRIGHT $< -o $@

ifdef STATIC
PROGRAMS := $(filter-out programs/flow programs/linkage,$(PROGRAMS))
else
PROGRAMS += programs/throws
endif

$(OUTPUT)/programs/throws: programs/throws.cc $(HEADERS)
	$(call say,CXX)$(CXX) -I.. $(filter-out -D_GNU_SOURCE=,$(CFLAGS)) $< -o $@ \
		-Wl,--wrap=__gxx_personality_v0

$(OUTPUT)/programs/linkage: $(OUTPUT)/programs/libresolved.so
$(OUTPUT)/programs/linkage: private LDLIBS += -L$(@D) -lresolved -Wl,-z,lazy,-rpath,'$$ORIGIN'
$(OUTPUT)/programs/libresolved.so: programs/linkage.c $(HEADERS)
	$(call say,CC)$(LINK.c) -DLIBRARY -shared -fPIC $< -o $@

include programs/arch/x86/programs.mk
