// SPDX-License-Identifier: GPL-2.0
/*
 * CPython's layout is the same for all builds of a minor version. From 3.13, _PyRuntime starts
 * with a table of offsets for debuggers, and only that table's own layout has to be known.
 */
#include "tools/base/error.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/runtime/cpython/cpython.h"

#define OLDEST		9
#define FIRST_DESCRIBED	13
#define NEWEST		15
#define FINAL_RELEASE	0xf
#define LOOP		"_PyEval_EvalFrameDefault"

#define MAX_LOOP_BYTES	(1 << 20)
/* A function that jumps into another this often is one with it. */
#define MIN_COLD_JUMPS	8

/* @interpreters is from _PyRuntime. These are the same in all four. */
#define UNDESCRIBED .thread_next = 8, .object_type = 8, .bytes_size = 16, .bytes_data = 32, \
		    .string_length = 16, .string_state = 32, .string_kind_bit = 2
#define FRAME_OBJECTS .interpreters = 32, .calls = STACKPROF_CPYTHON_CALL_EACH, \
		      .interp_threads = 8, .thread_id = 176, .thread_frame = 24, \
		      .frame_previous = 24, .frame_code = 32, .code_name = 112, .code_file = 104, \
		      .code_lines = 120, .code_first_line = 40, .string_ascii = 48, \
		      .string_compact = 72
#define CFRAMES .interpreters = 40, .thread_frame = 56, .has_cframe = 1, \
		.frame_instruction = 56, .code_name = 128, .code_file = 112, .code_lines = 136

static const struct stackprof_cpython undescribed[FIRST_DESCRIBED - OLDEST] = {
	{ UNDESCRIBED, FRAME_OBJECTS, .frame_instruction = 104, .lasti_bytes = 1 },
	{ UNDESCRIBED, FRAME_OBJECTS, .frame_instruction = 96, .lasti_bytes = 2 },
	{ UNDESCRIBED, CFRAMES, .calls = STACKPROF_CPYTHON_CALL_CFRAME, .interp_threads = 16,
	  .thread_id = 152, .cframe_frame = 8, .cframe_previous = 16, .frame_previous = 48,
	  .frame_code = 32, .code_first_line = 72, .code_bytecode = 184, .string_ascii = 48,
	  .string_compact = 72 },
	{ UNDESCRIBED, CFRAMES, .calls = STACKPROF_CPYTHON_CALL_SHIM, .interp_threads = 72,
	  .thread_id = 136, .frame_previous = 8, .frame_owner = 70, .code_first_line = 68,
	  .code_bytecode = 192, .string_ascii = 40, .string_compact = 56 },
};

/* Places in _Py_DebugOffsets, in words. */
enum { COOKIE, VERSION, FREE_THREADED, INTERPRETERS = 5, NR_WORDS = 96 };

#define FIELD(name, ...) { offsetof(struct stackprof_cpython, name), { __VA_ARGS__ } }

static const struct {
	size_t field;
	u8 word[NEWEST - FIRST_DESCRIBED + 1];
} described[] = {
	FIELD(interp_next, 8, 8, 8),
	FIELD(interp_threads, 9, 9, 9),
	FIELD(thread_next, 21, 24, 24),
	FIELD(thread_frame, 23, 26, 26),
	FIELD(thread_id, 24, 27, 30),
	FIELD(frame_previous, 29, 32, 40),
	FIELD(frame_code, 30, 33, 41),
	FIELD(frame_instruction, 31, 34, 42),
	FIELD(frame_owner, 33, 36, 44),
	FIELD(frame_copy, 0, 38, 46),
	FIELD(code_file, 35, 40, 48),
	FIELD(code_name, 37, 42, 50),
	FIELD(code_lines, 38, 43, 51),
	FIELD(code_first_line, 39, 44, 52),
	FIELD(code_bytecode, 43, 48, 56),
	FIELD(code_copies, 0, 49, 57),
	FIELD(object_type, 45, 51, 59),
	FIELD(bytes_size, 65, 75, 87),
	FIELD(bytes_data, 66, 76, 88),
	FIELD(string_state, 68, 78, 90),
	FIELD(string_length, 69, 79, 91),
	FIELD(string_ascii, 70, 80, 92),
};

static bool recognise(struct runtime_file *file)
{
	return runtime_file_has(file, "PyEval_EvalCode");
}

/* Py_Version came with 3.11. Each of the two before it added a function. */
static u32 version_of(struct runtime_file *file)
{
	const u64 address = runtime_address(file, "Py_Version");
	u32 minor = 0;

	if (address)
		return runtime_number(file, address, file->elf->word);
	if (runtime_symbol(file, "PyFrame_GetBack"))
		minor = runtime_symbol(file, "Py_NewRef") ? 10 : 9;
	return 3 << 24 | minor << 16 | FINAL_RELEASE << 4;
}

