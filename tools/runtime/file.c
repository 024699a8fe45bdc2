// SPDX-License-Identifier: GPL-2.0
#include "tools/base/error.h"
#include "tools/runtime/file.h"

static u8 abi_of(const struct elf_file *elf)
{
	if (elf->word != sizeof(u64) || elf->big_endian != (GUINT16_TO_BE(1) == 1))
		return STACKPROF_ABI_NONE;
	switch (elf->header.e_machine) {
	case EM_X86_64:
		return STACKPROF_ABI_X86_64;
	case EM_AARCH64:
		return STACKPROF_ABI_ARM64;
	case EM_S390:
		return STACKPROF_ABI_S390X;
	default:
		return STACKPROF_ABI_NONE;
	}
}

struct runtime_file *runtime_file_open(int fd, const char *path)
{
	struct elf_file *elf = elf_file_open(fd, path, NULL);
	struct runtime_file *file;

	if (!elf)
		return NULL;
	file = g_new(struct runtime_file, 1);
	*file = (struct runtime_file){ elf, abi_of(elf), symtab_new() };
	dynamic_read(&file->dynamic, elf, file->keeper);
	return file;
}

void runtime_file_close(struct runtime_file *file)
{
	if (!file)
		return;
	g_clear_pointer(&file->symbols, g_hash_table_unref);
	symtab_free(file->keeper);
	elf_file_close(file->elf);
	g_free(file);
}

/* Symbols with their names. The last name may lack its NUL. */
struct symbols {
	Elf_Data *entries;
	const char *names;
	size_t names_size;
};

static struct symbols local_symbols(const struct runtime_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file->elf, ".symtab", &header);
	Elf_Scn *strings = section ? elf_getscn(file->elf->elf, header.sh_link) : NULL;
	const Elf_Data *names = strings ? elf_section_data(file->elf, strings) : NULL;

	if (!names || !names->d_buf)
		return (struct symbols){};
	return (struct symbols){ elf_section_data(file->elf, section), names->d_buf,
				 names->d_size };
}

static struct symbols public_symbols(const struct runtime_file *file)
{
	const struct dynamic *dynamic = &file->dynamic;

	if (elf_file_segment(file->elf, PT_INTERP) || elf_file_dynamic(file->elf, DT_NEEDED))
		return (struct symbols){ dynamic->symbols, dynamic->strings,
					 dynamic->strings_size };
	return local_symbols(file);
}

/* The name of the next symbol that is defined, from *@index on; NULL after the last. */
static const char *next_symbol(const struct symbols *symbols, int *index, GElf_Sym *symbol)
{
	while (symbols->entries && gelf_getsym(symbols->entries, (*index)++, symbol))
		if (symbol->st_shndx != SHN_UNDEF && symbol->st_name < symbols->names_size &&
		    memchr(symbols->names + symbol->st_name, 0,
			   symbols->names_size - symbol->st_name))
			return symbols->names + symbol->st_name;
	return NULL;
}

/* C++ names are most of a runtime's, and the few that are wanted can be searched for. */
static GHashTable *index_of(struct runtime_file *file)
{
	struct symbols symbols;
	const char *name;
	GElf_Sym symbol;
	int index = 0;

	if (file->symbols)
		return file->symbols;
	symbols = public_symbols(file);
	file->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	while ((name = next_symbol(&symbols, &index, &symbol)))
		if (!g_str_has_prefix(name, "_Z"))
			g_hash_table_insert(file->symbols, (void *)name,
					    g_memdup2(&symbol, sizeof(symbol)));
	return file->symbols;
}

const GElf_Sym *runtime_symbol(struct runtime_file *file, const char *name)
{
	return g_hash_table_lookup(index_of(file), name);
}

static gboolean has_prefix(void *name, void *symbol, void *prefix)
{
	return g_str_has_prefix(name, prefix);
}

const GElf_Sym *runtime_symbol_like(struct runtime_file *file, const char *prefix)
{
	return g_hash_table_find(index_of(file), has_prefix, (void *)prefix);
}

static bool search(const struct symbols *symbols, const char *wanted, GElf_Sym *symbol)
{
	const char *name;
	int index = 0;

	if (!symbols->names || !memmem(symbols->names, symbols->names_size, wanted, strlen(wanted)))
		return false;
	while ((name = next_symbol(symbols, &index, symbol)))
		if (!strcmp(name, wanted))
			return true;
	return false;
}

bool runtime_file_has(struct runtime_file *file, const char *name)
{
	const struct symbols symbols = public_symbols(file);

	return search(&symbols, name, &(GElf_Sym){});
}

bool runtime_local_symbol(struct runtime_file *file, const char *name, GElf_Sym *symbol)
{
	struct symbols symbols = public_symbols(file);

	if (search(&symbols, name, symbol))
		return true;
	symbols = local_symbols(file);
	return search(&symbols, name, symbol);
}

u64 runtime_address(struct runtime_file *file, const char *name)
{
	const GElf_Sym *symbol = runtime_symbol(file, name);

	return symbol ? symbol->st_value : 0;
}

u64 runtime_number(const struct runtime_file *file, u64 address, unsigned int size)
{
	g_autofree void *bytes = elf_file_read_at(file->elf, address, size);

	return bytes ? elf_file_number(file->elf, bytes, size) : 0;
}

struct stackprof_extent runtime_extent(const struct runtime_file *file, u64 address, u64 size)
{
	u64 offset;

	if (!elf_file_offset(file->elf, address, &offset) || size > G_MAXUINT32 ||
	    offset + size > G_MAXUINT32)
		return (struct stackprof_extent){};
	return (struct stackprof_extent){ offset, size };
}

bool runtime_needs_frame_records(const struct runtime_file *file, const char *name, GError **error)
{
	return file->abi == STACKPROF_ABI_X86_64 || file->abi == STACKPROF_ABI_ARM64 ||
	       fail(error, "%s is understood only on x86-64 and arm64", name);
}
