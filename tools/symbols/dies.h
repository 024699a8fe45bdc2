/* SPDX-License-Identifier: GPL-2.0 */
/* Names from the entries of DWARF, its DIEs. */
#ifndef _STACKPROF_DIES_H
#define _STACKPROF_DIES_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>

#include "tools/base/base.h"

#define MAX_NESTING	256

/* Of @die, or of what it is an instance or the definition of. NULL if there is none. */
const char *die_string(Dwarf_Die *die, unsigned int attribute);
const char *die_linkage_name(Dwarf_Die *die);
bool die_number(Dwarf_Die *die, unsigned int attribute, Dwarf_Word *value);

/* A new string: its name, after those of the namespaces, classes and functions around it. */
char *die_scoped_name(Dwarf_Die *die);

typedef void die_visitor_t(void *context, Dwarf_Die *function);

/* Calls @visit for each function in @unit that may have code. */
void die_visit_functions(Dwarf_Die *unit, die_visitor_t *visit, void *context);

#endif /* _STACKPROF_DIES_H */
