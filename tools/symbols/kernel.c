// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/base/error.h"
#include "tools/elf/elf.h"
#include "tools/symbols/bpf.h"
#include "tools/symbols/kallsyms.h"
#include "tools/symbols/kernel.h"

/* Reading kallsyms again is slow, so it waits for this many times what it last took. */
#define REREAD_PAUSE_FACTOR	4
#define MAX_REREAD_PAUSE_US	(30L * G_USEC_PER_SEC)

/* A module keeps its range and its names until it is known to have been unloaded. */
struct module {
	struct binary binary;
	char *path;
	char *build_id;
	struct symtab *symbols;		/* NULL if it was gone before they could be read */
	bool unconfirmed;
};

/**
 * struct kernel_names - what is known of kernel addresses
 * @path: of kallsyms
 * @live: it is that of the running kernel
 * @binary: the kernel itself
 * @build_id: of @binary
 * @symbols: the latest reading, for the core and for code outside @modules
 * @bpf_then: if @live, the BPF programs at the time of @symbols
 * @bpf_now: and at the last look; NULL until a frame is outside the core and @modules
 * @awaits_reading: such a frame came too soon after the last reading to have another
 * @modules: of struct module, with no overlaps
 * @other: the binary of the last match outside the core and @modules
 * @read_at: when @symbols was read
 * @pause: how long after that it may be read again
 * @problem: why there are no names, until the user has been told
 */
struct kernel_names {
	char *path;
	bool live;
	struct binary binary;
	char *build_id;
	struct kallsyms *symbols;
	struct bpf_list *bpf_then;
	struct bpf_list *bpf_now;
	bool awaits_reading;
	GPtrArray *modules;
	struct binary other;
	s64 read_at;
	s64 pause;
	char *problem;
};

