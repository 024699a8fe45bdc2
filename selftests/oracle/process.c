// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "module/runtime/runtime.h"
#include "selftests/oracle/process.h"
#include "tools/cfi/cfi.h"

#define BLOCK_BYTES	4096
#define STACK_BYTES	(64 << 10)
#define SCAN_DEPTH	20

struct object {
	char *path;
	int fd;
	GBytes *table;
	struct cfi_evaluator *evaluator;
	struct stackprof_layout *layout;
};

struct map {
	u64 start;
	u64 end;
	u64 offset;
	bool executable;
	const char *path;
};

/* @blocks has the copies of memory that the current walk loads from. */
struct process_walk {
	struct sp_walk walk;
	pid_t pid;
	pid_t tid;
	u64 thread_pointer;
	GPtrArray *objects;
	char *maps_text;
	GArray *maps;
	GPtrArray *blocks;
	struct definitions *definitions;
	struct sp_rule_cache cache;
	struct sp_runtimes rt;
	struct stackprof_group groups[STACKPROF_MAX_DEPTH];
	u64 overlaid[STACKPROF_MAX_DEPTH];
	u64 frames[STACKPROF_MAX_DEPTH];
};

static struct process_walk *of_walk(struct sp_walk *walk)
{
	return container_of(walk, struct process_walk, walk);
}

static ssize_t copy(const struct process_walk *own, u64 address, void *to, size_t size)
{
	const struct iovec local = { to, size }, remote = { (void *)address, size };

	return process_vm_readv(own->tid, &local, 1, &remote, 1, 0);
}

static void read_maps(struct process_walk *own)
{
	g_autofree char *name = g_strdup_printf("/proc/%d/maps", own->tid);
	char *rest, *line, *at;
	struct map map;

	g_clear_pointer(&own->maps_text, g_free);
	g_array_set_size(own->maps, 0);
	g_file_get_contents(name, &own->maps_text, NULL, NULL);
	for (rest = own->maps_text; (line = strsep(&rest, "\n")) && *line;) {
		map.start = g_ascii_strtoull(line, &at, 16);
		map.end = g_ascii_strtoull(at + 1, &at, 16);
		map.executable = at[3] == 'x';
		map.offset = g_ascii_strtoull(at + 6, NULL, 16);
		map.path = at[4] == 'p' ? strchr(at, '/') ?: strstr(at, "[vdso]") : NULL;
		g_array_append_val(own->maps, map);
	}
}

static const struct map *map_at(const struct process_walk *own, u64 address)
{
	for (guint i = 0; i < own->maps->len; i++) {
		const struct map *map = &g_array_index(own->maps, struct map, i);

		if (address >= map->start && address < map->end)
			return map;
	}
	return NULL;
}

static int open_file(const struct process_walk *own, const struct map *map)
{
	g_autofree void *image = NULL;
	const size_t size = map->end - map->start;
	int fd;

	if (*map->path == '/')
		return open(map->path, O_RDONLY | O_CLOEXEC);
	image = g_malloc(size);
	fd = memfd_create("vdso", MFD_CLOEXEC);
	if (copy(own, map->start, image, size) != size || write(fd, image, size) != size)
		err(1, "cannot copy the vDSO");
	return fd;
}

static u32 object_of(struct process_walk *own, const struct map *map)
{
	g_autoptr(GError) error = NULL;
	struct stackprof_layout layout;
	struct object *object;

	for (guint i = 0; i < own->objects->len; i++)
		if (!strcmp(((struct object *)own->objects->pdata[i])->path, map->path))
			return i + 1;
	object = g_new0(struct object, 1);
	object->path = g_strdup(map->path);
	object->fd = open_file(own, map);
	object->table = cfi_table(object->fd, map->path, NULL, NULL);
	if (runtime_layout(object->fd, map->path, &layout, &error) && sp_layout_check(&layout))
		object->layout = g_memdup2(&layout, sizeof(layout));
	if (error)
		warnx("%s is walked as native code: %s", map->path, error->message);
	g_ptr_array_add(own->objects, object);
	return own->objects->len;
}

