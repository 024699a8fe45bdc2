// SPDX-License-Identifier: GPL-2.0
/*
 * The module's writer and the tools' reader, on two rings between guard pages. The input is a
 * script of samples, reads and scribbles. Until a scribble, every sample that was written must
 * be read back exactly and in order. After one, neither side may leave its memory.
 */
#include <sys/mman.h>
#include <unistd.h>

/* The kernel's barriers, for the writer. */
#define smp_load_acquire(at)		__atomic_load_n(at, __ATOMIC_ACQUIRE)
/* Likewise. */
#define smp_store_release(at, value)	__atomic_store_n(at, value, __ATOMIC_RELEASE)

/* NOLINTNEXTLINE(bugprone-suspicious-include): it needs the two barriers above. */
#include "module/channel/writer.c"
#include "selftests/fuzz/fuzz.h"
#include "tools/session/reader.h"

#define NR_RINGS	2
#define NR_EVENTS	3
#define RING_BYTES	STACKPROF_RING_BYTES_MIN
#define PATH_BYTES	16
#define GUARD_BYTES	(1 << 20)

enum step { READ, SCRIBBLE_POSITION, SCRIBBLE_DATA, FIRST_SAMPLE = 8 };

struct script {
	const u8 *at;
	const u8 *end;
};

/* @written has a checksum of each sample that is still to be read. */
struct scene {
	struct stackprof_ring *positions;
	struct sp_writer *writers[NR_RINGS];
	struct rings *rings;
	struct definitions *definitions;
	struct reader *reader;
	GQueue written;
	u64 now;
	bool scribbled;
};

static u32 take(struct script *script, size_t bytes)
{
	u32 value = 0;

	while (bytes-- && script->at < script->end)
		value = value << 8 | *script->at++;
	return value;
}

static u64 mix(u64 sum, u64 value)
{
	sum = (sum ^ value) * 0xd6e8feb86659fd93ULL;
	return sum ^ sum >> 32;
}

static void *checksum(const struct sample *sample, u32 generation)
{
	const u64 fields[] = {
		sample->time, sample->weight, sample->pid, sample->tid, sample->cpu, sample->flags,
		sample->event, g_str_hash(sample->comm), generation, sample->kernel.nr_frames,
		sample->kernel.end, sample->user.nr_frames, sample->user.end,
		g_str_hash(sample->cgroup ?: ""),
	};
	u64 sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		sum = mix(sum, fields[i]);
	for (u32 i = 0; i < sample->kernel.nr_frames; i++)
		sum = mix(sum, sample->kernel.frames[i]);
	for (u32 i = 0; i < sample->user.nr_frames; i++)
		sum = mix(sum, sample->user.frames[i]);
	return GSIZE_TO_POINTER(sum);
}

/* A memo must not outlive its stack, so this keeps the stack's checksum in it. */
static bool read_nothing(void *context, u32 id, u32 pid, u32 offset, void *to, size_t size)
{
	return false;
}

static bool check_sample(void *context, struct read_sample *read)
{
	const struct sample stack = { .kernel = read->sample.kernel, .user = read->sample.user };
	void *sum = checksum(&read->sample, read->generation);
	struct scene *scene = context;

	g_assert_true(read->sample.event < NR_EVENTS);
	if (scene->scribbled)
		return true;
	g_assert_true(scene->written.length && g_queue_pop_head(&scene->written) == sum);
	g_assert_true(!read->stack->epoch || read->stack->known == checksum(&stack, 0));
	*read->stack = (struct memo){ checksum(&stack, 0), 1 };
	return true;
}

static void read_all(struct scene *scene)
{
	g_autoptr(GArray) chunks = rings_read(scene->rings);

	reader_read(scene->reader, (const void *)chunks->data, chunks->len);
	g_assert_true(scene->scribbled || !scene->written.length);
}

/* As channel/cgroup.c, which needs a kernel. Returns whether the reader will know it. */
static bool define_cgroup(struct sp_writer *writer, u64 id, const char *path)
{
	const u32 size = sizeof(struct stackprof_cgroup) + PATH_BYTES;
	u64 *known = &writer->cgroups[STACKPROF_CGROUP_SLOT(id)];
	struct stackprof_cgroup *sent = *known == id ? NULL :
					sp_ring_reserve(&writer->ring, size, 0);

	if (sent) {
		sent->id = id;
		memcpy(sent->path, path, PATH_BYTES);
		sp_ring_add(&writer->ring, &sent->record, STACKPROF_RECORD_CGROUP, size);
		*known = id;
	}
	return *known == id;
}

