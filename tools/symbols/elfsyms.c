// SPDX-License-Identifier: GPL-2.0
/* Function symbols from .dynsym, .symtab and MiniDebugInfo. */
#include <lzma.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/symbols/loaders.h"

#define VERSION_HIDDEN		0x8000
#define MAX_UNDERSCORES		3
#define MAX_MINI_DEBUG_BYTES	(256U << 20)

/* How far a symbol with no size can reach: to the end of its section. */
static u64 room_after(const struct elf_file *file, const struct elf_file *source,
		      const GElf_Sym *entry)
{
	Elf_Scn *section = elf_getscn(source->elf, entry->st_shndx);
	const GElf_Phdr *segment;
	GElf_Shdr header;

	if (section && gelf_getshdr(section, &header)) {
		u64 into = entry->st_value - header.sh_addr;

		if (!(header.sh_flags & SHF_EXECINSTR) || into >= header.sh_size)
			return 0;
		return header.sh_size - into;
	}
	if (GELF_ST_TYPE(entry->st_info) == STT_NOTYPE)
		return 0;
	segment = elf_file_segment_at(file, entry->st_value);
	return segment->p_vaddr + segment->p_filesz - entry->st_value;
}

static bool is_function(const struct elf_file *file, const GElf_Sym *entry, const char *name)
{
	int type = GELF_ST_TYPE(entry->st_info);

	if (!*name || entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS ||
	    !is_code(file, entry->st_value))
		return false;
	/* Assembly often gives no type. "$x" and ".L1" are the assembler's own marks. */
	if (type == STT_NOTYPE)
		return *name != '$' && *name != '.';
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static void add_function(struct symtab *table, const struct elf_file *file,
			 const struct elf_file *source, const GElf_Sym *entry, const char *name,
			 u16 rank)
{
	struct symbol symbol = {
		.start = entry->st_value,
		.size = entry->st_size ? entry->st_size : room_after(file, source, entry),
		.name = name,
		.rank = rank,
		.open_ended = !entry->st_size,
	};
	int i;

	for (i = 0; i < MAX_UNDERSCORES && name[i] == '_'; i++)
		;
	symbol.rank |= (MAX_UNDERSCORES - i) * RANK_PLAINNESS_UNIT;
	if (GELF_ST_BIND(entry->st_info) == STB_GLOBAL)
		symbol.rank |= RANK_GLOBAL;
	if (GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC)
		symbol.rank |= RANK_INDIRECT;
	if (symbol.size)
		symtab_add(table, &symbol);
}

void load_exported_symbols(struct symtab *table, const struct dynamic *dynamic, bool vdso)
{
	const struct elf_file *file = dynamic->file;
	GElf_Versym version;
	GElf_Sym entry;
	int i;

	for (i = 1; gelf_getsym(dynamic->symbols, i, &entry); i++) {
		u16 rank = RANK_EXPORTED;

		if (entry.st_name >= dynamic->strings_size ||
		    !is_function(file, &entry, dynamic->strings + entry.st_name))
			continue;
		if (!gelf_getversym(dynamic->versions, i, &version) || !(version & VERSION_HIDDEN))
			rank |= RANK_CURRENT_VERSION;
		/* Its weak aliases have the names of their callers in libc. */
		if (vdso && GELF_ST_BIND(entry.st_info) == STB_GLOBAL)
			rank |= RANK_VDSO_ENTRY;
		add_function(table, file, file, &entry, dynamic->strings + entry.st_name, rank);
	}
}

/* Cuts "@@VERSION" or "@VERSION" off a name, and returns false for the second. */
static bool cut_version(char *name)
{
	static const char allowed[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._";
	char *at = strchr(name, '@');
	const char *version;

	if (!at || at == name)
		return true;
	version = at + 1 + (at[1] == '@');
	if (version[strspn(version, allowed)] || !strcmp(version, "plt"))
		return true;
	*at = '\0';
	return at[1] == '@';
}

bool load_static_symbols(struct symtab *table, const struct elf_file *file,
			 const struct elf_file *source)
{
	GElf_Shdr header, names;
	Elf_Scn *section = elf_file_section(source, ".symtab", &header);
	Elf_Data *entries;
	GElf_Sym entry;
	char *strings;
	int i;

	if (!section || !gelf_getshdr(elf_getscn(source->elf, header.sh_link), &names))
		return false;
	strings = elf_file_read(source, names.sh_offset, names.sh_size);
	if (!strings)
		return false;
	strings[names.sh_size - 1] = '\0';
	symtab_keep(table, strings, names.sh_size);

	entries = elf_section_data(source, section);
	for (i = 1; gelf_getsym(entries, i, &entry); i++) {
		char *name = strings + MIN(entry.st_name, names.sh_size - 1);

		if (is_function(file, &entry, name))
			add_function(table, file, source, &entry, name,
				     cut_version(name) ? RANK_CURRENT_VERSION : 0);
	}
	return true;
}

static bool unpack_xz(const struct elf_file *file, const u8 *packed, size_t size, int fd)
{
	lzma_stream stream = { .next_in = packed, .avail_in = size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_MINI_DEBUG_BYTES, 0);
	u8 block[1 << 15];

	while (status == LZMA_OK && stream.total_out < MAX_MINI_DEBUG_BYTES &&
	       elf_file_may_hold(file, stream.total_out)) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		status = lzma_code(&stream, LZMA_FINISH);
		if (write(fd, block, stream.next_out - block) != stream.next_out - block)
			status = LZMA_BUF_ERROR;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

void load_mini_debug_info(struct symtab *table, const struct elf_file *file)
{
	g_autofree u8 *packed = NULL;
	struct elf_file *mini = NULL;
	GElf_Shdr header;
	int fd;

	if (!elf_file_section(file, ".gnu_debugdata", &header))
		return;
	packed = elf_file_read(file, header.sh_offset, header.sh_size);
	fd = packed ? memfd_create("debugdata", MFD_CLOEXEC) : -1;
	if (fd < 0)
		return;
	if (unpack_xz(file, packed, header.sh_size, fd))
		mini = elf_file_open(fd, ".gnu_debugdata", NULL);
	close(fd);
	if (mini && (!*mini->build_id || !*file->build_id ||
		     !strcmp(mini->build_id, file->build_id)))
		load_static_symbols(table, file, mini);
	elf_file_close(mini);
}
