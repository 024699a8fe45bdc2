// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "tools/base/error.h"
#include "tools/session/rings.h"

/* @data is mapped when the ring is first used. An idle CPU's never is. */
struct ring {
	const u8 *data;
	u32 size;
};

struct rings {
	int control;
	u32 nr_cpus;
	struct stackprof_ring *positions;
	struct ring rings[];
};

static size_t positions_size(u32 nr_cpus)
{
	return (nr_cpus + 1) * sizeof(struct stackprof_ring);
}

struct rings *rings_map(int control, u32 nr_cpus, GError **error)
{
	void *positions = mmap(NULL, positions_size(nr_cpus), PROT_READ | PROT_WRITE, MAP_SHARED,
			       control, 0);
	struct rings *rings;

	if (positions == MAP_FAILED) {
		fail_errno(error, "cannot map the rings");
		return NULL;
	}
	rings = g_malloc0(sizeof(*rings) + (nr_cpus + 1) * sizeof(*rings->rings));
	*rings = (struct rings){ control, nr_cpus, positions };
	return rings;
}

void rings_unmap(struct rings *rings)
{
	if (!rings)
		return;
	for (u32 i = 0; i <= rings->nr_cpus; i++)
		if (rings->rings[i].data)
			munmap((void *)rings->rings[i].data, rings->rings[i].size);
	munmap(rings->positions, positions_size(rings->nr_cpus));
	g_free(rings);
}

/* If this fails, the next round tries again, and what does not fit meanwhile counts as lost. */
static bool map_data(struct rings *rings, u32 number)
{
	const u32 size = rings->positions[number].size;
	const void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, rings->control,
				(off_t)STACKPROF_RING_OFFSET(number));

	if (data != MAP_FAILED)
		rings->rings[number] = (struct ring){ data, size };
	return data != MAP_FAILED;
}

static struct chunk read_ring(struct rings *rings, u32 number)
{
	struct stackprof_ring *position = &rings->positions[number];
	const u32 head = __atomic_load_n(&position->head, __ATOMIC_ACQUIRE);
	const struct ring *ring = &rings->rings[number];
	struct chunk chunk = { number };
	size_t at, before_wrap;

	if (head == position->tail || (!ring->data && !map_data(rings, number)))
		return chunk;

	chunk.size = MIN(head - position->tail, ring->size);
	chunk.data = g_malloc(chunk.size);
	at = position->tail % ring->size;
	before_wrap = MIN(chunk.size, ring->size - at);
	memcpy(chunk.data, ring->data + at, before_wrap);
	memcpy(chunk.data + before_wrap, ring->data, chunk.size - before_wrap);
	__atomic_store_n(&position->tail, head, __ATOMIC_RELEASE);
	return chunk;
}

static void clear_chunk(void *chunk)
{
	g_free(((struct chunk *)chunk)->data);
}

GArray *rings_read(struct rings *rings)
{
	GArray *chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));

	g_array_set_clear_func(chunks, clear_chunk);
	for (u32 cpu = 0; cpu < rings->nr_cpus; cpu++) {
		const struct chunk chunk = read_ring(rings, cpu);

		if (chunk.size)
			g_array_append_val(chunks, chunk);
	}
	return chunks;
}

struct chunk rings_read_maps(struct rings *rings)
{
	return read_ring(rings, rings->nr_cpus);
}
