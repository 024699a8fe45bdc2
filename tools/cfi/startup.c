// SPDX-License-Identifier: GPL-2.0
/*
 * The entry point, _init, _fini and the constructors and destructors that the
 * compiler's start files bring. They have no CFI, and short processes take many
 * of their page faults there. Also the functions of the vDSO.
 */
#include "tools/cfi/dwarf_frames.h"
#include "tools/cfi/machine.h"

/* The start files' entries come first, after any that have a priority. */
#define MAX_ARRAY_ENTRIES	64
#define MAX_BYTES_TO_CALL	48
#define MAX_VDSO_SYMBOL_BYTES	4096

static void infer_address(struct cfi_compiler *compiler, u64 address)
{
	u64 offset;

	if (address && elf_file_offset(compiler->file, address, &offset) && offset < UINT32_MAX)
		cfi_infer_function(compiler, offset);
}

static void infer_array(struct cfi_compiler *compiler, u64 address, u64 size)
{
	const struct elf_file *file = compiler->file;
	const size_t count = MIN(size / file->word, MAX_ARRAY_ENTRIES);
	g_autofree u8 *bytes = count ? elf_file_read_at(file, address, count * file->word) : NULL;
	bool has_empty = false;
	size_t i;

	if (!bytes)
		return;
	for (i = 0; i < count; i++)
		has_empty |= !elf_file_number(file, bytes + i * file->word, file->word);
	if (has_empty)
		elf_file_relocate(file, address, bytes, count * file->word);
	for (i = 0; i < count; i++)
		infer_address(compiler, elf_file_number(file, bytes + i * file->word, file->word));
}

/* A static program has the sections, but no dynamic segment that names them. */
static void infer_hooks(struct cfi_compiler *compiler, int function_tag, const char *function,
			int array_tag, int size_tag, const char *array)
{
	const u64 function_at = elf_file_dynamic(compiler->file, function_tag);
	const u64 array_at = elf_file_dynamic(compiler->file, array_tag);
	GElf_Shdr header;

	if (function_at)
		infer_address(compiler, function_at);
	else if (elf_file_section(compiler->file, function, &header))
		infer_address(compiler, header.sh_addr);

	if (array_at)
		infer_array(compiler, array_at, elf_file_dynamic(compiler->file, size_tag));
	else if (elf_file_section(compiler->file, array, &header))
		infer_array(compiler, header.sh_addr, header.sh_size);
}

static const struct cfi_fde *find_fde(const struct cfi_compiler *compiler, u32 offset)
{
	const struct cfi_fde *fde = NULL;
	guint i;

	for (i = 0; i < compiler->sections->len && !fde; i++)
		fde = cfi_section_find(g_ptr_array_index(compiler->sections, i), offset);
	return fde;
}

/* With no decoder to follow it, the entry point is known only as far as its first call. */
static void add_up_to_call(struct cfi_compiler *compiler, u32 offset)
{
	const struct elf_file *file = compiler->file;
	const struct sp_abi *abi = compiler->arch->abi;
	g_autofree u8 *code = elf_file_read_at(file, file->header.e_entry, MAX_BYTES_TO_CALL);
	unsigned int end;
	s64 target;

	for (end = SP_CALL_BYTES; code && end <= MAX_BYTES_TO_CALL; end += abi->code_align) {
		if (abi->decode_call(code + end - SP_CALL_BYTES, &target) != SP_CALL_NONE) {
			cfi_add(compiler, offset, (u64)offset + end, &cfi_root);
			return;
		}
	}
}

static bool ends_as_root(const struct cfi_compiler *compiler, const struct cfi_fde *fde)
{
	const struct stackprof_rule *rule = cfi_rule_at(compiler, fde->offset + fde->size - 1);

	return rule && rule->kind == STACKPROF_RULE_ROOT;
}

static void add_entry_point(struct cfi_compiler *compiler)
{
	const struct elf_file *file = compiler->file;
	const bool is_program = file->header.e_type == ET_EXEC || elf_file_segment(file, PT_INTERP);
	const struct cfi_fde *fde;
	u64 offset;

	if (!file->header.e_entry || !elf_file_offset(file, file->header.e_entry, &offset) ||
	    offset >= UINT32_MAX)
		return;

	/*
	 * An entry point written in C has CFI, which takes argc for a return address.
	 * That of arm64's ld.so says that it is a root only from its second instruction.
	 */
	fde = find_fde(compiler, offset);
	if (fde && fde->offset == offset && (is_program || ends_as_root(compiler, fde))) {
		cfi_add(compiler, offset, offset + fde->size, &cfi_root);
		cfi_lay(compiler, CFI_OVER);
	}

	/* Old linkers gave every library one; a real one, as in ld.so, needs no other library. */
	if (!is_program && elf_file_dynamic(compiler->file, DT_NEEDED))
		return;
	if (compiler->arch->decode)
		cfi_infer_root(compiler, offset);
	else
		add_up_to_call(compiler, offset);
}

/* Some architectures link the vDSO without its CFI. */
static void infer_vdso(struct cfi_compiler *compiler)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(compiler->file, ".dynsym", &header);
	Elf_Data *symbols = NULL;
	GElf_Sym symbol;
	int i;

	if (section && header.sh_size <= MAX_VDSO_SYMBOL_BYTES)
		symbols = elf_section_data(compiler->file, section);
	for (i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			infer_address(compiler, symbol.st_value);
}

void cfi_add_startup(struct cfi_compiler *compiler)
{
	infer_hooks(compiler, DT_INIT, ".init", DT_INIT_ARRAY, DT_INIT_ARRAYSZ, ".init_array");
	infer_hooks(compiler, DT_FINI, ".fini", DT_FINI_ARRAY, DT_FINI_ARRAYSZ, ".fini_array");
	if (elf_file_soname_starts(compiler->file, "linux-"))
		infer_vdso(compiler);
	cfi_lay(compiler, CFI_UNDER);
	add_entry_point(compiler);
	cfi_lay(compiler, CFI_UNDER);
}
