# SPDX-License-Identifier: GPL-2.0
# What the tests of the walker and of the table compiler need.

WORLD := $(call objects,selftests/unit/unwind/world.c)
UNIT_FIXTURES += $(addprefix $(O)/bin/,cfi-compare cfi-hidden cfi-damage infer-damage table-damage)

$(O)/tests/walker_test $(O)/tests/walker_link_test $(O)/bin/table-damage: $(WORLD)

$(O)/bin/cfi-compare $(O)/bin/cfi-hidden: $(O)/bin/cfi-%: $(O)/obj/selftests/unit/unwind/%.o $(LIB)
	$(link)

$(O)/bin/cfi-damage $(O)/bin/infer-damage $(O)/bin/table-damage: $(O)/bin/%-damage: \
		$(O)/obj/selftests/fuzz/%_fuzz.o $(call objects,selftests/unit/unwind/damage.c) $(LIB)
	$(link)