/* From a file of ELF notes in this machine's byte order. */
static char *read_build_id(const char *path)
{
	g_autofree char *notes = NULL;
	size_t size = 0;
	u64 at = 0;

	g_file_get_contents(path, &notes, &size, NULL);
	while (at + sizeof(GElf_Nhdr) <= size) {
		const GElf_Nhdr *note = (GElf_Nhdr *)(notes + at);
		u64 description = at + sizeof(*note) + ((note->n_namesz + 3ULL) & ~3ULL);

		at = description + ((note->n_descsz + 3ULL) & ~3ULL);
		if (at <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return elf_build_id_text(notes + description, note->n_descsz);
	}
	return g_strdup("");
}

static GHashTable *list_modules(const struct kernel_names *kernel)
{
	g_autofree char *folder = g_path_get_dirname(kernel->path);
	g_autofree char *path = g_build_filename(folder, "modules", NULL);
	g_autofree char *text = NULL;

	return modules_parse(g_file_get_contents(path, &text, NULL, NULL) ? text : "");
}

static bool read_symbols(struct kernel_names *kernel, GError **error)
{
	s64 began = g_get_monotonic_time();
	struct bpf_list *programs = kernel->live ? bpf_list_read() : NULL;
	struct kallsyms *symbols;
	char *text;

	if (!g_file_get_contents(kernel->path, &text, NULL, error)) {
		bpf_list_free(programs);
		return false;
	}
	symbols = kallsyms_parse(text);
	kernel->read_at = g_get_monotonic_time();
	kernel->pause = REREAD_PAUSE_FACTOR * (kernel->read_at - began);
	/* If kptr_restrict was raised meanwhile, what we have is still good. */
	if (symbols->hidden && kernel->symbols) {
		kallsyms_free(symbols);
		bpf_list_free(programs);
		return false;
	}
	kallsyms_free(kernel->symbols);
	kernel->symbols = symbols;
	bpf_list_free(kernel->bpf_then);
	kernel->bpf_then = programs;
	return true;
}

static void free_module(void *data)
{
	struct module *module = data;

	symtab_free(module->symbols);
	g_free(module->build_id);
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

static struct module *add_module(struct kernel_names *kernel, const char *name,
				 const struct module_range *range, bool has_symbols)
{
	g_autofree char *notes = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
	struct module *module = g_new0(struct module, 1);

	module->path = g_strdup_printf("[%s]", name);
	module->build_id = kernel->live && has_symbols ? read_build_id(notes) : g_strdup("");
	module->binary = kernel->binary;
	module->binary.path = module->path;
	module->binary.build_id = module->build_id;
	module->binary.text_start = range->start;
	module->binary.text_end = range->start + range->size;
	if (has_symbols)
		module->symbols = copy_symbols(kernel, name, &module->binary);
	g_ptr_array_add(kernel->modules, module);
	return module;
}

/*
 * Since Linux 6.4 the listed size counts data that lies elsewhere, so the range would
 * take in the neighbours. The text ends with the last function that has none before it.
 */
static u64 text_size(const struct kernel_names *kernel, const char *name,
		     const struct module_range *listed)
{
	const struct symtab *owned = g_hash_table_lookup(kernel->symbols->owners, name);
	size_t i, count = 0;
	const struct symbol *symbols = owned ? symtab_symbols(owned, &count) : NULL;
	u64 size = 0;

	for (i = 0; i < count; i++) {
		u64 offset = symbols[i].start - listed->start;

		if (offset < listed->size && (!size || offset == size))
			size = offset + symbols[i].size;
	}
	return MIN(size, listed->size);
}

static void add_listed_modules(struct kernel_names *kernel)
{
	g_autoptr(GHashTable) listed = list_modules(kernel);
	struct module_range *range;
	GHashTableIter iterator;
	char *name;

	g_hash_table_iter_init(&iterator, listed);
	while (g_hash_table_iter_next(&iterator, (void **)&name, (void **)&range)) {
		range->size = text_size(kernel, name, range);
		add_module(kernel, name, range, true);
	}
}

static char *explain_hidden(const struct kernel_names *kernel)
{
	if (!kernel->live)
		return g_strdup("kptr_restrict hid their addresses when the symbols were saved");
	return g_strdup_printf("kernel.kptr_restrict hides the addresses in %s; %s", kernel->path,
			       "run \"sysctl kernel.kptr_restrict=1\" and record as root");
}

struct kernel_names *kernel_names_new(const char *kallsyms, bool live)
{
	struct kernel_names *kernel = g_new0(struct kernel_names, 1);
	g_autoptr(GError) error = NULL;

	kernel->path = g_strdup(kallsyms);
	kernel->live = live;
	kernel->modules = g_ptr_array_new_with_free_func(free_module);
	kernel->build_id = live ? read_build_id("/sys/kernel/notes") : g_strdup("");
	kernel->binary = native_binary(BINARY_KERNEL, "[kernel.kallsyms]");
	kernel->binary.build_id = kernel->build_id;
	if (!kallsyms || !read_symbols(kernel, &error)) {
		kernel->problem = error ? g_strdup(error->message) : NULL;
		return kernel;
	}
	if (kernel->symbols->hidden) {
		kernel->problem = explain_hidden(kernel);
		return kernel;
	}
	if (live && !kernel->symbols->text_start)
		kernel->problem = g_strdup_printf("%s is empty; a container or sandbox may mask it",
						  kallsyms);
	if (kernel->symbols->word)
		kernel->binary.word = kernel->symbols->word;
	kernel->binary.text_start = kernel->symbols->text_start;
	kernel->binary.text_end = kernel->symbols->text_end;
	if (live)
		add_listed_modules(kernel);
	/* The first address that nothing explains is worth a second reading at once. */
	kernel->pause = 0;
	return kernel;
}

void kernel_names_free(struct kernel_names *kernel)
{
	g_ptr_array_unref(kernel->modules);
	kallsyms_free(kernel->symbols);
	bpf_list_free(kernel->bpf_then);
	bpf_list_free(kernel->bpf_now);
	g_free((char *)kernel->other.path);
	g_free(kernel->build_id);
	g_free(kernel->problem);
	g_free(kernel->path);
	g_free(kernel);
}

bool kernel_names_hidden(const struct kernel_names *kernel)
{
	return kernel->symbols && kernel->symbols->hidden;
}

static bool is_loaded_at(const struct kernel_names *kernel, const char *name, u64 start)
{
	g_autoptr(GHashTable) listed = list_modules(kernel);
	const struct module_range *range = g_hash_table_lookup(listed, name);

	return range && range->start == start;
}

void kernel_names_module_event(struct kernel_names *kernel, const char *name, u64 start, u64 size)
{
	bool has_symbols = kernel->symbols;
	struct module *module;
	guint i;

	if (kernel_names_hidden(kernel))
		return;
	for (i = kernel->modules->len; i--;) {
		const struct module *old = g_ptr_array_index(kernel->modules, i);

		if (old->binary.text_start < start + MAX(size, 1) && start < old->binary.text_end)
			g_ptr_array_remove_index(kernel->modules, i);
	}
	if (!size) {
		if (kernel->symbols)
			g_hash_table_remove(kernel->symbols->owners, name);
		return;
	}

	if (has_symbols && kernel->live)
		has_symbols = is_loaded_at(kernel, name, start) && read_symbols(kernel, NULL) &&
			      is_loaded_at(kernel, name, start);
	module = add_module(kernel, name, &(struct module_range){ start, size }, has_symbols);
	module->unconfirmed = has_symbols && kernel->live;
}

void kernel_names_confirm_modules(struct kernel_names *kernel)
{
	for (guint i = 0; i < kernel->modules->len; i++)
		((struct module *)kernel->modules->pdata[i])->unconfirmed = false;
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
		if (find_in(module->symbols, address, match) && module->unconfirmed)
			match->validity = NEVER_SURE;
		return true;
	}
	return false;
}

static bool is_within(struct kernel_names *kernel, const char *owner, const struct match *match,
		      u64 address)
{
	const struct bpf_function *function;

	/* A page holds each trampoline, and each batch of instructions that kprobes displaced. */
	if (g_str_has_prefix(owner, "__builtin__"))
		return address - match->start < KALLSYMS_DEFAULT_SIZE;
	if (strcmp(owner, "bpf") != 0 || !kernel->live)
		return true;
	function = bpf_list_find(kernel->bpf_then, match->start);
	return address - match->start < (function ? function->size : KALLSYMS_DEFAULT_SIZE);
}

/* BPF programs, trampolines, the init code of a module, and modules that we were not told of. */
static bool find_elsewhere(struct kernel_names *kernel, u64 address, struct match *match)
{
	GHashTableIter iterator;
	struct symtab *table;
	struct match found;
	char *owner;

	g_hash_table_iter_init(&iterator, kernel->symbols->owners);
	while (g_hash_table_iter_next(&iterator, (void **)&owner, (void **)&table)) {
		const struct symbol *symbols;
		size_t count;

		if (!find_in(table, address, &found) || !is_within(kernel, owner, &found, address))
			continue;
		symbols = symtab_symbols(table, &count);
		g_free((char *)kernel->other.path);
		kernel->other = kernel->binary;
		kernel->other.path = g_strdup_printf("[%s]", owner);
		kernel->other.build_id = "";
		kernel->other.text_start = symbols[0].start;
		kernel->other.text_end = symbols[count - 1].start + symbols[count - 1].size;
		*match = (struct match){ &kernel->other, found.name, found.start, 0 };
		return true;
	}
	return false;
}

/* The kernel does not tell when BPF code is replaced. But a new program has a new id. */
static struct validity judge_generated(const struct kernel_names *kernel, const struct match *match,
				       u64 address)
{
	const bool is_bpf = !strcmp(match->binary->path, "[bpf]");
	const struct bpf_function *then, *now;

	if (!kernel->live || kernel->bpf_now->denied)
		return is_bpf ? NEVER_SURE : (struct validity){};

	then = bpf_list_find(kernel->bpf_then, address);
	now = bpf_list_find(kernel->bpf_now, address);
	if (then && now && then->program == now->program)
		return (struct validity){ .from = now->loaded_at };
	/* A trampoline has no id, but comes with a program. */
	if (then || now || (is_bpf && kernel->bpf_then->newest != kernel->bpf_now->newest))
		return NEVER_SURE;
	return (struct validity){};
}

static bool may_reread(const struct kernel_names *kernel)
{
	return g_get_monotonic_time() - kernel->read_at >= kernel->pause;
}

static bool find_generated(struct kernel_names *kernel, u64 address, struct match *match)
{
	if (!find_elsewhere(kernel, address, match))
		return false;
	match->validity = judge_generated(kernel, match, address);
	return true;
}

/* A program that has gone, with nothing in its place, keeps its name as a guess. */
static bool reading_may_help(const struct kernel_names *kernel, const struct match *match,
			     u64 address)
{
	return match->validity.from == NEVER_SURE.from && !kernel->bpf_now->denied &&
	       (bpf_list_find(kernel->bpf_now, address) ||
		!bpf_list_find(kernel->bpf_then, address));
}

static void find_outside_modules(struct kernel_names *kernel, u64 address, struct match *match)
{
	const struct match unknown = *match;
	const s64 pause = kernel->pause;
	bool found;

	if (kernel->live && !kernel->bpf_now)
		kernel->bpf_now = bpf_list_read();
	found = find_generated(kernel, address, match);
	if (!kernel->live || (found && !reading_may_help(kernel, match, address)))
		return;
	if (!may_reread(kernel)) {
		kernel->awaits_reading |= found || bpf_list_find(kernel->bpf_now, address);
		return;
	}

	read_symbols(kernel, NULL);
	*match = unknown;
	if (!find_generated(kernel, address, match))
		kernel->pause = MAX(kernel->pause, MIN(2 * pause, MAX_REREAD_PAUSE_US));
}

bool kernel_names_changed(struct kernel_names *kernel)
{
	struct bpf_list *before = kernel->bpf_now;
	bool changed = kernel->awaits_reading && may_reread(kernel);

	if (!before)
		return false;
	kernel->awaits_reading &= !changed;
	kernel->bpf_now = bpf_list_read();
	changed |= !bpf_lists_equal(before, kernel->bpf_now);
	bpf_list_free(before);
	return changed;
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
		find_outside_modules(kernel, address, &match);
	return match;
}
