// SPDX-License-Identifier: GPL-2.0
/*
 * cfi-compare FILE: holds each row that libdw finds against the table and against the
 * evaluator, on made-up registers and memory.
 *
 * cfi-compare FILE go ORIGINAL: holds the table of a Go program against the .debug_frame
 * of its unstripped original, which the table compiler never reads.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "module/walker/step.h"
#include "tools/cfi/cfi.h"
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"

static struct elf_file *file;
static const struct cfi_arch *arch;
static const struct stackprof_table *table;
static struct cfi_evaluator *evaluator;
static const struct cfi_section *section;
static struct sp_walk start;
static u64 nr_rows, nr_replaced, nr_differences;

static u64 wrap(u64 value)
{
	return file->word == 4 ? (u32)value : value;
}

/* Aligned, and above every register. */
static u64 memory(u64 address)
{
	return 0x40000000 | (address * 0x9e3779b1 & 0x3ffffff0);
}

static enum stackprof_end read_memory(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	const u64 wide = memory(address);
	const u32 narrow = wide;

	memcpy(to, size == sizeof(narrow) ? (const void *)&narrow : &wide, size);
	return 0;
}

static u64 reg_value(u64 reg, int ra, u64 pc)
{
	if (reg == ra && arch->abi->slot_reg[STACKPROF_SLOT_RA] == SP_NO_REG)
		return pc;
	return reg < STACKPROF_NR_REGS ? start.regs.r[reg] : 0;
}

static u64 binary(u8 op, u64 left, u64 right)
{
	switch (op) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_ge:
		return left >= right;
	default:
		errx(1, "operation %#x is not known to this test", op);
	}
}

/* @is_place is cleared if the result is a value, rather than the address of one. */
static u64 compute(const Dwarf_Op *op, size_t count, int ra, u64 pc, u64 cfa, bool *is_place)
{
	u64 stack[16] = {}, *top = stack;

	for (; count--; op++) {
		if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			*++top = reg_value(op->atom - DW_OP_breg0, ra, pc) + op->number;
		else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
			*++top = reg_value(op->number, ra, pc) + op->number2;
		else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
			*++top = op->atom - DW_OP_lit0;
		else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
			*++top = op->number;
		else if (op->atom == DW_OP_call_frame_cfa)
			*++top = cfa;
		else if (op->atom == DW_OP_plus_uconst)
			*top += op->number;
		else if (op->atom == DW_OP_deref)
			*top = memory(wrap(*top));
		else if (op->atom == DW_OP_drop)
			top--;
		else if (op->atom != DW_OP_stack_value)
			top--, *top = binary(op->atom, top[0], top[1]);

		if (op->atom == DW_OP_stack_value || op->atom == DW_OP_regx)
			*is_place = false;
	}
	return wrap(*top);
}

/* False if libdw has the register as undefined. */
static bool recover(Dwarf_Frame *frame, int reg, u64 pc, u64 cfa, u64 *value)
{
	const int ra = dwarf_frame_info(frame, NULL, NULL, NULL);
	Dwarf_Op room[3], *ops;
	bool is_place = true;
	size_t count;

	if (dwarf_frame_register(frame, reg, room, &ops, &count))
		errx(1, "%s", dwarf_errmsg(-1));
	*value = count ? compute(ops, count, ra, pc, cfa, &is_place) : reg_value(reg, -1, 0);
	if (count && is_place)
		*value = memory(*value);
	return count || !ops;
}

static void expect(const char *who, const char *what, u64 pc, u64 found, u64 wanted)
{
	if (found != wanted && nr_differences++ < 10)
		printf("# %#llx: the %s has %s %#llx, not %#llx\n", pc, who, what, found, wanted);
}

