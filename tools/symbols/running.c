// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/elf/elf.h"
#include "tools/symbols/bpf.h"
#include "tools/symbols/kallsyms.h"
#include "tools/symbols/kernel.h"
#include "tools/symbols/running.h"

#define MAX_IMAGE_BYTES		(256U << 20)
#define REMEMBERED_FUNCTIONS	1024
/* Reading all of kallsyms is slow, so the pause between two readings doubles up to this. */
#define LONGEST_PAUSE		(30 * NSEC_PER_SEC)

struct named_function {
	struct bpf_function function;
	char *name;
};

/**
 * struct running_kernel - see the header
 * @options: the symbolizer's
 * @symbol: the module's last answer
 * @checked: @hidden has been found out
 * @hidden: the kernel keeps its addresses from us
 * @binary: the kernel itself; its bounds are found at its first frame
 * @other: the binary of the last match outside it
 * @other_generation: for which a module was described in it
 * @strings: those of the binaries
 * @programs: the BPF programs at the last look; NULL until a frame may be in one
 * @remembered: BPF functions that were named, in case their programs go
 * @listed: all of kallsyms; NULL until a frame is in code that only that lists
 * @listed_until: when it may be read again
 * @pause: how long before that it was read
 */
struct running_kernel {
	const struct symbolizer_options *options;
	struct stackprof_symbol symbol;
	bool checked;
	bool hidden;
	struct binary binary;
	struct binary other;
	u32 other_generation;
	GStringChunk *strings;
	struct bpf_list *programs;
	struct named_function remembered[REMEMBERED_FUNCTIONS];
	struct kernel_names *listed;
	u64 listed_until;
	u64 pause;
};

/* From a file of ELF notes in this machine's byte order. */
static const char *read_build_id(struct running_kernel *kernel, const char *path)
{
	g_autofree char *notes = NULL;
	g_autofree char *id = NULL;
	size_t size = 0;
	u64 at = 0;

	g_file_get_contents(path, &notes, &size, NULL);
	while (!id && at + sizeof(GElf_Nhdr) <= size) {
		const GElf_Nhdr *note = (GElf_Nhdr *)(notes + at);
		u64 description = at + sizeof(*note) + ((note->n_namesz + 3ULL) & ~3ULL);

		at = description + ((note->n_descsz + 3ULL) & ~3ULL);
		if (at <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			id = elf_build_id_text(notes + description, note->n_descsz);
	}
	return g_string_chunk_insert_const(kernel->strings, id ?: "");
}

/* The first function tells, so this reads only the start of the file. */
static bool hides_addresses(const char *kallsyms)
{
	FILE *file = fopen(kallsyms, "re");
	char line[256], *type = NULL;
	u64 address = 0;

	while (file && (!type || g_ascii_tolower(type[1]) != 't') &&
	       fgets(line, sizeof(line), file))
		address = g_ascii_strtoull(line, &type, 16);
	if (file)
		fclose(file);
	return type && !address;
}

static const struct stackprof_symbol *ask(struct running_kernel *kernel, u64 address)
{
	kernel->symbol = (struct stackprof_symbol){ address };
	kernel->options->find_symbol(kernel->options->symbol_context, &kernel->symbol);
	return &kernel->symbol;
}

/* The kernel's own functions have such prefixes too, but no tag or number after them. */
static bool is_bpf(const char *name)
{
	if (g_str_has_prefix(name, "bpf_prog_"))
		return strspn(name + strlen("bpf_prog_"), "0123456789abcdef") == 16;
	return g_str_has_prefix(name, "bpf_trampoline_") &&
	       g_ascii_isdigit(name[strlen("bpf_trampoline_")]);
}

static bool is_in_image(const struct stackprof_symbol *symbol)
{
	return *symbol->name && !*symbol->module && !is_bpf(symbol->name);
}

/* The image has names from _stext on, and without a gap. @direction is 1 or -1. */
static u64 last_in_image(struct running_kernel *kernel, u64 address, s64 direction)
{
	for (s64 step = MAX_IMAGE_BYTES / 2; step; step /= 2)
		if (is_in_image(ask(kernel, address + direction * step)))
			address += direction * step;
	return address;
}

static void describe_image(struct running_kernel *kernel, u64 inside)
{
	kernel->binary.build_id = read_build_id(kernel, "/sys/kernel/notes");
	kernel->binary.text_start = last_in_image(kernel, inside, -1);
	kernel->binary.text_end = last_in_image(kernel, inside, 1) + 1;
	ask(kernel, inside);
}

/* Of one that has gone, the module still knows the range, and nobody the build id. */
static void describe_module(struct running_kernel *kernel, const struct stackprof_symbol *symbol)
{
	g_autofree char *notes = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id",
						 symbol->module);
	g_autofree char *path = g_strdup_printf("[%s]", symbol->module);
	struct module_range range = { symbol->module_start, symbol->module_size };
	struct binary *binary = &kernel->other;

	if (!range.size && !g_strcmp0(binary->path, path) &&
	    symbol->address - binary->text_start < binary->text_end - binary->text_start &&
	    kernel->other_generation == symbol->generation)
		return;
	*binary = native_binary(BINARY_KERNEL, g_string_chunk_insert_const(kernel->strings, path));
	if (!range.size) {
		range = module_find_range("/proc/modules", symbol->module);
		binary->build_id = read_build_id(kernel, notes);
	}
	binary->text_start = range.start;
	binary->text_end = range.start + range.size;
	kernel->other_generation = symbol->generation;
}

