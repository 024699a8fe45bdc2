# SPDX-License-Identifier: GPL-2.0

LINKS := chain no-cfi signed signed-chain
LINKS_chain := -fno-omit-frame-pointer -momit-leaf-frame-pointer
LINKS_no-cfi := $(LINKS_chain) -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
LINKS_signed := -mbranch-protection=standard
LINKS_signed-chain := $(LINKS_chain) -mbranch-protection=pac-ret+leaf
