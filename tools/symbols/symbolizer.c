// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "tools/base/lru.h"
#include "tools/base/memory.h"
#include "tools/base/process.h"
#include "tools/symbols/demangle.h"
#include "tools/symbols/image.h"
#include "tools/symbols/jit.h"
#include "tools/symbols/kernel.h"
#include "tools/symbols/running.h"

#define MAX_IMAGES	1024
#define MAX_IMAGE_BYTES	(256U << 20)
#define UNKNOWN		"[unknown]"
#define GUEST		"[guest]"

/* Images that are out of use are kept within this much. */
#define IDLE_IMAGE_BYTES	(6U << 20)
#define IMAGE_IN_USE		NSEC_PER_SEC
/*
 * One that had to be read again counts as in use for much longer. A busy program has a frame
 * that is new every few seconds, and a large one would otherwise be read for each of those.
 */
#define RELOADED_IN_USE		(300 * NSEC_PER_SEC)
#define REMEMBERED_DROPS	4096

/**
 * struct cached_image - the names of one object
 * @owner: the symbolizer
 * @image: has no names if @missing
 * @id: of the object
 * @missing: its file could not be had
 * @doubtful: its file may be another build
 * @used_at: in the time of the samples
 * @in_use_for: how long after that it is kept whatever its size
 */
struct cached_image {
	struct symbolizer *owner;
	struct image *image;
	u32 id;
	bool missing;
	bool doubtful;
	u64 used_at;
	u64 in_use_for;
};

struct symbolizer {
	struct symbolizer_options options;
	char *sysroot;
	struct running_kernel *running;	/* or else: */
	struct kernel_names *kernel;
	struct lru *images;		/* by object id */
	u32 dropped[REMEMBERED_DROPS];	/* ids, each in the slot of its remainder */
	u64 now;
	size_t idle_bytes;
	struct jit_maps *jit_maps;	/* NULL unless live */
	struct debug_server *server;
	struct binary jit_binary;

	/* The last result, and what it points to. */
	struct location location;
	GArray *frames;			/* of struct source_frame: the function, then its inlines */
	GPtrArray *strings;
};

static void drop_image(void *data)
{
	struct cached_image *cached = data;
	struct symbolizer *symbolizer = cached->owner;

	if (symbolizer->options.forget_object)
		symbolizer->options.forget_object(symbolizer->options.context, cached->id);
	symbolizer->dropped[cached->id % REMEMBERED_DROPS] = cached->id;
	image_free(cached->image);
	g_free(cached);
}

struct symbolizer *symbolizer_new(const struct symbolizer_options *options)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	symbolizer->options = *options;
	symbolizer->sysroot = g_strdup(options->sysroot);
	if (options->find_symbol)
		symbolizer->running = running_kernel_new(&symbolizer->options);
	else
		symbolizer->kernel = kernel_names_new(options->kallsyms);
	symbolizer->images = lru_new(MAX_IMAGES, MIN(MAX_IMAGE_BYTES, memory_limit() / 4),
				     drop_image);
	symbolizer->jit_maps = options->live ? jit_maps_new() : NULL;
	symbolizer->server = debug_server_new();
	symbolizer->jit_binary = native_binary(BINARY_JIT, "[jit]");
	symbolizer->frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
	symbolizer->strings = g_ptr_array_new_with_free_func(g_free);
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	running_kernel_free(symbolizer->running);
	kernel_names_free(symbolizer->kernel);
	symbolizer->options.forget_object = NULL;
	lru_free(symbolizer->images);
	jit_maps_free(symbolizer->jit_maps);
	debug_server_free(symbolizer->server);
	g_array_unref(symbolizer->frames);
	g_ptr_array_unref(symbolizer->strings);
	g_free(symbolizer->sysroot);
	g_free(symbolizer);
}

/* Starts a new result, and returns how far before the frame's address its instruction is. */
static unsigned int begin(struct symbolizer *symbolizer, u64 frame)
{
	g_array_set_size(symbolizer->frames, 0);
	g_ptr_array_set_size(symbolizer->strings, 0);
	return !(stackprof_frame_flags(frame) & STACKPROF_FRAME_EXACT);
}

static const char *hold(struct symbolizer *symbolizer, char *string)
{
	g_ptr_array_add(symbolizer->strings, string);
	return string;
}

static void set_name(struct symbolizer *symbolizer, struct source_frame *frame,
		     const char *symbol, const char *otherwise)
{
	char *demangled = demangle(symbol);

	frame->linkage_name = demangled ? symbol : "";
	frame->name = demangled ? hold(symbolizer, demangled) : otherwise;
}

/* @unnamed is the name to give if @match has none. */
static const struct location *finish(struct symbolizer *symbolizer, const struct match *match,
				     u64 address, const char *unnamed)
{
	struct source_frame *frames = (struct source_frame *)symbolizer->frames->data;
	struct location *location = &symbolizer->location;
	guint i, count = symbolizer->frames->len;

	*location = (struct location){
		.binary = match->binary,
		.address = address,
		.function_start = match->start,
		.named = match->name,
		.function = { unnamed, "", count ? frames->file : "", count ? frames->line : 0,
			      count ? frames->start_line : 0 },
		.nr_inlined = count ? count - 1 : 0,
		.inlined = count ? frames + 1 : NULL,
		.validity = match->validity,
	};
	if (match->name)
		set_name(symbolizer, &location->function, match->name, match->name);
	for (i = 1; i < count; i++)
		set_name(symbolizer, &frames[i], frames[i].linkage_name,
			 *frames[i].name ? frames[i].name : UNKNOWN);
	return location;
}

