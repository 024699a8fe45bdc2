# SPDX-License-Identifier: GPL-2.0

# For perf, and for the frame chain.
PROGRAMS += programs/paths_fp
$(OUTPUT)/programs/paths_fp: programs/paths.c programs/spin.h
	$(call say,CC)$(LINK.c) -fno-omit-frame-pointer $< -o $@

# Elsewhere, new code needs more than a copy before it can run.
ifneq ($(ARCH),s390)
PROGRAMS := $(filter-out programs/overwrite,$(PROGRAMS))
endif

# This one is built on the tools' library, and only for the machine that builds it.
ifeq ($(ARCH),$(HOST_ARCH))
AGREE_PACKAGES := glib-2.0 libelf libdw libzstd libdeflate zlib liblzma libkmod capstone
$(OUTPUT)/programs/agree: ../$(O)/libstackprof.a
$(OUTPUT)/programs/agree: private CPPFLAGS += \
	$(patsubst -I%,-isystem%,$(shell pkg-config --cflags $(AGREE_PACKAGES)))
$(OUTPUT)/programs/agree: private LDLIBS += ../$(O)/libstackprof.a \
	$(shell pkg-config --libs $(AGREE_PACKAGES)) -liberty $(ZYDIS)

../$(O)/libstackprof.a:
	@$(MAKE) -C .. tools
else
PROGRAMS := $(filter-out programs/agree,$(PROGRAMS))
endif
