// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "tools/elf/elf.h"
#include "tools/sink/object.h"

static const char *last_name(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

u64 kernel_text_start(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".symtab", &header);
	Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		if (!g_strcmp0(elf_strptr(file->elf, header.sh_link, symbol.st_name), "_stext"))
			return symbol.st_value;
	return 0;
}

void object_init(struct object *object, const char *name)
{
	struct elf_file *file;
	int fd;

	*object = (struct object){ .name = name, .kernel = !strcmp(name, "kernel") };
	fd = object->kernel ? -1 : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0)
		return;
	file = elf_file_open(fd, name, NULL);
	close(fd);
	if (!file)
		return;
	object->build_id = *file->build_id ? g_strdup(file->build_id) : NULL;
	object->link_address = kernel_text_start(file);
	object->kernel = object->link_address;
	elf_file_close(file);
}

void object_clear(struct object *object)
{
	g_clear_pointer(&object->build_id, g_free);
}

bool object_matches(const struct object *object, const struct binary *binary)
{
	if (object->build_id && *binary->build_id)
		return !strcmp(object->build_id, binary->build_id);
	if (object->kernel && object->link_address)
		return !strcmp(binary->path, KERNEL_PATH);
	if (object->kernel)
		return binary->kind == BINARY_KERNEL;
	return !strcmp(last_name(binary->path), last_name(object->name));
}

u64 object_find_link_address(const struct binary *kernel, const char *sysroot)
{
	struct elf_file *file = *kernel->build_id ?
				elf_file_by_build_id(kernel->build_id, "/vmlinux", sysroot) : NULL;
	u64 address = file ? kernel_text_start(file) : 0;

	if (file)
		elf_file_close(file);
	return address;
}