static void expect_caller(const char *who, struct sp_walk *walk, Dwarf_Frame *frame, u64 pc)
{
	const int ra = dwarf_frame_info(frame, NULL, NULL, NULL);
	const struct sp_abi *abi = arch->abi;
	u64 cfa, found, wanted;
	unsigned int slot;
	Dwarf_Op *ops;
	size_t count;
	bool unused;

	if (dwarf_frame_cfa(frame, &ops, &count))
		errx(1, "%s", dwarf_errmsg(-1));
	cfa = compute(ops, count, ra, pc, 0, &unused);
	recover(frame, ra, pc, cfa, &wanted);
	expect(who, "pc", pc, walk->regs.pc, wanted);
	/* A function cannot keep its return address in the frame of its caller. */
	expect(who, "sp", pc, sp_stack_pointer(walk),
	       wrap(cfa - abi->cfa_above_sp) + (wanted == memory(cfa + 8) ? 16 : 0));

	for (slot = STACKPROF_SLOT_FP; slot < STACKPROF_NR_SLOTS; slot++) {
		if (abi->slot_reg[slot] == SP_NO_REG ||
		    !recover(frame, abi->slot_reg[slot], pc, cfa, &wanted))
			continue;
		if (!sp_walk_reg(walk, abi->slot_reg[slot], &found))
			expect(who, "a saved register", pc, found, wanted);
	}
}

static bool is_plain(const struct stackprof_rule *rule)
{
	return rule->kind != STACKPROF_RULE_NONE && rule->kind != STACKPROF_RULE_ROOT &&
	       rule->where[STACKPROF_SLOT_RA] != STACKPROF_WHERE_LOST;
}

static void compare_at(Dwarf_Frame *frame, u64 pc, u32 offset)
{
	const struct stackprof_rule *rule = sp_table_find(table, offset);
	struct sp_walk walk = start;
	enum stackprof_end end;
	bool signal;
	u64 unused;

	if (!recover(frame, dwarf_frame_info(frame, NULL, NULL, &signal), pc, 0, &unused) &&
	    rule->kind == STACKPROF_RULE_ROOT)
		return;
	if (!is_plain(rule) || (rule->kind == STACKPROF_RULE_SIGNAL && !signal) ||
	    (rule->flags & STACKPROF_RULE_INFERRED)) {
		nr_replaced++;
		return;
	}

	walk.regs.pc = pc;
	expect("evaluator", "status", pc, cfi_evaluate(evaluator, &walk, offset), 0);
	expect_caller("evaluator", &walk, frame, pc);
	if (rule->kind == STACKPROF_RULE_COMPLEX)
		return;

	walk = start;
	end = sp_step_by_rule(&walk, rule);
	expect("table", "status", pc, end, 0);
	if (!end)
		expect_caller("table", &walk, frame, pc);
}

/* The lazy resolver's second row tells what the PLT pushed, which is there from the start. */
static void take_resolver_row(Dwarf_CFI *cfi, u64 next, Dwarf_Frame **frame)
{
	Dwarf_Frame *second;
	Dwarf_Op *ops;
	size_t count;
	bool unused;
	u64 cfa, ra;

	if (!arch->plt_pushes || dwarf_cfi_addrframe(cfi, next, &second))
		return;
	if (dwarf_frame_cfa(second, &ops, &count))
		errx(1, "%s", dwarf_errmsg(-1));
	cfa = compute(ops, count, -1, next, 0, &unused);
	recover(second, dwarf_frame_info(second, NULL, NULL, NULL), next, cfa, &ra);
	if (cfa == sp_stack_pointer(&start) && ra == memory(cfa + 8)) {
		free(*frame);
		*frame = second;
	} else {
		free(second);
	}
}

static void compare_segment(Dwarf_CFI *cfi, const GElf_Phdr *segment)
{
	const u64 bias = segment->p_offset - segment->p_vaddr;
	Dwarf_Addr pc, end;
	Dwarf_Frame *frame;
	bool is_stub;

	for (pc = segment->p_vaddr; pc < segment->p_vaddr + segment->p_filesz; pc = end) {
		end = pc + 1;
		if (dwarf_cfi_addrframe(cfi, pc, &frame))
			continue;
		dwarf_frame_info(frame, NULL, &end, NULL);
		nr_rows++;
		if (pc + bias == cfi_section_find(section, pc + bias)->offset)
			take_resolver_row(cfi, end, &frame);

		is_stub = sp_table_find(table, pc + bias)->flags & STACKPROF_RULE_STUB;
		for (; pc < end - 1; pc = is_stub ? pc + 1 : end - 1)
			compare_at(frame, pc, pc + bias);
		compare_at(frame, pc, pc + bias);
		free(frame);
	}
}

