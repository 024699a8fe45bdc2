# SPDX-License-Identifier: GPL-2.0
# Programs in other languages, in $(OUTPUT)/programs/runtimes. s390x has only the scripts.

ifndef STATIC
PROGRAMS += programs/runtimes/scripts programs/runtimes/libscribble.so
ifneq ($(filter x86_64 arm64,$(ARCH)),)
PROGRAMS += $(addprefix programs/runtimes/,classes libpoints.so points_go hot_go descent_go)
endif
endif

SUBJECTS := $(OUTPUT)/programs/runtimes
JDK := /usr/lib/jvm/java-17-openjdk-amd64

$(SUBJECTS)/scripts: $(wildcard $(addprefix programs/runtimes/,*.py *.js */Hot.java */*/hot.go))
	$(call say,COPY)cp $^ $(@D) && touch $@

$(SUBJECTS)/classes: $(wildcard programs/runtimes/java/*.java)
	$(call say,JAVAC)$(JDK)/bin/javac -d $@ $^ && touch $@

$(SUBJECTS)/libpoints.so: programs/runtimes/java/points_jni.c
	$(call say,CC)$(LINK.c) -shared -fPIC -I$(JDK)/include -I$(JDK)/include/linux $< -o $@

$(SUBJECTS)/libscribble.so: programs/runtimes/scribble.c $(HEADERS)
	$(call say,CC)$(LINK.c) -shared -fPIC -Wl,-z,now $< -o $@

go_build = $(call say,GO)go=$$(vm/fetch-go $(or $(GO_VERSION),1.19)) && cd $(<D) && \
	CGO_ENABLED=1 GO_CC=$(CC) GOARCH=$(subst x86_64,amd64,$(ARCH)) $$go build -o $(abspath $@)

$(SUBJECTS)/points_go: $(wildcard programs/runtimes/go/*.*)
	$(go_build)

$(SUBJECTS)/descent_go: programs/runtimes/go/descent/descent.go
	$(go_build)

$(SUBJECTS)/hot_go: programs/runtimes/go/hot/hot.go
	$(go_build) -ldflags='-s -w'