static enum sp_lookup find_mapping(struct sp_walk *walk, u64 address, struct sp_mapping *mapping)
{
	struct process_walk *own = of_walk(walk);
	const struct map *map = map_at(own, address);
	const struct object *object;

	if (!map || !map->executable)
		return SP_LOOKUP_NONE;
	*mapping = (struct sp_mapping){ map->start, map->end - map->start };
	if (!map->path)
		return SP_LOOKUP_FOUND;
	mapping->offset = map->offset;
	mapping->object = object_of(own, map);
	object = own->objects->pdata[mapping->object - 1];
	mapping->table = object->table ? g_bytes_get_data(object->table, NULL) : NULL;
	mapping->layout = object->layout;
	return SP_LOOKUP_FOUND;
}

static enum stackprof_end read_stack(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	return copy(of_walk(walk), address, to, size) == size ? 0 : STACKPROF_END_UNREADABLE;
}

static bool read_code(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address,
		      void *to, size_t size)
{
	return !read_stack(walk, address, to, size);
}

static int evaluate(struct sp_walk *walk, const struct sp_mapping *mapping, u32 offset)
{
	struct object *object = of_walk(walk)->objects->pdata[mapping->object - 1];

	object->evaluator = object->evaluator ?: cfi_evaluator_new(object->fd, object->path);
	return object->evaluator ? cfi_evaluate(object->evaluator, walk, offset) : -1;
}

static void begin(struct sp_runtimes *rt)
{
	const struct process_walk *own = of_walk(rt->walk);

	rt->process = own->pid * 0x9e3779b97f4a7c15ULL;
	rt->thread_pointer = own->thread_pointer;
	rt->pid = own->pid;
	rt->tid = own->tid;
}

/* Up to @size bytes from the block that holds @address. */
static bool copy_range(struct process_walk *own, u64 address, size_t size, struct sp_range *range)
{
	const u64 start = address - address % BLOCK_BYTES;
	const struct map *map = map_at(own, address);
	u8 *block;

	if (!map)
		return false;
	size = MIN(size, map->end - start);
	block = g_malloc(size);
	g_ptr_array_add(own->blocks, block);
	if (copy(own, start, block, size) != size)
		return false;
	*range = (struct sp_range){ start, size, (u64)block - start };
	return true;
}

static bool open_range(struct sp_runtimes *rt, u64 address, struct sp_range *range)
{
	return copy_range(of_walk(rt->walk), address, 2 * BLOCK_BYTES, range);
}

static bool read_memory(struct sp_runtimes *rt, u64 address, void *to, size_t size)
{
	return !read_stack(rt->walk, address, to, size);
}

static enum sp_lookup locate(struct sp_runtimes *rt, u64 address, u32 *object, u32 *offset)
{
	struct process_walk *own = of_walk(rt->walk);
	const struct map *map = map_at(own, address);

	if (!map || !map->path)
		return SP_LOOKUP_NONE;
	*object = object_of(own, map);
	*offset = address - map->start + map->offset;
	return SP_LOOKUP_FOUND;
}

static bool find(struct sp_runtimes *rt, enum sp_runtime_class class, struct sp_mapping *found)
{
	const struct process_walk *own = of_walk(rt->walk);

	for (guint i = 0; i < own->maps->len; i++) {
		const struct map *map = &g_array_index(own->maps, struct map, i);

		if (map->executable && map->path && !find_mapping(rt->walk, map->start, found) &&
		    found->layout && sp_layout_has_class(found->layout, class))
			return true;
	}
	return false;
}

static void met(struct sp_runtimes *rt, enum sp_runtime_class class, u64 address)
{
}

static bool send(struct sp_runtimes *rt, const struct stackprof_record *record)
{
	definitions_take(of_walk(rt->walk)->definitions, 0, record);
	return true;
}

static bool read_object(void *context, u32 id, u32 pid, u32 offset, void *to, size_t size)
{
	const struct process_walk *own = context;
	const struct object *object = own->objects->pdata[id - 1];

	return pread(object->fd, to, size, offset) == size;
}

