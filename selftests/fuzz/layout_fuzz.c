// SPDX-License-Identifier: GPL-2.0
/*
 * Any file gives a layout that the module would take, or none. The input is also tried as one
 * with Go's lines, and as a jitdump file.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "module/runtime/runtime.h"
#include "selftests/fuzz/fuzz.h"
#include "tools/base/file.h"
#include "tools/runtime/runtime.h"
#include "tools/symbols/golines.h"
#include "tools/symbols/jitdump.h"

#define NR_LOOKUPS	256

static void find_lines(int fd)
{
	struct elf_file *file = elf_file_open(fd, "input", NULL);
	struct go_lines *lines = file ? go_lines_new(file) : NULL;
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));

	for (u64 i = 0; lines && i < NR_LOOKUPS; i++)
		go_lines_find(lines, file->header.e_entry - i * 97, frames);
	go_lines_free(lines);
	elf_file_close(file);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);
	struct perf_map *map = perf_map_new();
	struct stackprof_layout layout;

	if (!write_all(fd, data, size))
		abort();
	if (runtime_layout(fd, "input", &layout, NULL) && !sp_layout_check(&layout))
		abort();
	find_lines(fd);
	jitdump_read(fd, &(u64){ 0 }, 1, map);
	perf_map_free(map);
	close(fd);
	return 0;
}