static const char *made_up_name(struct symbolizer *symbolizer, const char *file, int length,
				const struct match *match)
{
	return hold(symbolizer,
		    g_strdup_printf("%.*s+0x%llx", length, file, match->start - match->base));
}

const struct location *symbolizer_kernel(struct symbolizer *symbolizer, u64 frame)
{
	u64 address = stackprof_frame_address(frame);
	unsigned int back = begin(symbolizer, frame);
	struct running_kernel *running = symbolizer->running;
	struct match match = running ? running_kernel_find(running, address - back) :
				       kernel_names_find(symbolizer->kernel, address - back);
	const char *unnamed = UNKNOWN, *path = match.binary->path;

	if (address == STACKPROF_ADDRESS_GUEST) {
		match.name = GUEST;
	} else if (running ? running_kernel_hidden(running) :
			     kernel_names_hidden(symbolizer->kernel)) {
		address = 0;
		match.start = 0;
	} else if (!match.name && match.base) {
		unnamed = made_up_name(symbolizer, path + 1, (int)strlen(path) - 2, &match);
	}
	return finish(symbolizer, &match, address, unnamed);
}

static struct cached_image *load_image(struct symbolizer *symbolizer, u32 id, u32 pid)
{
	const struct symbolizer_options *options = &symbolizer->options;
	g_autofree char *container = options->live ? process_own_root(pid) : NULL;
	struct debug_places places = { symbolizer->sysroot, container, symbolizer->server };
	struct stackprof_object object = { .id = id };
	int fd = options->open_object ? options->open_object(options->context, &object) : -1;
	struct cached_image *cached = g_new(struct cached_image, 1);

	*cached = (struct cached_image){
		.owner = symbolizer,
		.image = image_new(fd, &object, &places),
		.id = id,
		.missing = fd < 0,
		.doubtful = options->is_doubtful && options->is_doubtful(options->context, id),
		.in_use_for = IMAGE_IN_USE,
	};
	if (fd >= 0)
		close(fd);
	if (fd >= 0 && symbolizer->dropped[id % REMEMBERED_DROPS] == id)
		cached->in_use_for = RELOADED_IN_USE;
	lru_put(symbolizer->images, id, cached, image_bytes(cached->image));
	return cached;
}

static bool is_spare(void *data, void *context)
{
	const struct cached_image *cached = data;
	struct symbolizer *symbolizer = context;
	const size_t bytes = image_bytes(cached->image);

	if (cached->used_at + cached->in_use_for >= symbolizer->now)
		return false;
	/* The module may have the file to offer by now. */
	if (cached->missing || symbolizer->idle_bytes + bytes > IDLE_IMAGE_BYTES)
		return true;
	symbolizer->idle_bytes += bytes;
	return false;
}

void symbolizer_trim(struct symbolizer *symbolizer, u64 now)
{
	symbolizer->now = now;
	symbolizer->idle_bytes = 0;
	lru_trim(symbolizer->images, is_spare, symbolizer);
}

static const struct location *locate_in_file(struct symbolizer *symbolizer, u64 frame, u32 pid)
{
	u32 id = stackprof_frame_object(frame), offset = stackprof_frame_offset(frame);
	struct cached_image *cached = lru_get(symbolizer->images, id) ?:
				      load_image(symbolizer, id, pid);
	struct image *image = image_member(cached->image, &offset);
	unsigned int back = begin(symbolizer, frame) && offset;
	const char *file, *unnamed = NULL;
	struct match match;
	u64 address;

	if (!cached->missing)
		cached->used_at = symbolizer->now;
	/* A call can be the last instruction of a segment, so step back first. */
	address = image_address(image, offset - back);
	match = image_find(image, address, symbolizer->frames);
	if (cached->doubtful)
		match.validity = NEVER_SURE;
	if (!match.name) {
		file = strrchr(match.binary->path, '/');
		file = file ? file + 1 : match.binary->path;
		unnamed = made_up_name(symbolizer, file, (int)strlen(file), &match);
	}
	return finish(symbolizer, &match, address + back, unnamed);
}

static const struct location *locate_in_memory(struct symbolizer *symbolizer, u64 frame, u32 pid)
{
	u64 address = stackprof_frame_address(frame);
	struct match match = { &symbolizer->jit_binary, NULL, address, 0 };

	match.start -= begin(symbolizer, frame);
	if (symbolizer->jit_maps)
		jit_maps_find(symbolizer->jit_maps, pid, &match);
	return finish(symbolizer, &match, address, symbolizer->jit_binary.path);
}

const struct location *symbolizer_user(struct symbolizer *symbolizer, u64 frame, u32 pid)
{
	if (stackprof_frame_flags(frame) & STACKPROF_FRAME_OBJECT)
		return locate_in_file(symbolizer, frame, pid);
	return locate_in_memory(symbolizer, frame, pid);
}

void symbolizer_module_event(struct symbolizer *symbolizer, const char *name, u64 start, u64 size)
{
	kernel_names_module_event(symbolizer->kernel, name, start, size);
}

bool symbolizer_kernel_changed(struct symbolizer *symbolizer)
{
	return symbolizer->running && running_kernel_changed(symbolizer->running);
}

bool symbolizer_jit_changed(struct symbolizer *symbolizer)
{
	return symbolizer->jit_maps && jit_maps_changed(symbolizer->jit_maps);
}
