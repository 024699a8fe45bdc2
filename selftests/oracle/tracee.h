/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that is stopped under ptrace, as the user walker sees it. */
#ifndef _STACKPROF_ORACLE_TRACEE_H
#define _STACKPROF_ORACLE_TRACEE_H

#include <glib.h>
#include <sys/types.h>

#include "module/walker/walk.h"

#define TRACEE_MAX_FRAMES	1024
#define TRACEE_STACK_BYTES	(256U << 10)

struct tracee {
	pid_t tid;
	const struct sp_abi *abi;
	struct stackprof_regs regs;
	u64 pc_mask;
	u64 reserved;		/* what the last exclusive load has read */
	GArray *maps;		/* struct tracee_map, or NULL when they must be read again */
	u64 stack_start;
	size_t stack_size;
	u8 stack[TRACEE_STACK_BYTES];
};

struct tracee_map {
	struct sp_mapping mapping;
	bool executable;
};

struct stack {
	enum stackprof_end end;
	bool handed_over;
	u32 nr_frames;
	u64 frames[TRACEE_MAX_FRAMES];
};

enum walk_mode {
	WALK_CACHED,		/* as the module does, with the tool behind it */
	WALK_UNCACHED,
	WALK_DWARF,		/* as the tool does after a restart */
};

/* The child is stopped at its first instruction, and traced with @options. */
pid_t tracee_spawn(char **argv, long options);
struct tracee *tracee_new(pid_t tid);
void tracee_free(void *tracee);

/* After each stop. False if the thread is gone. */
bool tracee_refresh(struct tracee *tracee);
void tracee_forget_maps(struct tracee *tracee);
bool tracee_read(const struct tracee *tracee, u64 address, void *to, size_t size);
void tracee_walk(struct tracee *tracee, enum walk_mode mode, struct stack *stack);

/* An address as a frame without flags; a frame as "FILE+0xADDRESS", for g_free(). */
u64 tracee_frame(struct tracee *tracee, u64 address);
char *frame_text(u64 frame);

static inline u64 tracee_sp(const struct tracee *tracee)
{
	return tracee->regs.r[tracee->abi->sp];
}

enum insn_kind {
	INSN_OTHER,
	INSN_CALL,
	INSN_RETURN,
	INSN_INDIRECT_JUMP,
	INSN_SYSCALL,
};

/* arch/<arch>.c */
bool arch_read_regs(struct tracee *tracee);
/* Carries out an instruction that could never succeed by single steps; false for any other. */
bool arch_emulate(struct tracee *tracee);
enum insn_kind arch_insn_kind(const struct tracee *tracee);
/* At the first instruction of a function: where it returns to, and the sp it returns with. */
u64 arch_return_address(const struct tracee *tracee, u64 *sp);

#endif /* _STACKPROF_ORACLE_TRACEE_H */
