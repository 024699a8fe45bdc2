# SPDX-License-Identifier: GPL-2.0
# The user tools. Paths are relative to the top of the tree, where make runs.

ifeq ($(wildcard tools/Makefile),)
.PHONY: all
all:
	@$(MAKE) -C .. tools
else

include tools/config.mk

O ?= build/$(ARCH)

# A cross build takes its libraries from SYSROOT, by default the guest's root.
ifneq ($(ARCH),$(HOST_ARCH))
ifeq ($(origin SYSROOT),undefined)
SYSROOT := $(shell selftests/vm/fetch root $(ARCH))
endif
PKG_CONFIG ?= PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLET)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig pkg-config
SYSROOT_FLAGS := $(if $(SYSROOT),--sysroot=$(SYSROOT))
endif
PKG_CONFIG ?= pkg-config
PROTOC ?= protoc-c
PACKAGES := glib-2.0 libelf libdw libtraceevent libtracecmd libzstd libdeflate \
	zlib liblzma libkmod ncursesw capstone libprotobuf-c libcurl

GLIB_OLDEST := 2.74

# As system headers, so that our warnings and linters leave them alone.
PACKAGE_CFLAGS := $(patsubst -I%,-isystem%,$(filter-out -D_XOPEN_SOURCE% -D_DEFAULT_SOURCE, \
	$(shell $(PKG_CONFIG) --cflags $(PACKAGES))))
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES))
ifneq ($(.SHELLSTATUS),0)
$(error a library is missing: run "make deps")
endif
# Each shared library adds to the start of every command. So only stackprof-push has libcurl,
# and protobuf-c is linked in where its archive is installed.
PROTOBUF_ARCHIVE := $(filter /%,$(shell $(CC) $(SYSROOT_FLAGS) -print-file-name=libprotobuf-c.a))
PACKAGE_LIBS := $(filter-out -lcurl,$(PACKAGE_LIBS))
PACKAGE_LIBS := $(PACKAGE_LIBS:-lprotobuf-c=$(or $(PROTOBUF_ARCHIVE),-lprotobuf-c))
ifneq ($(shell $(PKG_CONFIG) --atleast-version=$(GLIB_OLDEST) glib-2.0 || echo old),)
$(error stackprof needs GLib $(GLIB_OLDEST) or later, and this is \
	$(shell $(PKG_CONFIG) --modversion glib-2.0))
endif
# With these, the compiler warns of anything that is newer.
PACKAGE_CFLAGS += $(foreach bound,MIN_REQUIRED MAX_ALLOWED, \
	-DGLIB_VERSION_$(bound)=GLIB_VERSION_$(subst .,_,$(GLIB_OLDEST)))

CFLAGS ?= -O2 -g
TOOL_CPPFLAGS = -I. -isystem$(O)/gen -D_GNU_SOURCE -DSTACKPROF_VERSION='"$(VERSION)"' \
	$(if $(ZYDIS),-DHAVE_ZYDIS) $(PACKAGE_CFLAGS) $(CPPFLAGS)
TOOL_CFLAGS = -std=gnu11 -pthread $(SYSROOT_FLAGS) $(WARNINGS) $(CFLAGS) $(SANITIZE)
TOOL_LDFLAGS = -Wl,--as-needed $(LDFLAGS)
TOOL_LIBS = $(PACKAGE_LIBS) $(ZYDIS) -liberty -lm $(LDLIBS)

objects = $(patsubst %.c,$(O)/obj/%.o,$(1))
link = $(call say,LINK)$(CC) $(TOOL_CFLAGS) $(TOOL_LDFLAGS) -o $@ \
	$(filter %.o,$^) $(filter %.a,$^) $(TOOL_LIBS)

LIB_SOURCES := $(filter-out tools/cmd/% tools/loader/%,$(wildcard tools/*/*.c tools/*/*/*.c)) \
	$(wildcard module/walker/*.c module/runtime/*.c module/runtime/*/*.c module/arch/*/abi.c)
CAT_SOURCES := tools/cmd/cat.c
PUSH_SOURCES := tools/cmd/sender.c
CMD_SOURCES := $(filter-out $(CAT_SOURCES) $(PUSH_SOURCES),$(wildcard tools/cmd/*.c))
PROTOS := $(wildcard tools/*/*.proto)
GENERATED := $(PROTOS:%.proto=$(O)/gen/%.pb-c.c)
LIB := $(O)/libstackprof.a
BINARIES := $(O)/bin/stackprof $(addprefix $(O)/bin/stackprof-,cat push save)

.PHONY: tools
tools: $(LIB) $(BINARIES)
	@:

$(O)/bin/stackprof: $(call objects,$(CMD_SOURCES)) $(LIB)
	$(link)

$(O)/bin/stackprof-cat: $(call objects,$(CAT_SOURCES)) $(LIB)
	$(link)

$(O)/bin/stackprof-push: $(call objects,$(PUSH_SOURCES)) $(LIB)
	$(link) -lcurl

$(O)/bin/stackprof-save: tools/loader/stackprof-save
	@install -D $< $@

# Says nothing, as print-flags needs it. The header is made along with the source.
$(GENERATED): $(O)/gen/%.pb-c.c: %.proto
	@mkdir -p $(O)/gen && $(PROTOC) --c_out=$(O)/gen $<

# The compiler's dependency files leave out system headers, as which these are included.
$(call objects,$(shell grep -lE 'pb-c\.h|otlp_dictionary\.h' /dev/null $(LIB_SOURCES))): $(GENERATED)

$(call remember,$(O)/sources,$(LIB_SOURCES) $(CMD_SOURCES) $(PROTOS))
$(LIB): $(call objects,$(LIB_SOURCES) $(GENERATED)) $(O)/sources
	$(call say,AR)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(call remember,$(O)/flags,$(CC) $(TOOL_CPPFLAGS) $(filter-out -Werror,$(TOOL_CFLAGS)) $(LDFLAGS))
$(O)/obj/%.o: %.c $(O)/flags
	$(call say,CC)$(CC) $(TOOL_CPPFLAGS) $(TOOL_CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: print-flags
print-flags: $(GENERATED)
	@printf '%s\n' $(TOOL_CPPFLAGS) $(TOOL_CFLAGS)

# The compiler's dependency files do not see .incbin.
$(call objects,$(shell grep -l incbin /dev/null $(LIB_SOURCES))): $(wildcard tools/sink/assets/*)

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)

endif
