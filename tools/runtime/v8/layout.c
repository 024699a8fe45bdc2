// SPDX-License-Identifier: GPL-2.0
/*
 * Node.js exports much of V8's layout as numbers named v8dbg_*. The rest is listed here for
 * the V8 of each release of Node.js with long-term support, and no other is taken.
 */
#include "tools/base/error.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/runtime/v8/v8.h"

#define BYTECODE_SIZES	"_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define MAJOR		"_ZN2v88internal7Version6major_E"
#define MINOR		"_ZN2v88internal7Version6minor_E"

/* The builtins take over a megabyte, and no other code without CFI comes near that. */
#define MIN_BUILTIN_BYTES	(512 << 10)
#define NR_FUNCTION_TYPES	17

#define UNTRUSTED_SPACE	.bytecode_positions = 32, .code_deopt = 16, .code_positions = 24, \
			.deopt_literals = 2, .deopt_shared = 6, .deopt_inlinings = 7
#define TRUSTED_SPACE	.bytecode_positions = 24, .code_deopt = 8, .code_positions = 16, \
			.instructions_code = 8
#define WRAPPED_SHARED	.deopt_literals = 3, .deopt_shared = 7, .deopt_inlinings = 8, \
			.deopt_entries = 12, .scope_start = 32, .safepoint_count = 4, \
			.translation_begin = 14

#define OPERANDS_13_6	"643321343331003311101111111111111111101111121"

/* @operands has a digit for each opcode of a frame translation. */
static const struct version {
	u32 major;
	u32 minor;
	const char *operands;
	struct stackprof_v8 fixed;
} versions[] = {
	{ 10, 2, "", { UNTRUSTED_SPACE, .kind_regexp = 3 } },
	{ 11, 3, "", { UNTRUSTED_SPACE, .kind_regexp = 3, .instructions_code = 8, .code_start = 40,
		       .code_flags = 48, .code_size = 56 } },
	{ 12, 4, "5333213432103311111111111111111101111121",
	  { TRUSTED_SPACE, .kind_regexp = 3, .deopt_literals = 2, .deopt_shared = 6,
	    .deopt_inlinings = 7, .deopt_entries = 11, .translation_begin = 12 } },
	{ 13, 6, OPERANDS_13_6, { TRUSTED_SPACE, WRAPPED_SHARED, .kind_regexp = 3 } },
	{ 14, 6, OPERANDS_13_6,
	  { TRUSTED_SPACE, WRAPPED_SHARED, .kind_regexp = 4, .position_flag_bits = 2 } },
};

#define FIELD(member, ...) { offsetof(struct stackprof_v8, member), { __VA_ARGS__ } }

/* By the starts of their names, which end in types that change. Those above have priority. */
static const struct {
	size_t member;
	const char *names[2];
} exported[] = {
	FIELD(type_first_function, "FirstJSFunctionType", "type_JSFunction__"),
	FIELD(type_shared, "type_SharedFunctionInfo__"),
	FIELD(type_scope, "type_ScopeInfo__"),
	FIELD(type_script, "type_Script__"),
	FIELD(type_bytecode, "type_BytecodeArray__"),
	FIELD(type_byte_array, "type_TrustedByteArray__", "type_ByteArray__"),
	FIELD(type_instructions, "type_InstructionStream__", "type_Code__"),
	FIELD(kind_baseline, "CodeKindBaseline"),
	FIELD(frame_wasm, "frametype_WasmFrame"),
	FIELD(map_type, "class_Map__instance_type__"),
	FIELD(function_shared, "class_JSFunction__shared__"),
	FIELD(shared_name, "class_SharedFunctionInfo__name_or_scope_info__"),
	FIELD(shared_script, "class_SharedFunctionInfo__script__",
	      "class_SharedFunctionInfo__script_or_debug_info__"),
	FIELD(scope_locals, "scopeinfo_idx_ncontextlocals"),
	FIELD(scope_variables, "scopeinfo_idx_first_vars"),
	FIELD(script_source, "class_Script__source__"),
	FIELD(script_name, "class_Script__name__"),
	FIELD(script_id, "class_Script__line_ends__"),
	FIELD(bytecode_data, "class_BytecodeArray__data__"),
	FIELD(code_start, "class_Code__instruction_start__"),
	FIELD(code_size, "class_Code__instruction_size__"),
	FIELD(code_flags, "class_Code__flags__"),
};

static bool recognise(struct runtime_file *file)
{
	return runtime_file_has(file, "v8dbg_off_fp_function");
}

