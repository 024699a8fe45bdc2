/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Language runtimes. A tool recognises a runtime's file, and gives the module its layout:
 * where that build keeps what a walk needs. The module walks the runtime's frames by it,
 * and defines each function in the ring before a frame refers to it.
 *
 * In a layout, a __u64 is the link-time address of a global, and a __u16 is the offset of a
 * field in its structure. Only 64-bit processes are walked.
 */
#ifndef _UAPI_STACKPROF_RUNTIME_H
#define _UAPI_STACKPROF_RUNTIME_H

#include <linux/types.h>

#include "frame.h"
#include "ring.h"

enum stackprof_runtime {
	STACKPROF_RUNTIME_CPYTHON,
	STACKPROF_RUNTIME_HOTSPOT,
	STACKPROF_RUNTIME_V8,
	STACKPROF_RUNTIME_GO,
	STACKPROF_NR_RUNTIMES
};

/* Bytes of a file. */
struct stackprof_extent {
	__u32 offset;
	__u32 size;
};

/* How CPython's frames are told apart by the native call of the interpreter that runs them. */
enum stackprof_cpython_calls {
	STACKPROF_CPYTHON_CALL_EACH,	/* to 3.10: a call for each frame */
	STACKPROF_CPYTHON_CALL_CFRAME,	/* 3.11: a _PyCFrame on the stack of each call */
	STACKPROF_CPYTHON_CALL_SHIM,	/* later: an entry frame there */
};

/* Fields are named as in CPython's source, after their structure. */
struct stackprof_cpython {
	__u64 interpreters;		/* the head of their list */
	__u64 code_type;
	struct stackprof_extent loop[2];	/* the interpreter's function, and its cold part */
	__u16 calls;			/* enum stackprof_cpython_calls */
	__u16 interp_next;
	__u16 interp_threads;
	__u16 thread_next;
	__u16 thread_id;
	__u16 thread_frame;		/* or its cframe */
	__u16 has_cframe;
	__u16 cframe_frame;
	__u16 cframe_previous;
	__u16 frame_previous;
	__u16 frame_code;
	__u16 frame_instruction;	/* a pointer; with CALL_EACH, an int */
	__u16 frame_owner;
	__u16 frame_copy;		/* tlbc_index */
	__u16 lasti_bytes;		/* with CALL_EACH, what that int counts */
	__u16 object_type;
	__u16 code_name;
	__u16 code_file;
	__u16 code_lines;
	__u16 code_first_line;
	__u16 code_bytecode;
	__u16 code_copies;		/* co_tlbc; 0 unless each thread runs its own copy */
	__u16 bytes_size;
	__u16 bytes_data;
	__u16 string_length;
	__u16 string_state;
	__u16 string_kind_bit;		/* where the bit-field "kind" starts in the state */
	__u16 string_ascii;		/* where the characters start */
	__u16 string_compact;		/* the same, if they are not all ASCII */
};

/* Fields are named as in HotSpot's vmStructs, after their class. */
struct stackprof_hotspot {
	__u64 heaps;
	__u64 low_bound;
	__u64 high_bound;
	__u64 interpreter;
	__u64 call_stub_return;
	__u16 compact;			/* blobs hold offsets where they held pointers: JDK 25 */
	__u16 excluded_bytes;		/* 1 if compressed numbers have no zero byte: JDK 20 */
	__u16 sender_sp_reg;		/* by DWARF number, on entry to the interpreter */
	__u16 array_length;
	__u16 array_data;
	__u16 heap_low;
	__u16 heap_high;
	__u16 heap_segmap;
	__u16 heap_segment_shift;
	__u16 block_used;
	__u16 block_size;
	__u16 queue_buffer;
	__u16 queue_limit;
	__u16 blob_name;
	__u16 blob_size;
	__u16 blob_header_size;
	__u16 blob_code;
	__u16 blob_frame_size;
	__u16 blob_frame_complete;
	__u16 blob_mutable_data;
	__u16 blob_relocation_size;
	__u16 nmethod_size;
	__u16 nmethod_method;
	__u16 nmethod_id;
	__u16 nmethod_entry;
	__u16 nmethod_stubs;
	__u16 nmethod_deopt;
	__u16 nmethod_deopt_mh;
	__u16 nmethod_orig_pc;
	__u16 nmethod_pcs;
	__u16 nmethod_pcs_end;
	__u16 nmethod_scopes;
	__u16 nmethod_metadata;
	__u16 nmethod_immutable_data;
	__u16 pc_size;
	__u16 pc_offset;
	__u16 pc_scope;
	__u16 pc_flags;
	__u16 method_const;
	__u16 const_size;		/* of the structure; the bytecode follows it */
	__u16 const_words;		/* the field with the size of the whole */
	__u16 const_pool;
	__u16 const_flags;
	__u16 const_flags_bytes;
	__u16 const_has_lines;		/* a mask */
	__u16 const_code_size;
	__u16 const_name;
	__u16 pool_size;
	__u16 pool_holder;
	__u16 pool_source_file;
	__u16 class_name;
	__u16 symbol_length;
	__u16 symbol_body;
};

