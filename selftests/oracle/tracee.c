// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/oracle/tracee.h"
#include "tools/cfi/cfi.h"
#include "tools/elf/elf.h"

#define RED_ZONE	128
#define MAX_OBJECTS	1024
#define SCAN_DEPTH	20

struct object {
	char *key;
	char *path;
	struct elf_file *file;
	GBytes *table;
	struct cfi_evaluator *evaluator;
};

struct tracee_walk {
	struct sp_walk walk;
	struct tracee *tracee;
};

static struct object objects[MAX_OBJECTS];
static u32 nr_objects = 1;

pid_t tracee_spawn(char **argv, long options)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(argv[0], argv);
		warn("cannot trace %s", argv[0]);
		_exit(1);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status) ||
	    ptrace(PTRACE_SETOPTIONS, pid, NULL, options | PTRACE_O_EXITKILL))
		errx(1, "%s did not start", argv[0]);
	return pid;
}

struct tracee *tracee_new(pid_t tid)
{
	struct tracee *tracee = g_new0(struct tracee, 1);

	tracee->tid = tid;
	return tracee;
}

void tracee_forget_maps(struct tracee *tracee)
{
	g_clear_pointer(&tracee->maps, g_array_unref);
}

void tracee_free(void *tracee)
{
	tracee_forget_maps(tracee);
	g_free(tracee);
}

bool tracee_read(const struct tracee *tracee, u64 address, void *to, size_t size)
{
	const struct iovec local = { to, size }, remote = { (void *)address, size };

	return process_vm_readv(tracee->tid, &local, 1, &remote, 1, 0) == size;
}

static int open_vdso(const struct tracee *tracee, const struct sp_mapping *mapping)
{
	g_autofree void *image = g_malloc(mapping->size);
	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (!tracee_read(tracee, mapping->start, image, mapping->size) ||
	    write(fd, image, mapping->size) != mapping->size)
		err(1, "cannot copy the vDSO");
	return fd;
}

static u32 find_object(const struct tracee *tracee, const struct sp_mapping *mapping,
		       const char *path)
{
	g_autofree char *key = g_strdup_printf("%u %s", tracee->abi->word, path);
	g_autoptr(GError) error = NULL;
	struct object *object;
	u32 id;
	int fd;

	for (id = 1; id < nr_objects; id++)
		if (!strcmp(objects[id].key, key))
			return id;
	if (nr_objects == MAX_OBJECTS)
		errx(1, "too many files are mapped");

	fd = *path == '/' ? open(path, O_RDONLY | O_CLOEXEC) : open_vdso(tracee, mapping);
	object = &objects[nr_objects];
	object->key = g_steal_pointer(&key);
	object->path = g_strdup(path);
	object->file = elf_file_open(fd, path, NULL);
	object->evaluator = cfi_evaluator_new(fd, path);
	object->table = cfi_table(fd, path, NULL, &error);
	if (!object->table)
		errx(1, "%s", error->message);
	close(fd);
	return nr_objects++;
}

static void add_map(struct tracee *tracee, const char *line)
{
	g_auto(GStrv) fields = g_strsplit(line, " ", 6);
	const char *path = g_strstrip(fields[5]);
	struct tracee_map map = { .executable = fields[1][2] == 'x' };
	struct sp_mapping *mapping = &map.mapping;
	char *dash;

	mapping->start = g_ascii_strtoull(fields[0], &dash, 16);
	mapping->size = g_ascii_strtoull(dash + 1, NULL, 16) - mapping->start;
	if (map.executable && (*path == '/' || !strcmp(path, "[vdso]"))) {
		mapping->offset = g_ascii_strtoull(fields[2], NULL, 16);
		mapping->object = find_object(tracee, mapping, path);
		mapping->table = g_bytes_get_data(objects[mapping->object].table, NULL);
	}
	g_array_append_val(tracee->maps, map);
}

/* The first mapping that ends after @address. */
static const struct tracee_map *find_map(struct tracee *tracee, u64 address)
{
	guint i;

	if (!tracee->maps) {
		g_autofree char *name = g_strdup_printf("/proc/%d/maps", tracee->tid);
		g_autofree char *text = NULL;
		char *rest, *line;

		tracee->maps = g_array_new(false, false, sizeof(struct tracee_map));
		g_file_get_contents(name, &text, NULL, NULL);
		for (rest = text; (line = strsep(&rest, "\n")) && *line;)
			add_map(tracee, line);
	}

	for (i = 0; i < tracee->maps->len; i++) {
		const struct tracee_map *map = &g_array_index(tracee->maps, struct tracee_map, i);

		if (address < map->mapping.start + map->mapping.size)
			return map;
	}
	return NULL;
}