/* Stacks come from few shapes, so that they repeat; two swapped frames keep the hash. */
static void write_sample(struct scene *scene, u32 choice, struct script *script)
{
	static const u16 depths[] = { 0, 1, 7, 8, 9, 33, 700, 4000 };
	static u64 frames[2 * 4000];
	const u32 shape = take(script, 1), variant = take(script, 1), cpu = choice % NR_RINGS;
	struct sample sample = {
		.time = ++scene->now, .weight = choice, .pid = choice / 128, .tid = choice / 64,
		.cpu = cpu, .flags = choice & 6, .event = choice % NR_EVENTS,
		.comm = "a long, long na",
		.kernel = { frames, depths[shape % 8], shape >> 6 & 1 },
		.user = { frames + depths[shape % 8], depths[shape / 8 % 8], shape >> 7 },
	};
	const u32 count = sample.kernel.nr_frames + sample.user.nr_frames;
	const u64 cgroup = 1 + shape * variant;
	char path[PATH_BYTES] = "";
	struct sp_sample own;

	g_snprintf(path, sizeof(path), "/%llu", cgroup);
	sample.cgroup = define_cgroup(scene->writers[cpu], cgroup, path) ? path : NULL;
	sample.comm[choice % 15] ^= (char)(choice / 16 % 2);
	for (u32 i = 0; i < count; i++)
		frames[i] = mix(variant % 4, i);
	if (count > 2 && variant >= 128) {
		frames[variant % (count - 2)] = mix(variant % 4, variant % (count - 2) + 2);
		frames[variant % (count - 2) + 2] = mix(variant % 4, variant % (count - 2));
	}
	own = (struct sp_sample){ sample.time, sample.weight, frames, sample.comm, sample.pid,
				  sample.tid, choice / 32, sample.kernel.nr_frames,
				  sample.user.nr_frames, sample.kernel.end, sample.user.end,
				  .event = sample.event, .flags = sample.flags, .cgroup = cgroup };
	if (sp_write_sample(scene->writers[cpu], &own))
		g_queue_push_tail(&scene->written, checksum(&sample, choice / 32));
	sp_ring_publish(&scene->writers[cpu]->ring);
}

/* The reader believes the size, as any program may believe what it has not overwritten. */
static void scribble(struct scene *scene, enum step step, struct script *script)
{
	const u32 where = take(script, 2), value = take(script, 4);
	const struct sp_ring *ring = &scene->writers[where % NR_RINGS]->ring;

	scene->scribbled = true;
	if (step == SCRIBBLE_DATA)
		((u32 *)ring->data)[(ring->head / 4 - where / 4) % (RING_BYTES / 4)] = value;
	else if (where & 2)
		ring->shared->tail = where & 4 ? value : ring->head - (s16)value;
	else
		ring->shared->head = value;
}

static void *map_guarded(int fd, u64 offset)
{
	u8 *area = mmap(NULL, 2 * GUARD_BYTES + RING_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			-1, 0);

	return mmap(area + GUARD_BYTES, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		    fd, (off_t)offset);
}

static void unmap_guarded(void *data)
{
	munmap((u8 *)data - GUARD_BYTES, 2 * GUARD_BYTES + RING_BYTES);
}

static void set_up(struct scene *scene, int fd, u32 first_position)
{
	const struct stackprof_attach attach = { .nr_cpus = NR_RINGS, .nr_cells = SP_MIN_CELLS };

	g_assert_true(!ftruncate(fd, STACKPROF_RING_OFFSET(NR_RINGS)));
	scene->positions = map_guarded(fd, 0);
	for (u32 cpu = 0; cpu < NR_RINGS; cpu++) {
		struct sp_writer *writer = g_malloc0(sizeof(*writer) +
						     SP_MIN_CELLS * sizeof(*writer->cells));

		scene->positions[cpu] = (struct stackprof_ring){ first_position, RING_BYTES,
								 .tail = first_position };
		writer->ring = (struct sp_ring){ &scene->positions[cpu],
						 map_guarded(fd, STACKPROF_RING_OFFSET(cpu)),
						 RING_BYTES, first_position };
		writer->nr_cells = SP_MIN_CELLS;
		scene->writers[cpu] = writer;
	}
	scene->rings = rings_map(fd, NR_RINGS, NULL);
	scene->definitions = definitions_new(attach.nr_cpus, read_nothing, NULL);
	scene->reader = reader_new(&attach, NR_EVENTS, scene->definitions, check_sample, scene);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const int fd = memfd_create("rings", MFD_CLOEXEC);
	struct script script = { data, data + size };
	struct scene scene = {};

	/* Positions soon wrap. */
	set_up(&scene, fd, -8 * take(&script, 2));
	while (script.at < script.end) {
		const u32 step = take(&script, 1);

		if (step >= FIRST_SAMPLE)
			write_sample(&scene, step, &script);
		else if (step == SCRIBBLE_POSITION || step == SCRIBBLE_DATA)
			scribble(&scene, step, &script);
		else
			read_all(&scene);
	}
	read_all(&scene);

	g_queue_clear(&scene.written);
	reader_free(scene.reader);
	definitions_free(scene.definitions);
	rings_unmap(scene.rings);
	for (u32 cpu = 0; cpu < NR_RINGS; cpu++) {
		unmap_guarded(scene.writers[cpu]->ring.data);
		g_free(scene.writers[cpu]);
	}
	unmap_guarded(scene.positions);
	close(fd);
	return 0;
}
