// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/base/error.h"
#include "tools/symbols/kallsyms.h"
#include "tools/symbols/kernel.h"

/* A module keeps its range and its names until another is loaded there. */
struct module {
	struct binary binary;
	char *path;
	struct symtab *symbols;
};

/**
 * struct kernel_names - what is known of kernel addresses
 * @binary: the kernel itself
 * @symbols: for the core and for code outside @modules; NULL if they could not be read
 * @modules: of struct module, with no overlaps
 * @other: the binary of the last match outside the core and @modules
 * @problem: why there are no names, until the user has been told
 */
struct kernel_names {
	struct binary binary;
	struct kallsyms *symbols;
	GPtrArray *modules;
	struct binary other;
	char *problem;
};

static void free_module(void *data)
{
	struct module *module = data;

	symtab_free(module->symbols);
	g_free(module->path);
	g_free(module);
}

/* A copy of the symbols that @name has in the range of @module. */
static struct symtab *copy_symbols(const struct kernel_names *kernel, const char *name,
				   const struct binary *module)
{
	const struct symtab *owned = g_hash_table_lookup(kernel->symbols->owners, name);
	struct symtab *copy = symtab_new();
	size_t i, count = 0;
	const struct symbol *symbols = owned ? symtab_symbols(owned, &count) : NULL;

	for (i = 0; i < count; i++)
		if (symbols[i].start >= module->text_start && symbols[i].start < module->text_end)
			symtab_add(copy, &symbols[i]);
	symtab_finish(copy);
	symtab_copy_names(copy);
	return copy;
}

struct kernel_names *kernel_names_new(const char *kallsyms)
{
	struct kernel_names *kernel = g_new0(struct kernel_names, 1);
	g_autoptr(GError) error = NULL;
	char *text;

	kernel->modules = g_ptr_array_new_with_free_func(free_module);
	kernel->binary = native_binary(BINARY_KERNEL, "[kernel.kallsyms]");
	if (!kallsyms || !g_file_get_contents(kallsyms, &text, NULL, &error)) {
		kernel->problem = error ? g_strdup(error->message) : NULL;
		return kernel;
	}
	kernel->symbols = kallsyms_parse(text);
	if (kernel->symbols->hidden) {
		kernel->problem =
			g_strdup("kptr_restrict hid their addresses when the symbols were saved");
		return kernel;
	}
	if (kernel->symbols->word)
		kernel->binary.word = kernel->symbols->word;
	kernel->binary.text_start = kernel->symbols->text_start;
	kernel->binary.text_end = kernel->symbols->text_end;
	return kernel;
}

void kernel_names_free(struct kernel_names *kernel)
{
	if (!kernel)
		return;
	g_ptr_array_unref(kernel->modules);
	kallsyms_free(kernel->symbols);
	g_free((char *)kernel->other.path);
	g_free(kernel->problem);
	g_free(kernel);
}

bool kernel_names_hidden(const struct kernel_names *kernel)
{
	return kernel->symbols && kernel->symbols->hidden;
}

void kernel_names_module_event(struct kernel_names *kernel, const char *name, u64 start, u64 size)
{
	struct module *module;
	guint i;

	if (kernel_names_hidden(kernel))
		return;
	for (i = kernel->modules->len; i--;) {
		const struct module *old = g_ptr_array_index(kernel->modules, i);

		if (old->binary.text_start < start + size && start < old->binary.text_end)
			g_ptr_array_remove_index(kernel->modules, i);
	}

	module = g_new0(struct module, 1);
	module->path = g_strdup_printf("[%s]", name);
	module->binary = kernel->binary;
	module->binary.path = module->path;
	module->binary.text_start = start;
	module->binary.text_end = start + size;
	if (kernel->symbols)
		module->symbols = copy_symbols(kernel, name, &module->binary);
	g_ptr_array_add(kernel->modules, module);
}

static bool find_in(const struct symtab *table, u64 address, struct match *match)
{
	const struct symbol *symbol = table ? symtab_find(table, address) : NULL;

	if (symbol) {
		match->name = symbol->name;
		match->start = symbol->start;
	}
	return symbol;
}

static bool find_in_modules(const struct kernel_names *kernel, u64 address, struct match *match)
{
	guint i;

	for (i = 0; i < kernel->modules->len; i++) {
		const struct module *module = g_ptr_array_index(kernel->modules, i);

		if (address < module->binary.text_start || address >= module->binary.text_end)
			continue;
		match->binary = &module->binary;
		match->base = module->binary.text_start;
		find_in(module->symbols, address, match);
		return true;
	}
	return false;
}

/* A page holds each trampoline, and each batch of instructions that kprobes displaced. */
static bool is_within(const char *owner, const struct match *match, u64 address)
{
	return !g_str_has_prefix(owner, "__builtin__") ||
	       address - match->start < KALLSYMS_DEFAULT_SIZE;
}

/* BPF programs, trampolines, the init code of a module, and modules that we were not told of. */
static void find_elsewhere(struct kernel_names *kernel, u64 address, struct match *match)
{
	GHashTableIter iterator;
	struct symtab *table;
	struct match found;
	char *owner;

	g_hash_table_iter_init(&iterator, kernel->symbols->owners);
	while (g_hash_table_iter_next(&iterator, (void **)&owner, (void **)&table)) {
		const struct symbol *symbols;
		size_t count;

		if (!find_in(table, address, &found) || !is_within(owner, &found, address))
			continue;
		symbols = symtab_symbols(table, &count);
		g_free((char *)kernel->other.path);
		kernel->other = kernel->binary;
		kernel->other.path = g_strdup_printf("[%s]", owner);
		kernel->other.text_start = symbols[0].start;
		kernel->other.text_end = symbols[count - 1].start + symbols[count - 1].size;
		*match = (struct match){ &kernel->other, found.name, found.start, 0 };
		/* The kernel does not tell when BPF code is replaced. */
		if (!strcmp(owner, "bpf"))
			match->validity = NEVER_SURE;
		return;
	}
}

struct match kernel_names_find(struct kernel_names *kernel, u64 address)
{
	struct match match = { .binary = &kernel->binary, .start = address };

	if (kernel->problem)
		notice("kernel frames have no names: %s", kernel->problem);
	g_clear_pointer(&kernel->problem, g_free);
	if (kernel_names_hidden(kernel) || address == STACKPROF_ADDRESS_GUEST ||
	    find_in_modules(kernel, address, &match))
		return match;
	if (kernel->symbols && !find_in(kernel->symbols->core, address, &match))
		find_elsewhere(kernel, address, &match);
	return match;
}
