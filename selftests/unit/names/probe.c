// SPDX-License-Identifier: GPL-2.0
/*
 * probe [-l] [-r] [-v] [-s SYSROOT] FILE ADDRESS...
 *
 * Prints a line for each link-time address, given in hex: the function and the calls
 * inlined there, joined by ';'. -l adds source positions, -r takes the addresses for
 * return addresses, and -v takes the file for the vDSO.
 * In a file that is not ELF they are offsets.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/elf/elf.h"
#include "tools/symbols/symbolizer.h"

static bool with_lines, is_vdso;

static int open_object(void *path, struct stackprof_object *object)
{
	g_strlcpy(object->path, path, sizeof(object->path));
	object->kind = is_vdso ? STACKPROF_OBJECT_VDSO : STACKPROF_OBJECT_FILE;
	return open(path, O_RDONLY | O_CLOEXEC);
}

static void print_frame(const struct source_frame *frame, bool last)
{
	fputs(frame->name, stdout);
	if (with_lines)
		printf(" %s:%u", frame->file, frame->line);
	putchar(last ? '\n' : ';');
}

static void print_addresses(const struct symbolizer_options *options, const struct elf_file *file,
			    char **addresses, unsigned int flags)
{
	struct symbolizer *symbolizer = symbolizer_new(options);

	for (; *addresses; addresses++) {
		u64 offset, back = !flags, address = strtoull(*addresses, NULL, 16);
		const struct location *location;
		u32 i;

		offset = address - back;
		g_assert_true(!file || elf_file_offset(file, address - back, &offset));
		location = symbolizer_user(symbolizer,
					   stackprof_object_frame(1, offset + back, flags), 0);
		g_assert_true(!file || location->address == address);
		print_frame(&location->function, !location->nr_inlined);
		for (i = 0; i < location->nr_inlined; i++)
			print_frame(&location->inlined[i], i + 1 == location->nr_inlined);
	}
	symbolizer_free(symbolizer);
}

int main(int argc, char **argv)
{
	struct symbolizer_options options = { .open_object = open_object };
	unsigned int flags = STACKPROF_FRAME_EXACT;
	g_autofree char *path = NULL;
	struct elf_file *file;
	int option;

	while ((option = getopt(argc, argv, "lrvs:")) != -1) {
		with_lines |= option == 'l';
		is_vdso |= option == 'v';
		if (option == 'r')
			flags = 0;
		if (option == 's')
			options.sysroot = optarg;
	}
	path = g_canonicalize_filename(argv[optind], NULL);
	options.context = path;
	file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC), path, NULL);
	print_addresses(&options, file, argv + optind + 1, flags);
	elf_file_close(file);
	return 0;
}