/* Fields are named as in V8's source, after their class. A type_ or kind_ is a constant. */
struct stackprof_v8 {
	__u16 type_first_function;
	__u16 type_last_function;
	__u16 type_shared;
	__u16 type_scope;
	__u16 type_script;
	__u16 type_bytecode;
	__u16 type_byte_array;
	__u16 type_instructions;	/* of the object that holds machine code */
	__u16 kind_regexp;
	__u16 kind_baseline;		/* those above it are optimised */
	__u16 frame_wasm;
	__u16 map_type;
	__u16 function_shared;
	__u16 shared_name;
	__u16 shared_script;
	__u16 scope_locals;
	__u16 scope_variables;
	__u16 scope_start;		/* 0 if it follows the names of the function */
	__u16 script_source;
	__u16 script_name;
	__u16 script_line_offset;
	__u16 script_id;
	__u16 bytecode_positions;
	__u16 bytecode_data;
	__u16 instructions_code;	/* 0 if that object is the Code itself */
	__u16 code_start;		/* a pointer; or, if so, where the instructions are */
	__u16 code_size;
	__u16 code_flags;
	__u16 code_deopt;
	__u16 code_positions;
	__u16 deopt_literals;
	__u16 deopt_shared;
	__u16 deopt_inlinings;
	__u16 deopt_entries;
	__u16 safepoint_count;		/* in Maglev's table of them; the format follows it */
	__u16 translation_begin;	/* the first of two opcodes that start one */
	__u16 nr_translation_opcodes;	/* 0 if there is no Maglev */
	__u8 translation_operands[64];	/* by opcode */
	__u16 position_flag_bits;	/* see stackprof_v8_code_step() */
	__u8 bytecode_sizes[3][256];	/* by operand scale and opcode; all 0 if not known */
};

/*
 * A table of source positions has two numbers for each entry. The first holds the step in
 * the code: with flags in its low bits or, where there are none, in its zigzag sign.
 */
static inline __u64 stackprof_v8_code_step(__u64 number, unsigned int flag_bits)
{
	return number >> (flag_bits ? flag_bits & 7 : 1);
}

/* The functions of Go's runtime that a table's rule cannot step out of. */
enum stackprof_go_switch {
	STACKPROF_GO_SYSTEMSTACK,
	STACKPROF_GO_MCALL,
	STACKPROF_GO_MORESTACK,
	STACKPROF_GO_CGOCALL,
	STACKPROF_GO_CALLBACK,
	STACKPROF_GO_VDSO,
	STACKPROF_GO_INJECTED,		/* a signal handler fakes calls to it */
	STACKPROF_GO_ALIGNS,		/* it calls C, and keeps its sp in the AUX slot */
	STACKPROF_GO_CLONE,
	STACKPROF_NR_GO_SWITCHES
};

#define STACKPROF_GO_MAX_SWITCHES	24

struct stackprof_go {
	struct stackprof_extent code[STACKPROF_GO_MAX_SWITCHES];
	__u8 kind[STACKPROF_GO_MAX_SWITCHES];	/* of each: enum stackprof_go_switch */
	struct stackprof_extent schedule;
	struct stackprof_extent parked;		/* systemstack_switch */
	__u16 m_curg;
	__u16 m_vdso_sp;			/* the pc follows it */
	__u16 g_sched_lr;
	__u16 cgocall_g;			/* where asmcgocall saves these, above its sp */
	__u16 cgocall_depth;
};

#define STACKPROF_MAX_SEGMENTS	4

/**
 * struct stackprof_layout - one build of a runtime
 * @runtime: enum stackprof_runtime, which selects from the union
 * @abi: enum stackprof_abi
 * @claimed: code in the file that the runtime's walker steps out of, in place of the table
 * @segments: the file's code, by which a mapping tells where the globals are
 * @addresses: where each of @segments was linked
 * @cpython: see @runtime
 * @hotspot: see @runtime
 * @v8: see @runtime
 * @go: see @runtime
 */
struct stackprof_layout {
	__u32 runtime;
	__u32 abi;
	struct stackprof_extent claimed;
	struct stackprof_extent segments[STACKPROF_MAX_SEGMENTS];
	__u64 addresses[STACKPROF_MAX_SEGMENTS];
	union {
		struct stackprof_cpython cpython;
		struct stackprof_hotspot hotspot;
		struct stackprof_v8 v8;
		struct stackprof_go go;
	};
};

