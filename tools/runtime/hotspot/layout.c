// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot's layout comes from its own tables. They do not say what a field means, or what the
 * generated code looks like, so only the versions that have been checked are taken.
 */
#include "tools/base/error.h"
#include "tools/runtime/hotspot/hotspot.h"

#define OLDEST		17
#define LAST_WITH_POINTERS 21
#define COMPACT		25
#define FIRST_WITHOUT_ZEROS 20

/* The walker reads these without further checks of their range. */
#define MAX_OFFSET	504

enum { X13 = 13, X19 = 19 };

enum versions { ALL, POINTERS, OFFSETS };

#define FIELD(member, ...) { offsetof(struct stackprof_hotspot, member), __VA_ARGS__ }

/* A field is the sum of @names; the first of those may have a @synonym in other versions. */
static const struct {
	size_t member;
	const char *names[2];
	enum versions versions;
	const char *synonym;
} fields[] = {
	FIELD(array_length, { "GrowableArrayBase._len" }),
	FIELD(array_data, { "GrowableArray<int>._data" }),
	FIELD(heap_low, { "CodeHeap._memory", "VirtualSpace._low" }),
	FIELD(heap_high, { "CodeHeap._memory", "VirtualSpace._high" }),
	FIELD(heap_segmap, { "CodeHeap._segmap", "VirtualSpace._low" }),
	FIELD(heap_segment_shift, { "CodeHeap._log2_segment_size" }),
	FIELD(block_used, { "HeapBlock._header", "HeapBlock::Header._used" }),
	FIELD(block_size, { "HeapBlock" }),
	FIELD(queue_buffer, { "StubQueue._stub_buffer" }),
	FIELD(queue_limit, { "StubQueue._buffer_limit" }),
	FIELD(blob_name, { "CodeBlob._name" }),
	FIELD(blob_size, { "CodeBlob._size" }),
	FIELD(blob_header_size, { "CodeBlob._header_size" }),
	FIELD(blob_frame_size, { "CodeBlob._frame_size" }),
	FIELD(blob_frame_complete, { "CodeBlob._frame_complete_offset" }),
	FIELD(nmethod_size, { "nmethod" }),
	FIELD(nmethod_id, { "nmethod._compile_id" }),
	FIELD(nmethod_stubs, { "nmethod._stub_offset" }),
	FIELD(nmethod_orig_pc, { "nmethod._orig_pc_offset" }),
	FIELD(nmethod_pcs, { "nmethod._scopes_pcs_offset" }),
	FIELD(pc_size, { "PcDesc" }),
	FIELD(pc_offset, { "PcDesc._pc_offset" }),
	FIELD(pc_scope, { "PcDesc._scope_decode_offset" }),
	FIELD(pc_flags, { "PcDesc._flags" }),
	FIELD(method_const, { "Method._constMethod" }),
	FIELD(const_size, { "ConstMethod" }),
	FIELD(const_words, { "ConstMethod._constMethod_size" }),
	FIELD(const_pool, { "ConstMethod._constants" }),
	FIELD(const_flags, { "ConstMethod._flags" }, ALL, "ConstMethod._flags._flags"),
	FIELD(const_has_lines, { "ConstMethod::_has_linenumber_table" }, ALL,
	      "ConstMethodFlags::_misc_has_linenumber_table"),
	FIELD(const_code_size, { "ConstMethod._code_size" }),
	FIELD(const_name, { "ConstMethod._name_index" }),
	FIELD(pool_size, { "ConstantPool" }),
	FIELD(pool_holder, { "ConstantPool._pool_holder" }),
	FIELD(pool_source_file, { "ConstantPool._source_file_name_index" }),
	FIELD(class_name, { "Klass._name" }),
	FIELD(symbol_length, { "Symbol._length" }),
	FIELD(symbol_body, { "Symbol._body[0]" }),

	FIELD(blob_code, { "CodeBlob._code_begin" }, POINTERS),
	FIELD(nmethod_method, { "CompiledMethod._method" }, POINTERS),
	FIELD(nmethod_entry, { "nmethod._verified_entry_point" }, POINTERS),
	FIELD(nmethod_deopt, { "CompiledMethod._deopt_handler_begin" }, POINTERS),
	FIELD(nmethod_deopt_mh, { "CompiledMethod._deopt_mh_handler_begin" }, POINTERS),
	FIELD(nmethod_pcs_end, { "nmethod._dependencies_offset" }, POINTERS),
	FIELD(nmethod_scopes, { "CompiledMethod._scopes_data_begin" }, POINTERS),
	FIELD(nmethod_metadata, { "nmethod._metadata_offset" }, POINTERS),

	FIELD(blob_code, { "CodeBlob._code_offset" }, OFFSETS),
	FIELD(blob_mutable_data, { "CodeBlob._mutable_data" }, OFFSETS),
	FIELD(blob_relocation_size, { "CodeBlob._relocation_size" }, OFFSETS),
	FIELD(nmethod_method, { "nmethod._method" }, OFFSETS),
	FIELD(nmethod_entry, { "nmethod._verified_entry_offset" }, OFFSETS),
	FIELD(nmethod_deopt, { "nmethod._deopt_handler_offset" }, OFFSETS),
	FIELD(nmethod_deopt_mh, { "nmethod._deopt_mh_handler_offset" }, OFFSETS),
	FIELD(nmethod_pcs_end, { "nmethod._scopes_data_offset" }, OFFSETS),
	FIELD(nmethod_scopes, { "nmethod._scopes_data_offset" }, OFFSETS),
	FIELD(nmethod_immutable_data, { "nmethod._immutable_data" }, OFFSETS),
}, globals[] = {
	FIELD(heaps, { "CodeCache._heaps" }),
	FIELD(low_bound, { "CodeCache._low_bound" }),
	FIELD(high_bound, { "CodeCache._high_bound" }),
	FIELD(interpreter, { "AbstractInterpreter._code" }),
	FIELD(call_stub_return, { "StubRoutines._call_stub_return_address" }),
};