static void make_up_registers(void)
{
	static const struct sp_walk_ops ops = { .read = read_memory };
	unsigned int reg;

	start.abi = arch->abi;
	start.ops = &ops;
	start.pc_mask = ~0ULL;
	start.flags = STACKPROF_FRAME_EXACT;
	for (reg = 0; reg < STACKPROF_NR_REGS; reg++)
		sp_set_reg(&start, reg, reg == arch->abi->sp ? 0x1000000 : 0x2000000 + (reg << 20));
}

/* libdw refuses the CFI of SuperH, but reads it well enough as that of another 32-bit machine. */
static Elf *elf_for_libdw(void **bytes)
{
	Elf32_Ehdr *copy;

	*bytes = elf_file_read(file, 0, file->size);
	copy = *bytes;
	if (file->header.e_machine == EM_SH)
		copy->e_machine = GUINT16_TO_LE(EM_386);
	return elf_memory(*bytes, file->size);
}

/* Go's .debug_frame knows the size of each frame, but no root, switch or signal frame. */
static void compare_go_at(Dwarf_Frame *frame, u64 pc)
{
	const struct stackprof_rule *rule;
	struct sp_walk walk = start;
	Dwarf_Op *ops;
	size_t count;
	u64 offset, cfa;
	bool unused;

	if (!elf_file_offset(file, pc, &offset) || dwarf_frame_cfa(frame, &ops, &count))
		errx(1, "%#llx is not in both files", pc);
	rule = sp_table_find(table, offset);
	expect("table", "a rule:", pc, rule->kind != STACKPROF_RULE_NONE, true);
	if (!is_plain(rule) || rule->kind == STACKPROF_RULE_SIGNAL) {
		nr_replaced++;
		return;
	}
	cfa = compute(ops, count, -1, pc, 0, &unused);
	expect("table", "status", pc, sp_step_by_rule(&walk, rule), 0);
	expect("table", "sp", pc, sp_stack_pointer(&walk), cfa);
}

static void compare_go(const char *original)
{
	const int fd = open(original, O_RDONLY | O_CLOEXEC);
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	Dwarf_CFI *cfi = dwarf_getcfi(dwarf);
	Dwarf_Frame *frame;
	Dwarf_Addr pc, end;
	size_t i;

	if (!cfi)
		errx(1, "%s has no .debug_frame", original);
	for (i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		for (pc = segment->p_vaddr; pc < segment->p_vaddr + segment->p_filesz; pc = end) {
			end = pc + 1;
			if (dwarf_cfi_addrframe(cfi, pc, &frame))
				continue;
			dwarf_frame_info(frame, NULL, &end, NULL);
			nr_rows++;
			compare_go_at(frame, pc);
			compare_go_at(frame, end - 1);
			free(frame);
		}
	}
	dwarf_end(dwarf);
	close(fd);
}

static void compare_eh_frame(const char *path)
{
	g_autoptr(GPtrArray) sections = cfi_sections(file, NULL);
	g_autofree void *copy = NULL;
	Elf *elf = elf_for_libdw(&copy);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	size_t i;

	evaluator = cfi_evaluator_new(file->fd, path);
	if (!cfi || !evaluator)
		errx(1, "%s has no CFI", path);
	section = g_ptr_array_index(sections, 0);
	for (i = 0; i < file->nr_segments; i++)
		if (file->segments[i].p_type == PT_LOAD && (file->segments[i].p_flags & PF_X))
			compare_segment(cfi, &file->segments[i]);
	dwarf_cfi_end(cfi);
	elf_end(elf);
}

int main(int argc, char **argv)
{
	const int fd = argc > 1 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
	g_autoptr(GBytes) bytes = NULL;

	file = fd < 0 ? NULL : elf_file_open(fd, argv[1], NULL);
	if (!file)
		errx(2, "usage: cfi-compare ELF-FILE [go ORIGINAL]");
	arch = cfi_arch_of(file);
	bytes = cfi_compile(file, NULL);
	table = g_bytes_get_data(bytes, NULL);
	if (sp_table_check(table, g_bytes_get_size(bytes)))
		errx(1, "the table of %s is invalid", argv[1]);

	make_up_registers();
	if (argc > 3)
		compare_go(argv[3]);
	else
		compare_eh_frame(argv[1]);

	printf("rows %llu\nreplaced %llu\ndifferences %llu\n", nr_rows, nr_replaced,
	       nr_differences);
	return 0;
}
