# SPDX-License-Identifier: GPL-2.0
# For names_test.sh, which needs a C library to load things with.

ifndef STATIC
NAMES := $(OUTPUT)/programs/names
NAMES_FILES := alpha beta alpha.so beta.so stripped class host
PROGRAMS += $(NAMES_FILES:%=programs/names/%)

$(NAMES_FILES:%=$(NAMES)/%): $(HEADERS)

$(NAMES)/alpha $(NAMES)/beta: programs/names/spin.c
	$(call say,CC)$(LINK.c) -DSPIN=spin_$(@F) $< -o $@

$(NAMES)/alpha.so $(NAMES)/beta.so: programs/names/spin.c
	$(call say,CC)$(LINK.c) -DSPIN=spin_$(basename $(@F)) -shared -fPIC $< -o $@

$(NAMES)/class: programs/names/class.cc
	$(call say,CXX)$(filter-out -D_GNU_SOURCE=,$(LINK.c)) $< -o $@

# With its debug file, and the address that the function had.
$(NAMES)/stripped: $(NAMES)/alpha
	$(call say,STRIP)$(CROSS_COMPILE)objcopy --only-keep-debug $< $@.debug
	@$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@
	@$(CROSS_COMPILE)nm $< | sed -n 's/^0*\(.*\) t spin_alpha$$/\1/p' >$@.start
endif
