// SPDX-License-Identifier: GPL-2.0
/* The DWARF expressions that may appear in call frame information. */
#include <dwarf.h>

#include "tools/cfi/dwarf_frames.h"

#define MAX_VALUES	32
#define MAX_OPERATIONS	256

struct stack {
	const struct cfi_context *context;
	unsigned int depth;
	bool failed;
	u64 values[MAX_VALUES];
};

static void push(struct stack *stack, u64 value)
{
	if (stack->depth == MAX_VALUES)
		stack->failed = true;
	else
		stack->values[stack->depth++] = stack->context->word == 4 ? (u32)value : value;
}

static u64 peek(struct stack *stack, unsigned int index)
{
	stack->failed |= index >= stack->depth;
	return stack->failed ? 0 : stack->values[stack->depth - 1 - index];
}

static u64 pop(struct stack *stack)
{
	u64 value = peek(stack, 0);

	if (!stack->failed)
		stack->depth--;
	return value;
}

static s64 as_signed(const struct stack *stack, u64 value)
{
	return sign_extend(value, stack->context->word * 8);
}

static u64 compare(struct stack *stack, u8 op, s64 left, s64 right)
{
	switch (op) {
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return left < right;
	case DW_OP_le:
		return left <= right;
	case DW_OP_gt:
		return left > right;
	case DW_OP_ge:
		return left >= right;
	default:
		stack->failed = true;
		return 0;
	}
}

/* In magnitudes, so that nothing overflows. */
static u64 divide(s64 left, s64 right)
{
	const u64 divisor = right < 0 ? -(u64)right : right;
	u64 quotient;

	if (!right)
		return 0;
	quotient = (left < 0 ? -(u64)left : left) / divisor;
	return (left ^ right) < 0 ? -quotient : quotient;
}

static u64 combine(struct stack *stack, u8 op)
{
	const u64 right = pop(stack), left = pop(stack);
	const s64 signed_right = as_signed(stack, right), signed_left = as_signed(stack, left);

	switch (op) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		stack->failed |= !right;
		return divide(signed_left, signed_right);
	case DW_OP_mod:
		stack->failed |= !right;
		return right ? left % right : 0;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return signed_left >> MIN(right, 63);
	default:
		return compare(stack, op, signed_left, signed_right);
	}
}

/* Move the top value down, below the @count - 1 that follow it. */
static void rotate(struct stack *stack, unsigned int count)
{
	u64 top = peek(stack, 0), *bottom;

	peek(stack, count - 1);
	if (stack->failed)
		return;
	bottom = &stack->values[stack->depth - count];
	memmove(bottom + 1, bottom, (count - 1) * sizeof(*bottom));
	*bottom = top;
}

static void push_register(struct stack *stack, u64 reg, struct cursor *code)
{
	u64 value = 0;

	stack->failed |= !cfi_register(stack->context, reg, &value);
	push(stack, value + cursor_sleb(code));
}

static void push_constant(struct stack *stack, u8 op, struct cursor *code)
{
	const unsigned int size = 1U << (op - DW_OP_const1u) / 2;
	const bool is_signed = (op - DW_OP_const1u) % 2;

	push(stack, is_signed ? cursor_signed(code, size) : cursor_unsigned(code, size));
}

static void operate(struct stack *stack, u8 op, struct cursor *code)
{
	u64 value;

	switch (op) {
	case DW_OP_nop:
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		push(stack, op - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_const8s:
		push_constant(stack, op, code);
		break;
	case DW_OP_constu:
	case DW_OP_consts:
		push(stack, cursor_leb(code, op == DW_OP_consts));
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(stack, op - DW_OP_breg0, code);
		break;
	case DW_OP_bregx:
		push_register(stack, cursor_uleb(code), code);
		break;
	case DW_OP_dup:
	case DW_OP_over:
		push(stack, peek(stack, op == DW_OP_over));
		break;
	case DW_OP_pick:
		push(stack, peek(stack, cursor_byte(code)));
		break;
	case DW_OP_drop:
		pop(stack);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(stack, op == DW_OP_rot ? 3 : 2);
		break;
	case DW_OP_abs:
		value = pop(stack);
		push(stack, as_signed(stack, value) < 0 ? -value : value);
		break;
	case DW_OP_neg:
		push(stack, -pop(stack));
		break;
	case DW_OP_not:
		push(stack, ~pop(stack));
		break;
	case DW_OP_plus_uconst:
		push(stack, pop(stack) + cursor_uleb(code));
		break;
	default:
		push(stack, combine(stack, op));
	}
}

static enum stackprof_end load(const struct cfi_context *context, u64 address, u8 size, u64 *value)
{
	u8 bytes[sizeof(*value)] = {};
	struct cursor loaded = cursor_over(bytes, sizeof(bytes), G_BYTE_ORDER == G_BIG_ENDIAN);
	enum stackprof_end end;

	if (!context->walk || size > context->word)
		return STACKPROF_END_NO_RULE;
	end = context->walk->ops->read(context->walk, context->word == 4 ? (u32)address : address,
				       bytes, size);
	*value = cursor_unsigned(&loaded, size);
	return end;
}

enum stackprof_end cfi_load(const struct cfi_context *context, u64 address, u64 *value)
{
	return load(context, address, context->word, value);
}

enum stackprof_end cfi_compute(const struct cfi_context *context, struct cursor code,
			       const u64 *pushed, u64 *result)
{
	struct stack stack = { .context = context };
	const u8 *const start = code.at;
	unsigned int nr_operations = 0;
	enum stackprof_end end;

	if (pushed)
		push(&stack, *pushed);

	while (cursor_more(&code) && !stack.failed) {
		const u8 op = cursor_byte(&code);

		if (op == DW_OP_deref || op == DW_OP_deref_size) {
			u8 size = op == DW_OP_deref ? context->word : cursor_byte(&code);
			u64 value = pop(&stack);

			end = stack.failed ? 0 : load(context, value, size, &value);
			if (end)
				return end;
			push(&stack, value);
		} else if (op == DW_OP_skip || op == DW_OP_bra) {
			s64 distance = cursor_signed(&code, 2);

			stack.failed |= distance < start - code.at || distance > code.end - code.at;
			if ((op == DW_OP_skip || pop(&stack)) && !stack.failed)
				code.at += distance;
		} else {
			operate(&stack, op, &code);
		}
		stack.failed |= ++nr_operations > MAX_OPERATIONS;
	}

	*result = pop(&stack);
	return stack.failed || code.failed ? STACKPROF_END_NO_RULE : 0;
}
