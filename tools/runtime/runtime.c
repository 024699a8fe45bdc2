// SPDX-License-Identifier: GPL-2.0
#include "tools/base/error.h"
#include "tools/runtime/runtime.h"

const struct runtime *const known_runtimes[STACKPROF_NR_RUNTIMES] = {
	[STACKPROF_RUNTIME_CPYTHON] = &cpython_runtime,
	[STACKPROF_RUNTIME_HOTSPOT] = &hotspot_runtime,
	[STACKPROF_RUNTIME_V8] = &v8_runtime,
	[STACKPROF_RUNTIME_GO] = &go_runtime,
};

static void describe_segments(const struct elf_file *elf, struct stackprof_layout *layout)
{
	size_t count = 0;

	for (size_t i = 0; i < elf->nr_segments && count < STACKPROF_MAX_SEGMENTS; i++) {
		const GElf_Phdr *segment = &elf->segments[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		layout->segments[count] = (struct stackprof_extent){ segment->p_offset,
								     segment->p_filesz };
		layout->addresses[count++] = segment->p_vaddr;
	}
}

bool runtime_layout(int fd, const char *path, struct stackprof_layout *layout, GError **error)
{
	struct runtime_file *file = runtime_file_open(fd, path);
	bool derived = false;

	for (u32 i = 0; file && i < STACKPROF_NR_RUNTIMES; i++) {
		if (!known_runtimes[i]->recognise(file))
			continue;
		memset(layout, 0, sizeof(*layout));
		layout->runtime = i;
		layout->abi = file->abi;
		describe_segments(file->elf, layout);
		derived = known_runtimes[i]->derive(file, layout, error);
		break;
	}
	runtime_file_close(file);
	return derived;
}
