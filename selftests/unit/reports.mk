# SPDX-License-Identifier: GPL-2.0
# Makes recordings from text, for report_*_test.sh.

UNIT_FIXTURES += $(O)/bin/make-recording

$(O)/bin/make-recording: $(call objects,selftests/unit/reports/make_recording.c) $(LIB)
	$(link)