/*
 * Each ring numbers its definitions. One holds until another has the same number modulo
 * STACKPROF_SERIALS. It also uses up a further number for each KiB of its size, so that
 * the tool's memory is bounded.
 */
#define STACKPROF_SERIALS		32768
#define STACKPROF_BYTES_PER_SERIAL	1024

/* A frame of the method STACKPROF_LANGUAGE has a serial number above a position. */
#define STACKPROF_POSITION_BITS		26
#define STACKPROF_SERIAL_MASK		0x7fffffff
/*
 * A position is one more than an offset in the function's bytecode, or 0 if none is known.
 * With this bit, it is an offset in its source.
 */
#define STACKPROF_POSITION_IN_SOURCE	(1U << (STACKPROF_POSITION_BITS - 1))

static inline __u64 stackprof_language_frame(__u32 serial, __u32 position, unsigned int flags)
{
	return stackprof_frame((__u64)(serial & STACKPROF_SERIAL_MASK) << STACKPROF_POSITION_BITS |
			       position, flags | STACKPROF_LANGUAGE);
}

static inline __u32 stackprof_frame_serial(__u64 frame)
{
	return (frame >> STACKPROF_POSITION_BITS) & STACKPROF_SERIAL_MASK;
}

static inline __u32 stackprof_frame_position(__u64 frame)
{
	return frame & ((1U << STACKPROF_POSITION_BITS) - 1);
}

enum stackprof_role {
	STACKPROF_ROLE_NAME,
	STACKPROF_ROLE_CLASS,
	STACKPROF_ROLE_FILE,
	STACKPROF_ROLE_LINES,	/* the runtime's own table of lines, as it stands */
	STACKPROF_ROLE_SOURCE,	/* only ever a reference to a file */
	STACKPROF_NR_ROLES
};

/**
 * struct stackprof_piece - some text of a function; pieces with the same role are joined
 * @role: enum stackprof_role
 * @unit: bytes in a character: 1 for Latin-1, 2 for UTF-16 or 4; 0 for plain bytes
 * @length_size: if not 0, @size is unknown, and the file has a count of this many bytes
 * @length_back: this far before @offset
 * @size: in bytes. Unless there is an @object they follow, padded to a multiple of 8
 * @object: the page was not in memory, but is one of this file
 * @offset: at this offset
 */
struct stackprof_piece {
	__u8 role;
	__u8 unit;
	__u8 length_size;
	__u8 length_back;
	__u32 size;
	__u32 object;
	__u32 offset;
};

#define STACKPROF_MAX_TEXT	4096
#define STACKPROF_MAX_LINES	32768

/* It is code of the runtime itself, and no function of the program. */
#define STACKPROF_FUNCTION_STUB	0x01

/**
 * struct stackprof_function - defines a function; pieces follow it
 * @record: header
 * @serial: see STACKPROF_SERIALS
 * @pid: the process in which it was met
 * @runtime: enum stackprof_runtime
 * @flags: STACKPROF_FUNCTION_*
 * @encoding: of its table of lines; up to the runtime
 * @first: its first line or, in V8, the offset of its source
 * @source_length: in V8, the characters in its script
 * @line_offset: in V8, the line at which its script starts, counting from 0
 */
struct stackprof_function {
	struct stackprof_record record;
	__u32 serial;
	__u32 pid;
	__u8 runtime;
	__u8 flags;
	__u16 encoding;
	__s32 first;
	__u32 source_length;
	__s32 line_offset;
};

#define STACKPROF_MAX_INLINED	128

/**
 * struct stackprof_site - defines a place in compiled code where calls were inlined
 * @record: header
 * @serial: see STACKPROF_SERIALS
 * @nr_frames: entries in @frames
 * @frames: language frames of functions, the innermost first
 */
struct stackprof_site {
	struct stackprof_record record;
	__u32 serial;
	__u32 nr_frames;
	__u64 frames[];
};

/**
 * struct stackprof_group - the language frames that one native call of an interpreter runs
 * @anchor: an address in that call's stack frame; or 0 for the next call of the loop
 * @host: one more than the index of that frame in the user part; 0 until it is known
 * @nr_frames: how many
 */
struct stackprof_group {
	__u64 anchor;
	__u32 host;
	__u32 nr_frames;
};

/**
 * struct stackprof_overlay - an interpreter's frames, to be merged into a spilled sample
 * @record: header
 * @object: the interpreter's file
 * @end: enum stackprof_end
 * @nr_groups: entries of struct stackprof_group that follow, leaf first
 * @nr_frames: their frames, which follow those
 * @loop: as in &struct stackprof_cpython
 */
struct stackprof_overlay {
	struct stackprof_record record;
	__u32 object;
	__u32 end;
	__u32 nr_groups;
	__u32 nr_frames;
	struct stackprof_extent loop[2];
};

#endif /* _UAPI_STACKPROF_RUNTIME_H */