static const struct sp_mapping *find_code(struct tracee *tracee, u64 address)
{
	const struct tracee_map *map = find_map(tracee, address);

	return map && map->executable && address >= map->mapping.start ? &map->mapping : NULL;
}

bool tracee_refresh(struct tracee *tracee)
{
	const struct tracee_map *map;

	if (!arch_read_regs(tracee))
		return false;

	map = find_map(tracee, tracee_sp(tracee));
	tracee->stack_start = tracee_sp(tracee) - RED_ZONE;
	tracee->stack_size = map ? MIN(map->mapping.start + map->mapping.size - tracee->stack_start,
				       sizeof(tracee->stack)) : 0;
	if (!tracee_read(tracee, tracee->stack_start, tracee->stack, tracee->stack_size))
		tracee->stack_size = 0;
	return true;
}

u64 tracee_frame(struct tracee *tracee, u64 address)
{
	const struct sp_mapping *mapping = find_code(tracee, address);

	if (!mapping || !mapping->object)
		return address;
	return stackprof_frame_address(stackprof_object_frame(mapping->object,
				       address - mapping->start + mapping->offset, 0));
}

char *frame_text(u64 frame)
{
	const u32 id = stackprof_frame_object(frame);
	u64 address = stackprof_frame_offset(frame);

	if (!id || id >= nr_objects)
		return g_strdup_printf("0x%llx", stackprof_frame_address(frame));
	if (objects[id].file)
		elf_file_address(objects[id].file, address, &address);
	return g_strdup_printf("%s+0x%llx", objects[id].path, address);
}

static struct tracee *tracee_of(struct sp_walk *walk)
{
	return container_of(walk, struct tracee_walk, walk)->tracee;
}

static enum sp_lookup find_mapping(struct sp_walk *walk, u64 address, struct sp_mapping *mapping)
{
	const struct sp_mapping *found = find_code(tracee_of(walk), address);

	if (!found)
		return SP_LOOKUP_NONE;
	*mapping = *found;
	return SP_LOOKUP_FOUND;
}

static enum stackprof_end read_stack(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	const struct tracee *tracee = tracee_of(walk);
	const u64 into = address - tracee->stack_start;

	if (into >= tracee->stack_size || size > tracee->stack_size - into)
		return tracee_read(tracee, address, to, size) ? 0 : STACKPROF_END_UNREADABLE;
	memcpy(to, tracee->stack + into, size);
	return 0;
}

static bool read_code(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address,
		      void *to, size_t size)
{
	return tracee_read(tracee_of(walk), address, to, size);
}

static int evaluate(struct sp_walk *walk, const struct sp_mapping *mapping, u32 offset)
{
	struct cfi_evaluator *evaluator = objects[mapping->object].evaluator;

	return evaluator ? cfi_evaluate(evaluator, walk, offset) : -1;
}

static enum sp_spill_reason walk_once(struct tracee *tracee, enum walk_mode mode,
				      struct stack *stack)
{
	static const struct sp_walk_ops tables = { find_mapping, read_stack, read_code, NULL };
	static const struct sp_walk_ops dwarf = { find_mapping, read_stack, read_code, evaluate };
	static struct sp_rule_cache cache;
	struct tracee_walk own = {
		.tracee = tracee,
		.walk = {
			.abi = tracee->abi,
			.ops = mode == WALK_DWARF ? &dwarf : &tables,
			.cache = mode == WALK_CACHED ? &cache : NULL,
			.can_spill = mode != WALK_DWARF,
			.max_frames = TRACEE_MAX_FRAMES,
			.scan_depth = SCAN_DEPTH,
			.pc_mask = tracee->pc_mask,
			.frames = stack->frames,
			.regs = tracee->regs,
			.flags = STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT,
			.window = {
				.start = tracee->stack_start,
				.size = tracee->stack_size,
				.bias = (u64)tracee->stack - tracee->stack_start,
			},
		},
	};

	stack->end = sp_walk_user(&own.walk);
	stack->nr_frames = own.walk.nr_frames;
	return own.walk.spill_reason;
}

void tracee_walk(struct tracee *tracee, enum walk_mode mode, struct stack *stack)
{
	stack->handed_over = walk_once(tracee, mode, stack);
	if (stack->handed_over)
		walk_once(tracee, WALK_DWARF, stack);
}