/*
 * The kernel does not tell when BPF code is replaced. But a new program has a new id, so the
 * name is that of a program that was listed before it was asked for, and is still there.
 */
static void judge_bpf(struct running_kernel *kernel, struct match *match, u64 address)
{
	const struct bpf_function *function = bpf_list_find(kernel->programs, address);
	struct named_function *slot;

	match->validity = NEVER_SURE;
	if (function && bpf_program_exists(function->program)) {
		match->validity.from = function->loaded_at;
		slot = &kernel->remembered[(function->start >> 6) % REMEMBERED_FUNCTIONS];
		g_free(slot->name);
		*slot = (struct named_function){ *function, g_strdup(match->name) };
	} else if (!function && !kernel->programs->denied &&
		   !g_str_has_prefix(match->name, "bpf_prog_")) {
		/* A trampoline has no id, but comes with a program. */
		match->validity.from = kernel->programs->last_load;
	}
}

/* A program that has gone keeps its name as a guess. Only kallsyms lists tracers' trampolines. */
static struct match find_unnamed(struct running_kernel *kernel, u64 address)
{
	struct match match;

	for (size_t i = 0; i < REMEMBERED_FUNCTIONS; i++) {
		const struct named_function *known = &kernel->remembered[i];

		if (address - known->function.start < known->function.size)
			return (struct match){ &kernel->other, known->name, known->function.start,
					       .validity = NEVER_SURE };
	}
	if (monotonic_now() >= kernel->listed_until) {
		kernel_names_free(kernel->listed);
		kernel->listed = kernel_names_new(kernel->options->kallsyms);
		kernel->pause = CLAMP(2 * kernel->pause, NSEC_PER_SEC, LONGEST_PAUSE);
		kernel->listed_until = monotonic_now() + kernel->pause;
	}
	match = kernel_names_find(kernel->listed, address);
	if (g_str_has_prefix(match.binary->path, "[__builtin__"))
		return match;
	return (struct match){ .binary = &kernel->binary, .start = address };
}

struct match running_kernel_find(struct running_kernel *kernel, u64 address)
{
	const struct stackprof_symbol *symbol = &kernel->symbol;
	struct match match = { .binary = &kernel->binary, .start = address };

	if (!kernel->checked && hides_addresses(kernel->options->kallsyms)) {
		kernel->hidden = true;
		notice("kernel frames have no names: %s %s; %s",
		       "kernel.kptr_restrict hides the addresses in", kernel->options->kallsyms,
		       "run \"sysctl kernel.kptr_restrict=1\" and record as root");
	}
	kernel->checked = true;
	if (kernel->hidden || address == STACKPROF_ADDRESS_GUEST)
		return match;

	if (is_in_image(ask(kernel, address))) {
		if (!kernel->binary.text_end)
			describe_image(kernel, address);
	} else if (*symbol->module) {
		describe_module(kernel, symbol);
		match.binary = &kernel->other;
		match.base = kernel->other.text_start;
	} else {
		kernel->other = native_binary(BINARY_KERNEL, "[bpf]");
		match.binary = &kernel->other;
		if (!kernel->programs) {
			kernel->programs = bpf_list_read();
			ask(kernel, address);
		}
		if (!*symbol->name || *symbol->module)
			return find_unnamed(kernel, address);
	}
	if (*symbol->name) {
		/* arm64 has these as aliases, for code that also runs before relocation. */
		match.name = symbol->name + (g_str_has_prefix(symbol->name, "__pi_") ? 5 : 0);
		match.start = symbol->start;
	}
	if (is_bpf(symbol->name) && !*symbol->module)
		judge_bpf(kernel, &match, address);
	return match;
}

bool running_kernel_hidden(const struct running_kernel *kernel)
{
	return kernel->hidden;
}

bool running_kernel_changed(struct running_kernel *kernel)
{
	struct bpf_list *before = kernel->programs;
	bool changed;

	if (!before)
		return false;
	kernel->programs = bpf_list_read();
	changed = !bpf_lists_equal(before, kernel->programs);
	bpf_list_free(before);
	return changed;
}

struct running_kernel *running_kernel_new(const struct symbolizer_options *options)
{
	struct running_kernel *kernel = g_new0(struct running_kernel, 1);

	kernel->options = options;
	kernel->binary = native_binary(BINARY_KERNEL, "[kernel.kallsyms]");
	kernel->strings = g_string_chunk_new(1024);
	return kernel;
}

void running_kernel_free(struct running_kernel *kernel)
{
	if (!kernel)
		return;
	for (size_t i = 0; i < REMEMBERED_FUNCTIONS; i++)
		g_free(kernel->remembered[i].name);
	kernel_names_free(kernel->listed);
	bpf_list_free(kernel->programs);
	g_string_chunk_free(kernel->strings);
	g_free(kernel);
}
