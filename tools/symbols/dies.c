// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/symbols/dies.h"

#define MAX_ORIGINS	16
#define MAX_SCOPES	32

/* Steps to the DIE that @die is an instance or the definition of. */
static bool follow_origin(Dwarf_Die *die)
{
	Dwarf_Attribute origin;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &origin) &&
	    !dwarf_attr(die, DW_AT_specification, &origin))
		return false;
	/* libdw 0.188 looks for DWARF 5's form in the wrong file. GNU's means the same. */
	if (origin.form == DW_FORM_ref_sup4)
		origin.form = DW_FORM_GNU_ref_alt;
	return origin.form != DW_FORM_ref_sup8 && dwarf_formref_die(&origin, die);
}

const char *die_string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Die holder = *die;

	for (int steps = 0; !dwarf_attr(&holder, attribute, &found); steps++)
		if (steps == MAX_ORIGINS || !follow_origin(&holder))
			return NULL;
	return dwarf_formstring(&found);
}

const char *die_linkage_name(Dwarf_Die *die)
{
	return die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);
}

bool die_number(Dwarf_Die *die, unsigned int attribute, Dwarf_Word *value)
{
	Dwarf_Attribute found;

	return !dwarf_formudata(dwarf_attr(die, attribute, &found), value);
}

static bool is_class(int tag)
{
	return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_named_scope(int tag)
{
	return is_class(tag) || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_subprogram;
}

/* A DIE does not know its parent. But it lies between that and the parent's next sibling. */
static bool find_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Die parent, child, next;
	bool found = false;

	if (!dwarf_diecu(die, &parent, NULL, NULL))
		return false;
	for (int depth = 0; depth < MAX_NESTING && !dwarf_child(&parent, &child); depth++) {
		while (child.addr < die->addr && !dwarf_siblingof(&child, &next) &&
		       next.addr <= die->addr)
			child = next;
		if (child.addr >= die->addr)
			return found && child.addr == die->addr;
		parent = child;
		if (is_named_scope(dwarf_tag(&parent))) {
			*scope = parent;
			found = true;
		}
	}
	return false;
}

static void count_unnamed(Dwarf_Die *parent, const Dwarf_Die *last, int depth, unsigned int *count)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_lexical_block)
			count_unnamed(&die, last, depth + 1, count);
		else
			*count += is_class(dwarf_tag(&die)) && !dwarf_hasattr(&die, DW_AT_name) &&
				  die.addr <= last->addr;
	} while (die.addr < last->addr && !dwarf_siblingof(&die, &die));
}

/* Classes without a name are numbered within their scope, much as the demangler has them. */
static void prepend_name(GString *text, Dwarf_Die *die, Dwarf_Die *scope)
{
	const char *name = die_string(die, DW_AT_name);
	g_autofree char *made_up = NULL;
	unsigned int number = 0;
	Dwarf_Die unit;

	if (!name && is_class(dwarf_tag(die))) {
		count_unnamed(scope ?: dwarf_diecu(die, &unit, NULL, NULL), die, 0, &number);
		made_up = g_strdup_printf("{%s#%u}", g_str_has_prefix(text->str, "operator()") ?
					  "lambda" : "unnamed type", number);
	} else if (!name) {
		name = dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "";
	}
	if (text->len)
		g_string_prepend(text, "::");
	g_string_prepend(text, name ?: made_up);
}

char *die_scoped_name(Dwarf_Die *die)
{
	GString *text = g_string_new(NULL);
	Dwarf_Die declaration = *die, scope;
	bool has_scope = true;

	for (int depth = 0; has_scope && depth < MAX_SCOPES; depth++) {
		Dwarf_Die named = declaration;

		for (int steps = 0; steps < MAX_ORIGINS && follow_origin(&declaration); steps++)
			;
		has_scope = find_scope(&declaration, &scope);
		prepend_name(text, &named, has_scope ? &scope : NULL);
		if (!text->len)
			break;
		declaration = scope;
	}
	return g_string_free(text, FALSE);
}

static void visit_functions(Dwarf_Die *parent, int depth, die_visitor_t *visit, void *context)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			visit(context, &die);
		/* Lambdas and nested functions are inside other functions. */
		if (is_named_scope(tag) || tag == DW_TAG_lexical_block)
			visit_functions(&die, depth + 1, visit, context);
	} while (!dwarf_siblingof(&die, &die));
}

void die_visit_functions(Dwarf_Die *unit, die_visitor_t *visit, void *context)
{
	visit_functions(unit, 0, visit, context);
}
