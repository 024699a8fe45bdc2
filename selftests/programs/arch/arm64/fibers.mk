# SPDX-License-Identifier: GPL-2.0

# A mark for the tests: glibc's swapcontext() starts by overwriting the link register,
# and has no CFI for that.
PROGRAMS += programs/swapcontext-hides-caller
$(OUTPUT)/programs/swapcontext-hides-caller:
	@mkdir -p $(@D)
	@touch $@
