// SPDX-License-Identifier: GPL-2.0
#define SPIN spin_in_other
#include "names_spin.h"
