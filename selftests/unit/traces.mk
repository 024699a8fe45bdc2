# SPDX-License-Identifier: GPL-2.0

$(O)/tests/events_test $(O)/tests/saved_test: $(call objects,selftests/unit/traces/forge.c)