static bool recognise(struct runtime_file *file)
{
	return runtime_file_has(file, "gHotSpotVMStructs");
}

/* Each returns the name of what is missing, or NULL. */
static const char *fill_fields(GHashTable *all, struct stackprof_hotspot *vm)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		u64 sum = 0;

		if (fields[i].versions == (vm->compact ? POINTERS : OFFSETS))
			continue;
		for (size_t j = 0; j < 2 && fields[i].names[j]; j++) {
			const u64 *value = g_hash_table_lookup(all, fields[i].names[j]);

			if (!value && fields[i].synonym)
				value = g_hash_table_lookup(all, fields[i].synonym);
			if (!value || *value > MAX_OFFSET)
				return fields[i].names[j];
			sum += *value;
		}
		G_STRUCT_MEMBER(u16, vm, fields[i].member) = sum;
	}
	return NULL;
}

static const char *fill_globals(GHashTable *all, struct stackprof_hotspot *vm)
{
	for (size_t i = 0; i < ARRAY_SIZE(globals); i++) {
		const u64 *address = g_hash_table_lookup(all, globals[i].names[0]);

		if (!address || !*address)
			return globals[i].names[0];
		G_STRUCT_MEMBER(u64, vm, globals[i].member) = *address;
	}
	return NULL;
}

static bool derive(struct runtime_file *file, struct stackprof_layout *layout, GError **error)
{
	struct stackprof_hotspot *vm = &layout->hotspot;
	g_autoptr(GHashTable) all = NULL;
	const char *missing;
	const u64 *address;
	u32 version;

	if (!runtime_needs_frame_records(file, "HotSpot", error))
		return false;
	all = vmstructs_read(file);
	address = g_hash_table_lookup(all, "Abstract_VM_Version._vm_major_version");
	version = address ? runtime_number(file, *address, sizeof(u32)) : 0;
	if (!version)
		return fail(error, "this HotSpot is older than %d, or does not tell its version",
			    OLDEST);
	if (version < OLDEST || (version > LAST_WITH_POINTERS && version != COMPACT))
		return fail(error, "HotSpot %u is not %d to %d, or %d", version, OLDEST,
			    LAST_WITH_POINTERS, COMPACT);

	vm->compact = version == COMPACT;
	vm->excluded_bytes = version >= FIRST_WITHOUT_ZEROS;
	vm->sender_sp_reg = version >= FIRST_WITHOUT_ZEROS ? X19 : X13;
	vm->const_flags_bytes = g_hash_table_contains(all, "ConstMethod._flags") ? sizeof(u16) :
										   sizeof(u32);
	missing = fill_globals(all, vm) ?: fill_fields(all, vm);
	return !missing || fail(error, "this HotSpot %u does not describe %s", version, missing);
}

const struct runtime hotspot_runtime = {
	.language = LANGUAGE_JAVA,
	.recognise = recognise,
	.derive = derive,
	.complete = hotspot_complete,
	.line = hotspot_line,
};
