// SPDX-License-Identifier: GPL-2.0
#include "module/channel/writer.h"

#define BLOCK	8
/* 2^64 divided by the golden ratio. */
#define HASH_MULTIPLIER	0x9e3779b97f4a7c15ULL

static __always_inline u64 hash_block(u64 hash, const u64 *f)
{
	hash = (hash + f[0] + f[2] + f[4] + f[6]) * HASH_MULTIPLIER;
	return (hash + f[1] + f[3] + f[5] + f[7]) * HASH_MULTIPLIER;
}

static __always_inline bool same_block(const u64 *a, const u64 *b)
{
	return a[0] == b[0] && a[1] == b[1] && a[2] == b[2] && a[3] == b[3] && a[4] == b[4] &&
	       a[5] == b[5] && a[6] == b[6] && a[7] == b[7];
}

/*
 * A collision only has a stack sent again, so the hash need not resist anyone. Here and in
 * the comparison, the last block overlaps the one before it, which saves a loop.
 */
static u32 hash_frames(const u64 *frame, u32 count)
{
	const u64 *last;
	u64 hash = 0;

	if (count < BLOCK) {
		while (count--)
			hash = (hash + *frame++) * HASH_MULTIPLIER;
		return hash >> (64 - SP_INDEX_BITS);
	}
	for (last = frame + count - BLOCK; frame < last; frame += BLOCK)
		hash = hash_block(hash, frame);
	return hash_block(hash, last) >> (64 - SP_INDEX_BITS);
}

static bool same_frames(const u64 *a, const u64 *b, size_t count)
{
	size_t i;

	if (count < BLOCK) {
		for (i = 0; i < count; i++)
			if (a[i] != b[i])
				return false;
		return true;
	}
	for (i = 0; i < count - BLOCK; i += BLOCK)
		if (!same_block(a + i, b + i))
			return false;
	return same_block(a + count - BLOCK, b + count - BLOCK);
}

static struct stackprof_stack *stack_at(struct sp_writer *writer, u32 cell)
{
	return (struct stackprof_stack *)writer->cells[cell];
}

static bool is_stack_of(const struct stackprof_stack *stack, const struct sp_sample *sample)
{
	return stack->nr_kernel == sample->nr_kernel && stack->nr_user == sample->nr_user &&
	       stack->kernel_end == sample->kernel_end && stack->user_end == sample->user_end &&
	       same_frames(stack->frames, sample->frames, sample->nr_kernel + sample->nr_user);
}

static void fill_stack(struct stackprof_stack *stack, u32 cell, const struct sp_sample *sample)
{
	*stack = (struct stackprof_stack) {
		.cell = cell,
		.nr_kernel = sample->nr_kernel,
		.nr_user = sample->nr_user,
		.kernel_end = sample->kernel_end,
		.user_end = sample->user_end,
	};
	sp_copy_frames(stack->frames, sample->frames, sample->nr_kernel + sample->nr_user);
}

static sp_noinline bool define_stack(struct sp_writer *writer, const struct sp_sample *sample,
				     u32 hash)
{
	const u32 size = sizeof(struct stackprof_stack) +
			 (sample->nr_kernel + sample->nr_user) * sizeof(u64);
	const u32 nr_cells = (size + STACKPROF_CELL_BYTES - 1) / STACKPROF_CELL_BYTES;
	struct stackprof_stack *sent = sp_ring_reserve(&writer->ring, size, 0);

	if (!sent)
		return false;
	if (writer->next_cell + nr_cells > writer->nr_cells) {
		memset(writer->index, 0, sizeof(writer->index));
		writer->next_cell = 0;
	}

	fill_stack(stack_at(writer, writer->next_cell), writer->next_cell, sample);
	fill_stack(sent, writer->next_cell, sample);
	sp_ring_add(&writer->ring, &sent->record, STACKPROF_RECORD_STACK, size);
	writer->index[hash] = writer->next_cell + 1;
	writer->next_cell += nr_cells;
	return true;
}

static __always_inline u64 word_at(const char *bytes)
{
	u64 word;

	__builtin_memcpy(&word, bytes, sizeof(word));
	return word;
}

static bool is_context_of(const struct stackprof_context *context, const struct sp_sample *sample)
{
	return context->tid == sample->tid && context->pid == sample->pid &&
	       context->generation == sample->generation && context->cgroup == sample->cgroup &&
	       word_at(context->comm) == word_at(sample->comm) &&
	       word_at(context->comm + sizeof(u64)) == word_at(sample->comm + sizeof(u64));
}

static sp_noinline bool define_context(struct sp_writer *writer, const struct sp_sample *sample)
{
	struct stackprof_context *sent = sp_ring_reserve(&writer->ring, sizeof(*sent), 0);

	if (!sent)
		return false;
	memcpy(writer->context.comm, sample->comm, sizeof(writer->context.comm));
	writer->context.pid = sample->pid;
	writer->context.tid = sample->tid;
	writer->context.generation = sample->generation;
	writer->context.cgroup = sample->cgroup;
	*sent = writer->context;
	sp_ring_add(&writer->ring, &sent->record, STACKPROF_RECORD_CONTEXT, sizeof(*sent));
	return true;
}

bool sp_write_sample(struct sp_writer *writer, const struct sp_sample *sample)
{
	const u32 hash = hash_frames(sample->frames, sample->nr_kernel + sample->nr_user);
	const u32 known = writer->index[hash];
	struct stackprof_sample *sent;

	if (unlikely(!known || !is_stack_of(stack_at(writer, known - 1), sample)) &&
	    !define_stack(writer, sample, hash))
		return false;
	if (unlikely(!is_context_of(&writer->context, sample)) && !define_context(writer, sample))
		return false;

	sent = sp_ring_reserve(&writer->ring, sizeof(*sent), 0);
	if (unlikely(!sent))
		return false;
	sent->time = sample->time;
	sent->weight = sample->weight;
	sent->cell = writer->index[hash] - 1;
	sent->event = sample->event;
	sent->flags = sample->flags;
	sp_ring_add(&writer->ring, &sent->record, STACKPROF_RECORD_SAMPLE, sizeof(*sent));
	return true;
}
