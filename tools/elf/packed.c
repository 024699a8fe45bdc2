// SPDX-License-Identifier: GPL-2.0
/* Compressed sections, and how much memory a file's word may make us take. */
#include <libelf.h>
#include <elfutils/libdwelf.h>
#include <zstd.h>

#include "tools/elf/cache.h"

/* Debian 12's <elf.h> lacks it, and its libelf cannot unpack it. */
#define COMPRESSED_BY_ZSTD	2

/* Real debug information packs to a third or a tenth of its size; zeros to a thousandth. */
#define MAX_PACKING		32
#define ALWAYS_PLAUSIBLE	(16U << 20)

/* To unpack the C library's sections takes ten times as long as all else in a short run. */
#define MIN_CACHED_BYTES	(128U << 10)
#define MAX_CACHED_BYTES	(CACHE_MAX_BYTES / 8)

bool elf_file_may_hold(const struct elf_file *file, u64 size)
{
	return size <= ALWAYS_PLAUSIBLE || (size - ALWAYS_PLAUSIBLE) / MAX_PACKING <= file->stored;
}

static bool is_packed_the_old_way(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;

	return !elf_getshdrstrndx(file->elf, &names) &&
	       strstr(elf_strptr(file->elf, names, header->sh_name) ?: "", ".zdebug");
}

u64 elf_section_unpacked_size(const struct elf_file *file, Elf_Scn *section)
{
	GElf_Chdr packed;
	GElf_Shdr header;
	ssize_t size;

	if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
		return 0;
	/* To tell more, libelf reads the whole section. */
	if (!elf_file_may_hold(file, header.sh_size))
		return header.sh_size;
	if (gelf_getchdr(section, &packed))
		return packed.ch_size;
	size = is_packed_the_old_way(file, &header) ? dwelf_scn_gnu_compressed_size(section) : -1;
	return size < 0 ? header.sh_size : size;
}

/* Takes over @bytes. */
static bool replace_data(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header,
			 GBytes *bytes)
{
	Elf_Data *data = elf_getdata(section, NULL);

	g_ptr_array_add(file->unpacked, bytes);
	if (!data)
		return false;
	data->d_buf = (void *)g_bytes_get_data(bytes, &data->d_size);
	data->d_type = ELF_T_BYTE;
	header->sh_flags &= ~SHF_COMPRESSED;
	header->sh_size = data->d_size;
	return gelf_update_shdr(section, header);
}

static bool unpack_zstd(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header, u64 size)
{
	const size_t skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *data = elf_getdata(section, NULL);
	char *bytes = g_try_malloc(size);

	if (data && bytes &&
	    ZSTD_decompress(bytes, size, (char *)data->d_buf + skip, data->d_size - skip) == size)
		return replace_data(file, section, header, g_bytes_new_take(bytes, size));
	g_free(bytes);
	return false;
}

Elf_Data *elf_section_data(const struct elf_file *file, Elf_Scn *section)
{
	const u64 size = elf_section_unpacked_size(file, section);
	bool unpacked = true;
	GElf_Chdr packed;
	GElf_Shdr header;

	if (!elf_file_may_hold(file, size) || !gelf_getshdr(section, &header))
		return NULL;
	if (gelf_getchdr(section, &packed))
		unpacked = packed.ch_type == COMPRESSED_BY_ZSTD ?
			   unpack_zstd(file, section, &header, size) :
			   elf_compress(section, 0, 0) > 0;
	else if (size != header.sh_size)
		unpacked = elf_compress_gnu(section, 0, 0) > 0;
	return unpacked ? elf_getdata(section, NULL) : NULL;
}

static char *key_of(const struct elf_file *file, Elf_Scn *section, u64 size)
{
	if (size < MIN_CACHED_BYTES || size > MAX_CACHED_BYTES)
		return NULL;
	return cache_key("section", elf_ndxscn(section), file, NULL);
}

bool elf_section_unpack(struct elf_file *file, Elf_Scn *section)
{
	const u64 size = elf_section_unpacked_size(file, section);
	g_autofree char *key = key_of(file, section, size), *key_after = NULL;
	g_autoptr(GBytes) cached = key ? cache_load(key, false) : NULL;
	const Elf_Data *data;
	GElf_Shdr header;

	if (cached && g_bytes_get_size(cached) == size && gelf_getshdr(section, &header)) {
		file->mapped += size;
		return replace_data(file, section, &header, g_steal_pointer(&cached));
	}
	data = elf_section_data(file, section);
	key_after = key_of(file, section, size);
	if (data && key && !g_strcmp0(key, key_after))
		cache_store(key, data->d_buf, data->d_size, false);
	return data;
}
