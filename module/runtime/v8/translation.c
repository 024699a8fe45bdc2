// SPDX-License-Identifier: GPL-2.0
/*
 * The frames that a call in Maglev's code would become if it were deoptimised, which are those
 * that V8's own stack traces show.
 *
 *	return address -> safepoint -> entry in the deoptimisation data -> translation
 */
#include "module/runtime/v8/v8.h"

/* The table of safepoints follows the instructions. Its format gives the sizes of their fields. */
#define SAFEPOINT_HEADER	16
#define HAS_DEOPT(format)	((format) & 1)
#define REGISTER_BYTES(format)	((format) >> 1 & 7)
#define PC_BYTES(format)	((format) >> 4 & 7)
#define INDEX_BYTES(format)	((format) >> 7 & 7)

enum { ENTRY_BYTECODE_OFFSET, ENTRY_TRANSLATION, ENTRY_PC, NR_ENTRY_FIELDS };

/* The first opcodes are frames of JavaScript, and of those the first are interpreted. */
#define NR_INTERPRETED_OPCODES	2
#define NR_JAVASCRIPT_OPCODES	4
#define SHARED_DATA		8

/**
 * struct translation - a reader of one. It may say to repeat some operations of an earlier one
 * @own: its next operation
 * @basis: that of the earlier one, as of the last repetition
 * @behind: operations that @basis has yet to skip
 * @repeats: operations that are still to come from @basis
 */
struct translation {
	struct sp_bytes own;
	struct sp_bytes basis;
	u32 behind;
	u32 repeats;
};

static u32 next_field(struct v8_walk *js, struct sp_bytes *bytes, unsigned int size)
{
	unsigned int i;
	u64 value = 0;

	for (i = 0; i < size; i++)
		value |= (u64)sp_next_byte(js->rt, bytes) << (i * 8);
	return value;
}

/* Its place in the deoptimisation data, or 0. A frame that must deoptimise returns to its exit. */
static u32 find_entry(struct v8_walk *js, const struct v8_code *code, u64 data, u32 offset)
{
	struct sp_bytes table = { code->start + code->size + js->v8->safepoint_count, ~0ULL };
	u32 count = next_field(js, &table, sizeof(u32)), pc, index, exit;
	const u32 format = next_field(js, &table, sizeof(u32));

	table.at = code->start + code->size + SAFEPOINT_HEADER;
	while (HAS_DEOPT(format) && count-- && sp_spend(js->rt, 1) && !js->rt->missed) {
		pc = next_field(js, &table, PC_BYTES(format));
		index = next_field(js, &table, INDEX_BYTES(format)) - 1;
		exit = next_field(js, &table, PC_BYTES(format)) - 1;
		table.at += 1 + REGISTER_BYTES(format);
		if (pc != offset && exit != offset)
			continue;
		index = js->v8->deopt_entries + index * NR_ENTRY_FIELDS;
		return exit + 1 && v8_integer(v8_element(js, data, index + ENTRY_PC)) == exit ?
		       index : 0;
	}
	return 0;
}

static u8 operands_of(const struct v8_walk *js, u8 opcode)
{
	return js->v8->translation_operands[opcode % ARRAY_SIZE(js->v8->translation_operands)];
}

/* Reads the operands of @opcode, and gives the first two, which have their sign in bit 0. */
static void read_operands(struct v8_walk *js, struct sp_bytes *bytes, u8 opcode, s32 *first_two)
{
	unsigned int i;
	u32 number;

	for (i = 0; i < operands_of(js, opcode); i++) {
		number = v8_next_number(js, bytes);
		if (i < 2)
			first_two[i] = number & 1 ? -(s32)(number >> 1) : (s32)(number >> 1);
	}
}

/* The last opcode repeats as many as its operand says, and each byte above it a few. */
static u8 next_operation(struct v8_walk *js, struct translation *reader, s32 *operands)
{
	const u8 nr_opcodes = js->v8->nr_translation_opcodes;
	u8 opcode;

	if (!reader->repeats) {
		opcode = sp_next_byte(js->rt, &reader->own);
		if (opcode < nr_opcodes - 1) {
			reader->behind++;
			read_operands(js, &reader->own, opcode, operands);
			return opcode;
		}
		reader->repeats = opcode >= nr_opcodes ? opcode - nr_opcodes :
							 v8_next_number(js, &reader->own);
		for (; reader->behind && !js->rt->missed; reader->behind--)
			read_operands(js, &reader->basis, sp_next_byte(js->rt, &reader->basis),
				      operands);
	}
	reader->repeats--;
	opcode = sp_next_byte(js->rt, &reader->basis);
	read_operands(js, &reader->basis, opcode, operands);
	return opcode;
}

/* A function that has baseline code keeps its bytecode there. */
static u64 frame_of(struct v8_walk *js, u64 data, s32 offset, s32 literal)
{
	const struct stackprof_v8 *v8 = js->v8;
	const u64 shared = v8_element(js, v8_element(js, data, v8->deopt_literals),
				      literal) & ~2ULL;
	u64 bytecode = v8_field(js, shared, SHARED_DATA);

	if (v8_type(js, shared) != v8->type_shared)
		return 0;
	if (v8_type(js, bytecode) != v8->type_bytecode)
		bytecode = v8_field(js, bytecode, v8->code_deopt);
	if (v8_type(js, bytecode) != v8->type_bytecode)
		return v8_function_frame(js, shared, 0, 0);
	return v8_function_frame(js, shared, bytecode, sp_position(offset < 0 ? 0 : offset));
}

u32 v8_translated_frames(struct v8_walk *js, const struct v8_code *code, u64 ra, u64 *frames)
{
	const u64 data = v8_field(js, code->object, js->v8->code_deopt);
	const u32 entry = find_entry(js, code, data, ra - code->start);
	struct translation reader = { .behind = 1 };
	s32 operands[2] = {};
	u32 count, left;
	u8 opcode;

	if (!entry)
		return 0;
	reader.own = v8_bytes_of(js, v8_element(js, data, 0));
	reader.own.at += (u32)v8_integer(v8_element(js, data, entry + ENTRY_TRANSLATION));
	reader.basis = reader.own;

	/* It begins with how far back its basis is, and how many frames it has of all kinds. */
	if (sp_next_byte(js->rt, &reader.own) - js->v8->translation_begin > 1U)
		return 0;
	reader.basis.at -= v8_next_number(js, &reader.own);
	v8_next_number(js, &reader.own);
	count = v8_next_number(js, &reader.own) >> 1;
	if (count > STACKPROF_MAX_INLINED)
		return 0;

	for (left = count; left && !js->rt->missed;) {
		opcode = next_operation(js, &reader, operands);
		if (opcode >= NR_JAVASCRIPT_OPCODES)
			continue;
		frames[--left] = frame_of(js, data, opcode < NR_INTERPRETED_OPCODES ? *operands : 0,
					  operands[1]);
		if (!frames[left])
			return 0;
	}
	return left ? 0 : count;
}