static bool find_number(struct runtime_file *file, const char *name, u16 *value)
{
	g_autofree char *prefix = g_strconcat("v8dbg_", name, NULL);
	const GElf_Sym *symbol = name ? runtime_symbol_like(file, prefix) : NULL;

	if (symbol)
		*value = runtime_number(file, symbol->st_value, sizeof(s32));
	return symbol;
}

static u32 local_number(struct runtime_file *file, const char *name)
{
	GElf_Sym symbol;

	return runtime_local_symbol(file, name, &symbol) ?
	       runtime_number(file, symbol.st_value, sizeof(s32)) : 0;
}

/* Stripped builds have no symbol for them, but they are the longest stretch without CFI. */
static struct stackprof_extent find_builtins(struct runtime_file *file)
{
	g_autoptr(GPtrArray) sections = cfi_sections(file->elf, NULL);
	const struct cfi_section *section = sections->len ? sections->pdata[0] : NULL;
	u64 start = 0, size = MIN_BUILTIN_BYTES;

	for (guint i = 1; section && i < section->fdes->len; i++) {
		const struct cfi_fde *fde = &g_array_index(section->fdes, struct cfi_fde, i);
		const u64 end = fde[-1].address + fde[-1].size;

		if (fde->address > end + size &&
		    elf_file_segment_at(file->elf, end) ==
		    elf_file_segment_at(file->elf, fde->address)) {
			start = end;
			size = fde->address - end;
		}
	}
	return start ? runtime_extent(file, start, size) : (struct stackprof_extent){};
}

/* Without them, baseline code has no lines. */
static void read_bytecode_sizes(struct runtime_file *file, struct stackprof_v8 *v8)
{
	const size_t nr_scales = ARRAY_SIZE(v8->bytecode_sizes);
	g_autofree u8 *sizes = NULL;
	GElf_Sym symbol;

	if (runtime_local_symbol(file, BYTECODE_SIZES, &symbol) &&
	    symbol.st_size <= sizeof(v8->bytecode_sizes))
		sizes = elf_file_read_at(file->elf, symbol.st_value, symbol.st_size);
	for (size_t i = 0; sizes && i < nr_scales; i++)
		memcpy(v8->bytecode_sizes[i], sizes + i * (symbol.st_size / nr_scales),
		       symbol.st_size / nr_scales);
}

static bool derive(struct runtime_file *file, struct stackprof_layout *layout, GError **error)
{
	const u32 major = local_number(file, MAJOR), minor = local_number(file, MINOR);
	const struct version *version = versions;
	struct stackprof_v8 *v8 = &layout->v8;
	u16 tagged_size = 0;

	if (!runtime_needs_frame_records(file, "V8", error))
		return false;
	while (version->major != major || version->minor != minor)
		if (++version == versions + ARRAY_SIZE(versions))
			return fail(error, "V8 %u.%u is not that of Node.js 18, 20, 22, 24 or 26",
				    major, minor);
	if (!find_number(file, "TaggedSizeLog2", &tagged_size) || tagged_size != 3)
		return fail(error, "this V8 %u.%u compresses its pointers", major, minor);

	*v8 = version->fixed;
	for (const char *digit = version->operands; *digit; digit++)
		v8->translation_operands[v8->nr_translation_opcodes++] = *digit - '0';
	for (size_t i = 0; i < ARRAY_SIZE(exported); i++) {
		u16 *value = G_STRUCT_MEMBER_P(v8, exported[i].member);

		if (!*value && !find_number(file, exported[i].names[0], value) &&
		    !find_number(file, exported[i].names[1], value))
			return fail(error, "this V8 %u.%u does not export v8dbg_%s", major, minor,
				    exported[i].names[0]);
	}
	/* The first two were indexes, after the map. The others follow fields that are exported. */
	v8->scope_locals = (v8->scope_locals + 1) * sizeof(u64);
	v8->scope_variables = (v8->scope_variables + 1) * sizeof(u64);
	v8->script_id += sizeof(u64);
	v8->script_line_offset = v8->script_name + sizeof(u64);
	if (!find_number(file, "LastJSFunctionType", &v8->type_last_function))
		v8->type_last_function = v8->type_first_function + NR_FUNCTION_TYPES - 1;

	read_bytecode_sizes(file, v8);
	layout->claimed = find_builtins(file);
	return layout->claimed.size ||
	       fail(error, "the builtins of this V8 %u.%u cannot be found", major, minor);
}

const struct runtime v8_runtime = {
	.language = LANGUAGE_JAVASCRIPT,
	.recognise = recognise,
	.derive = derive,
	.complete = v8_complete,
	.line = v8_line,
};