static bool read_description(struct runtime_file *file, u64 runtime, u32 minor,
			     struct stackprof_cpython *py)
{
	g_autofree u64 *words = elf_file_read_at(file->elf, runtime, NR_WORDS * sizeof(u64));

	if (!words || memcmp(&words[COOKIE], "xdebugpy", sizeof(u64)) != 0 ||
	    words[VERSION] >> 16 != (3 << 8 | minor))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(described); i++) {
		const u8 word = described[i].word[minor - FIRST_DESCRIBED];

		if (word && words[word] > G_MAXUINT16)
			return false;
		G_STRUCT_MEMBER(u16, py, described[i].field) = word ? words[word] : 0;
	}
	py->interpreters = words[INTERPRETERS];
	py->calls = STACKPROF_CPYTHON_CALL_SHIM;
	/* Other strings have the length and the address of their UTF-8 before their characters. */
	py->string_compact = py->string_ascii + 2 * sizeof(u64);
	/* Without the GIL, 3.14 gives the field before it a byte of its own. */
	py->string_kind_bit = words[FREE_THREADED] && minor > FIRST_DESCRIBED ? 8 : 2;
	return true;
}

static int compare_to_fde(const void *key, const void *element)
{
	const struct cfi_fde *fde = element;
	const u64 address = *(const u64 *)key;

	return address < fde->address ? -1 : address - fde->address >= fde->size;
}

/* On x86, gcc moves unlikely blocks to a function of their own, which has no public name. */
static struct stackprof_extent find_cold_part(struct runtime_file *file, const GElf_Sym *loop)
{
	g_autofree u8 *code = elf_file_read_at(file->elf, loop->st_value, loop->st_size);
	g_autoptr(GPtrArray) sections = cfi_sections(file->elf, NULL);
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	const struct cfi_section *section = sections->len ? sections->pdata[0] : NULL;
	const struct cfi_fde *fde, *best = NULL;
	unsigned int most = MIN_COLD_JUMPS - 1, count;

	for (u64 at = 0; code && section && section->fdes->len && at + 6 <= loop->st_size; at++) {
		const u64 target = loop->st_value + at + 6 +
				   (s32)elf_file_number(file->elf, code + at + 2, sizeof(s32));

		/* A conditional jump with a 32-bit distance. */
		if (code[at] != 0x0f || code[at + 1] >> 4 != 8 ||
		    target - loop->st_value < loop->st_size)
			continue;
		fde = bsearch(&target, section->fdes->data, section->fdes->len, sizeof(*fde),
			      compare_to_fde);
		count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, fde)) + 1;
		g_hash_table_insert(counts, (void *)fde, GUINT_TO_POINTER(count));
		if (fde && count > most) {
			most = count;
			best = fde;
		}
	}
	return best ? runtime_extent(file, best->address, best->size) : (struct stackprof_extent){};
}

static bool derive(struct runtime_file *file, struct stackprof_layout *layout, GError **error)
{
	const u32 version = version_of(file), minor = version >> 16 & 0xff;
	const u64 runtime = runtime_address(file, "_PyRuntime");
	const GElf_Sym *loop = runtime_symbol(file, LOOP);
	struct stackprof_cpython *py = &layout->cpython;

	if (!minor)
		return fail(error, "it is a CPython before 3.%d", OLDEST);
	if (version >> 24 != 3 || minor < OLDEST || minor > NEWEST)
		return fail(error, "CPython %u.%u is not among 3.%d to 3.%d", version >> 24, minor,
			    OLDEST, NEWEST);
	if ((version >> 4 & 0xf) != FINAL_RELEASE)
		return fail(error, "it is a preview of CPython 3.%u", minor);
	if (file->abi == STACKPROF_ABI_NONE)
		return fail(error, "CPython 3.%u is understood only as a 64-bit program", minor);

	if (minor < FIRST_DESCRIBED)
		*py = undescribed[minor - OLDEST];
	else if (!read_description(file, runtime, minor, py))
		return fail(error, "this CPython 3.%u does not describe itself", minor);
	py->interpreters += runtime;
	py->code_type = runtime_address(file, "PyCode_Type");
	/* Up to 3.12, that option puts two more pointers at the start of every object. */
	if (!runtime || !py->code_type || !loop ||
	    (minor < FIRST_DESCRIBED && runtime_symbol(file, "_Py_ForgetReference")))
		return fail(error, "CPython 3.%u was built in an unusual way", minor);

	py->loop[0] = runtime_extent(file, loop->st_value, loop->st_size);
	if (file->abi == STACKPROF_ABI_X86_64 && loop->st_size < MAX_LOOP_BYTES)
		py->loop[1] = find_cold_part(file, loop);
	return true;
}

const struct runtime cpython_runtime = {
	.language = LANGUAGE_PYTHON,
	.recognise = recognise,
	.derive = derive,
	.line = cpython_line,
};