static u8 walk_once(struct process_walk *own, const struct user_regs_struct *r,
		    const struct sp_walk_ops *ops)
{
	struct sp_walk *walk = &own->walk;
	struct sp_range stack = {};

	copy_range(own, r->rsp, STACK_BYTES, &stack);
	walk->ops = ops;
	walk->can_spill = !ops->evaluate;
	walk->regs = (struct stackprof_regs){ .pc = r->rip, .valid = 0xffff, .r = {
		r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp,
		r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15,
	} };
	walk->flags = STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT;
	walk->window.start = stack.start;
	walk->window.size = stack.size;
	walk->window.bias = stack.bias;
	walk->overlay = NULL;
	return sp_walk_user(walk);
}

bool process_walk_thread(struct process_walk *own, pid_t pid, pid_t tid, struct stack_part *user)
{
	static const struct sp_walk_ops tables = { find_mapping, read_stack, read_code };
	static const struct sp_walk_ops dwarf = { find_mapping, read_stack, read_code, evaluate };
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs))
		return false;
	own->pid = pid;
	own->tid = tid;
	own->thread_pointer = regs.fs_base;
	read_maps(own);
	g_ptr_array_set_size(own->blocks, 0);

	user->end = walk_once(own, &regs, &tables);
	if (own->walk.spill_reason)
		user->end = walk_once(own, &regs, &dwarf);
	if (user->end)
		sp_runtimes_seek_overlay(&own->rt);
	user->frames = own->frames;
	user->nr_frames = own->walk.nr_frames;
	if (own->walk.overlay)
		user->nr_frames = sp_overlay_merge(own->walk.overlay, own->frames, user->nr_frames,
						   STACKPROF_MAX_DEPTH, &user->end);
	definitions_translate(own->definitions, 0, own->frames, user->nr_frames);
	/* Its memory goes when any thread exits the process. */
	return copy(own, regs.rsp, &regs, 1) == 1;
}

struct definitions *process_definitions(const struct process_walk *own)
{
	return own->definitions;
}

int process_open_object(void *context, struct stackprof_object *wanted)
{
	const struct process_walk *own = context;
	const struct object *object = own->objects->pdata[wanted->id - 1];

	wanted->kind = *object->path == '/' ? STACKPROF_OBJECT_FILE : STACKPROF_OBJECT_VDSO;
	g_strlcpy(wanted->path, object->path, sizeof(wanted->path));
	return fcntl(object->fd, F_DUPFD_CLOEXEC, 0);
}

static void free_object(void *data)
{
	struct object *object = data;

	close(object->fd);
	g_clear_pointer(&object->evaluator, cfi_evaluator_free);
	g_bytes_unref(object->table);
	g_free(object->layout);
	g_free(object->path);
	g_free(object);
}

struct process_walk *process_walk_new(void)
{
	static const struct sp_runtime_ops ops = {
		begin, open_range, read_memory, locate, find, met, send
	};
	struct process_walk *own = g_new0(struct process_walk, 1);

	own->objects = g_ptr_array_new_with_free_func(free_object);
	own->maps = g_array_new(FALSE, FALSE, sizeof(struct map));
	own->blocks = g_ptr_array_new_with_free_func(g_free);
	own->definitions = definitions_new(1, read_object, own);
	own->walk = (struct sp_walk){ .abi = &sp_abi_x86_64, .cache = &own->cache,
				      .max_frames = STACKPROF_MAX_DEPTH, .scan_depth = SCAN_DEPTH,
				      .pc_mask = ~0ULL, .frames = own->frames };
	own->rt.overlay.groups = own->groups;
	own->rt.overlay.frames = own->overlaid;
	sp_runtimes_init(&own->rt, &ops, &own->walk);
	return own;
}

void process_walk_free(struct process_walk *own)
{
	definitions_free(own->definitions);
	g_ptr_array_unref(own->objects);
	g_array_unref(own->maps);
	g_ptr_array_unref(own->blocks);
	g_free(own->maps_text);
	g_free(own);
}
