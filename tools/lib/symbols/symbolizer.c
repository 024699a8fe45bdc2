// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "lib/symbols/demangle.h"
#include "lib/symbols/image.h"
#include "lib/symbols/jit.h"
#include "lib/symbols/kernel.h"
#include "lib/symbols/lru.h"
#include "lib/symbols/process.h"

#define MAX_IMAGES	1024
#define MAX_IMAGE_BYTES	(256U << 20)
#define UNKNOWN		"[unknown]"

struct symbolizer {
	struct symbolizer_options options;
	char *sysroot;
	struct kernel_names *kernel;
	struct lru *images;		/* by object id */
	struct jit_maps *jit_maps;	/* NULL unless live */
	struct debug_server *server;
	struct binary jit_binary;

	/* The last result, and what it points to. */
	struct location location;
	GArray *frames;			/* of struct source_frame: the function, then its inlines */
	GPtrArray *strings;
};

struct symbolizer *symbolizer_new(const struct symbolizer_options *options)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	symbolizer->options = *options;
	symbolizer->sysroot = g_strdup(options->sysroot);
	symbolizer->kernel = kernel_names_new(options->kallsyms, options->live);
	symbolizer->images = lru_new(MAX_IMAGES, MAX_IMAGE_BYTES, (GDestroyNotify)image_free);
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
	kernel_names_free(symbolizer->kernel);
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
		.function = { unnamed, "", count ? frames->file : "", count ? frames->line : 0 },
		.nr_inlined = count ? count - 1 : 0,
		.inlined = count ? frames + 1 : NULL,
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
	struct match match = kernel_names_find(symbolizer->kernel, address - back);
	const char *unnamed = UNKNOWN, *path = match.binary->path;

	if (kernel_names_hidden(symbolizer->kernel)) {
		address = 0;
		match.start = 0;
	} else if (!match.name && match.base) {
		unnamed = made_up_name(symbolizer, path + 1, (int)strlen(path) - 2, &match);
	}
	return finish(symbolizer, &match, address, unnamed);
}

static struct image *load_image(struct symbolizer *symbolizer, u32 id, u32 pid)
{
	const struct symbolizer_options *options = &symbolizer->options;
	g_autofree char *container = options->live ? process_own_root(pid) : NULL;
	struct debug_places places = { symbolizer->sysroot, container, symbolizer->server };
	struct stackprof_object object = { .id = id };
	int fd = options->open_object ? options->open_object(options->context, &object) : -1;
	struct image *image = image_new(fd, &object, &places);

	if (fd >= 0)
		close(fd);
	lru_put(symbolizer->images, id, image, image_bytes(image));
	return image;
}

static const struct location *locate_in_file(struct symbolizer *symbolizer, u64 frame, u32 pid)
{
	u32 id = stackprof_frame_object(frame), offset = stackprof_frame_offset(frame);
	struct image *image = lru_get(symbolizer->images, id);
	unsigned int back = begin(symbolizer, frame) && offset;
	const char *file, *unnamed = NULL;
	struct match match;
	u64 address;

	if (!image)
		image = load_image(symbolizer, id, pid);
	/* A call can be the last instruction of a segment, so step back first. */
	address = image_address(image, offset - back);
	match = image_find(image, address, symbolizer->frames);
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
		match.name = jit_maps_find(symbolizer->jit_maps, pid, match.start, &match.start);
	return finish(symbolizer, &match, address, symbolizer->jit_binary.path);
}

const struct location *symbolizer_user(struct symbolizer *symbolizer, u64 frame, u32 pid)
{
	if (stackprof_frame_flags(frame) & STACKPROF_FRAME_OBJECT)
		return locate_in_file(symbolizer, frame, pid);
	return locate_in_memory(symbolizer, frame, pid);
}

void symbolizer_module_loaded(struct symbolizer *symbolizer, const char *name, u64 start, u64 size)
{
	kernel_names_module_loaded(symbolizer->kernel, name, start, size);
}

bool symbolizer_jit_changed(struct symbolizer *symbolizer)
{
	return symbolizer->jit_maps && jit_maps_changed(symbolizer->jit_maps);
}
