// SPDX-License-Identifier: GPL-2.0
/* Separate debug files, in the places where gdb looks for them. */
#include <libdeflate.h>
#include <libelf.h>
#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>

#include "tools/base/untrusted.h"
#include "tools/elf/elf.h"

#define DEBUG_DIRECTORY		"/usr/lib/debug"
#define CHECKSUM_BLOCK		(256 << 10)
#define MAX_CHECKSUM_BYTES	(8ULL << 30)

struct elf_file *elf_debug_file_at(const char *sysroot, const char *path)
{
	/* Distributions fill their debug folder with links; anywhere else one may be a trap. */
	bool trusted = g_str_has_prefix(path, DEBUG_DIRECTORY "/") && !strstr(path, "/../");
	int fd = untrusted_open(sysroot, path, trusted ? LINKS_FOLLOWED : LINKS_REFUSED);
	struct elf_file *file;

	if (fd < 0)
		return NULL;
	file = elf_file_open(fd, path, NULL);
	close(fd);
	return file;
}

static struct elf_file *open_with_build_id(const char *sysroot, const char *path, const char *id)
{
	struct elf_file *file = elf_debug_file_at(sysroot, path);

	if (file && !strcmp(file->build_id, id))
		return file;
	elf_file_close(file);
	return NULL;
}

struct elf_file *elf_file_by_build_id(const char *build_id, const char *path, const char *sysroot)
{
	g_autofree char *filed = NULL;
	struct elf_file *file;

	if (!*build_id)
		return NULL;
	filed = g_strdup_printf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
	file = open_with_build_id(sysroot, filed, build_id);
	return file || !path ? file : open_with_build_id(sysroot, path, build_id);
}

static bool has_checksum(const struct elf_file *file, u32 expected)
{
	u32 checksum = 0;
	u64 at;

	if (file->size > MAX_CHECKSUM_BYTES)
		return false;
	for (at = 0; at < file->size; at += CHECKSUM_BLOCK) {
		u32 size = MIN(file->size - at, CHECKSUM_BLOCK);
		g_autofree u8 *block = elf_file_read(file, at, size);

		if (!block)
			return false;
		checksum = libdeflate_crc32(checksum, block, size);
	}
	return checksum == expected;
}

static bool belongs_to(const struct elf_file *debug, const struct elf_file *file, u32 checksum)
{
	GElf_Shdr header;

	/* A link may give the file's own name, and so lead back to it. */
	if (debug->size == file->size && elf_file_section(debug, ".gnu_debuglink", &header))
		return false;
	if (*file->build_id && *debug->build_id)
		return !strcmp(file->build_id, debug->build_id);
	return has_checksum(debug, checksum);
}

static struct elf_file *follow_debuglink(const struct elf_file *file, const char *path,
					 const char *sysroot)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "/", "" }, { "/", ".debug" }, { DEBUG_DIRECTORY, "" } };
	g_autofree char *absolute = g_canonicalize_filename(path, sysroot ? "/" : NULL);
	g_autofree char *folder = g_path_get_dirname(absolute);
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(file->elf, &checksum);
	size_t i;

	if (!name || strchr(name, '/'))
		return NULL;
	for (i = 0; i < ARRAY_SIZE(places); i++) {
		g_autofree char *candidate = g_build_filename(places[i].before, folder,
							      places[i].after, name, NULL);
		struct elf_file *debug = elf_debug_file_at(sysroot, candidate);

		if (debug && belongs_to(debug, file, checksum))
			return debug;
		elf_file_close(debug);
	}
	return NULL;
}

struct elf_file *elf_debug_file(const struct elf_file *file, const char *path, const char *sysroot)
{
	struct elf_file *debug = elf_file_by_build_id(file->build_id, NULL, sysroot);

	return debug || !path ? debug : follow_debuglink(file, path, sysroot);
}
