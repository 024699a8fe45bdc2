// SPDX-License-Identifier: GPL-2.0
/* Scenes whose code is not where the loader put it: in anonymous memory, or in an archive. */
#include <link.h>
#include <sys/sendfile.h>

#include "scene.h"

/* The executable segment that holds @address, in whole pages. */
struct text {
	uintptr_t address;
	char *start;
	size_t size;
	off_t offset;
};

static int find_text(struct dl_phdr_info *info, size_t size, void *data)
{
	const uintptr_t page = getpagesize();
	struct text *text = data;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		const uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
		const uintptr_t end = start + info->dlpi_phdr[i].p_memsz;

		if (info->dlpi_phdr[i].p_type != PT_LOAD || text->address < start ||
		    text->address >= end)
			continue;
		text->start = (char *)(start & -page);
		text->size = (end - (start & -page) + page - 1) & -page;
		text->offset = (off_t)(info->dlpi_phdr[i].p_offset & -page);
		return 1;
	}
	return 0;
}

static struct text text_of(const void *code)
{
	struct text text = { (uintptr_t)code };

	if (!dl_iterate_phdr(find_text, &text))
		errx(1, "%p is in no file", code);
	return text;
}

static FRAME void leaf(void)
{
	sample_here();
}

static FRAME void through(void (*callee)(void))
{
	callee();
	keep_frame();
}

static void move_to_anonymous(char *start, size_t size)
{
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED)
		err(1, "mmap");
	memcpy(copy, start, size);
	if (mprotect(copy, size, PROT_READ | PROT_EXEC) ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
		err(1, "cannot move the text");
}

/* All the program's text, the page of one function, or all the C library's text. */
static FRAME void moved(const char *variant)
{
	struct text text = text_of(!strcmp(variant, "library") ? (void *)qsort : (void *)leaf);

	if (!strcmp(variant, "page")) {
		text.size = getpagesize();
		text.start = (char *)(text.address & -text.size);
	}
	move_to_anonymous(text.start, text.size);
	through(leaf);
	keep_frame();
}

/* Runs through() from a copy of this program that starts a few pages into another file. */
static FRAME void archived(const char *variant)
{
	const int archive = open("archive", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	const int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	const off_t at = 3L * getpagesize();
	const struct text text = text_of(through);
	typeof(through) *copy;
	char *start;

	if (lseek(archive, at, SEEK_SET) != at || sendfile(archive, self, NULL, INT32_MAX) < 0)
		err(1, "cannot make the archive");
	start = mmap(NULL, text.size, PROT_READ | PROT_EXEC, MAP_PRIVATE, archive,
		     at + text.offset);
	if (start == MAP_FAILED)
		err(1, "mmap");
	copy = (void *)(start + ((char *)through - text.start));
	copy(leaf);
	keep_frame();
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = { { "moved", moved }, { "archived", archived }, {} };

	return play(argc, argv, scenes);
}
