// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/base/file.h"
#include "tools/base/untrusted.h"
#include "tools/sink/code.h"
#include "tools/sink/object.h"
#include "tools/symbols/image.h"
#include "tools/symbols/kernel.h"

#define KERNEL_MEMORY	"/proc/kcore"

/* @slide is the recording's addresses less the file's. Kernel memory has @kallsyms for @image. */
struct code {
	struct elf_file *file;
	struct image *image;
	struct kernel_names *kallsyms;
	u64 slide;
};

/* Closes @fd. If that is -1, errno says why. */
static struct elf_file *adopt(int fd, const char *name, GError **error)
{
	struct elf_file *file;

	if (fd < 0) {
		fail_errno(error, "cannot open %s", name);
		return NULL;
	}
	file = elf_file_open(fd, name, error);
	close(fd);
	return file;
}

static struct elf_file *open_path(const char *path, GError **error)
{
	return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), path, error);
}

/* Ours is the same as theirs if the kernel is. Its section headers come last. */
static struct elf_file *open_own_vdso(GError **error)
{
	const Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR);
	const int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (header && header->e_ident[EI_CLASS] == ELFCLASS64 && fd >= 0)
		write_all(fd, header, header->e_shoff + header->e_shnum * header->e_shentsize);
	return adopt(fd, "this machine's vDSO", error);
}

/* Takes over @file. */
static struct code *from_file(struct elf_file *file, const struct binary *binary,
			      const struct code_places *places)
{
	struct debug_places debug = { places->sysroot, NULL, debug_server_new() };
	struct code *code = g_new0(struct code, 1);
	struct stackprof_object object = {};

	g_strlcpy(object.path, file->name, sizeof(object.path));
	code->file = file;
	code->image = image_new(file->fd, &object, &debug);
	if (binary->kind == BINARY_KERNEL)
		code->slide = binary->text_start - kernel_text_start(file);
	debug_server_free(debug.server);
	return code;
}

/* Without a build id, all that there is to go by is where the code lies, and the date. */
static bool is_what_ran(const struct elf_file *file, const struct binary *binary, u64 start,
			GError **error)
{
	const GElf_Phdr *last = elf_file_segment_at(file, binary->text_end - 1);
	struct stat status;

	if (strcmp(file->build_id, binary->build_id) != 0)
		return fail(error, "%s is not the file that ran: its build id is %s, and not %s",
			    file->name, *file->build_id ? file->build_id : "none",
			    *binary->build_id ? binary->build_id : "none");
	if (*binary->build_id)
		return true;
	if (!last || last->p_vaddr + last->p_filesz != binary->text_end)
		return fail(error, "%s is not the file that ran: its code has another size",
			    file->name);
	return !start || fstat(file->fd, &status) || timespec_ns(status.st_mtim) <= start ||
	       fail(error, "%s may not be the file that ran: %s; --binary uses it all the same",
		    file->name, "it has no build id, and was changed after the recording began");
}

static struct elf_file *find_vmlinux(const struct binary *kernel, const struct code_places *places)
{
	static const char *const paths[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" }, { "/boot/vmlinux-", "" },
	};
	const char *release = metadata_get(places->metadata, "kernel") ?: "";
	struct elf_file *file = NULL;

	for (size_t i = 0; !file && i < ARRAY_SIZE(paths); i++) {
		g_autofree char *path = g_strconcat(paths[i][0], release, paths[i][1], NULL);

		file = elf_file_by_build_id(kernel->build_id, path, places->sysroot);
	}
	return file;
}

static bool is_running(const struct binary *binary)
{
	g_autofree char *module = g_strdup_printf("/sys/module/%.*s/notes/.note.gnu.build-id",
						  (int)strcspn(binary->path + 1, "]/"),
						  binary->path + 1);
	g_autofree char *notes = NULL, *hex = NULL;
	size_t size = 0;

	g_file_get_contents(strcmp(binary->path, KERNEL_PATH) ? module : "/sys/kernel/notes",
			    &notes, &size, NULL);
	hex = notes ? elf_build_id_text(notes, size) : NULL;
	return hex && strstr(hex, binary->build_id);
}

static struct code *open_kernel(const struct binary *binary, const struct code_places *places,
				GError **error)
{
	const bool is_core = !strcmp(binary->path, KERNEL_PATH);
	struct elf_file *file = is_core ? find_vmlinux(binary, places) : NULL;
	const char *remedy = is_core ? "install its debug package, or give --binary VMLINUX" :
				       "annotate where it is loaded";
	struct code *code;

	if (file)
		return from_file(file, binary, places);
	if (!*binary->path || !*binary->build_id || !is_running(binary)) {
		fail(error, "the build of %s that ran is not running here; %s", binary->path,
		     remedy);
		return NULL;
	}
	file = open_path(KERNEL_MEMORY, NULL);
	if (!file) {
		fail(error, "cannot read " KERNEL_MEMORY ", which takes root; or %s", remedy);
		return NULL;
	}
	code = g_new(struct code, 1);
	*code = (struct code){ file, NULL, kernel_names_new("/proc/kallsyms") };
	return code;
}

static struct code *open_user(const struct binary *binary, const struct code_places *places,
			      GError **error)
{
	struct elf_file *file = !strcmp(binary->path, "[vdso]") ? open_own_vdso(error) :
				adopt(untrusted_open(places->sysroot, binary->path, LINKS_FOLLOWED),
				      binary->path, error);

	if (file && is_what_ran(file, binary, places->metadata->start, error))
		return from_file(file, binary, places);
	elf_file_close(file);
	return NULL;
}

struct code *code_open(const struct binary *binary, const struct code_places *places,
		       GError **error)
{
	g_autoptr(GError) refusal = NULL;
	struct code *code;

	if (binary->kind == BINARY_JIT) {
		fail(error, "generated code is not kept in a recording");
		return NULL;
	}
	for (guint i = 0; places->binaries && i < places->binaries->len; i++) {
		struct elf_file *file;

		g_clear_error(&refusal);
		file = open_path(places->binaries->pdata[i], &refusal);
		if (file && is_what_ran(file, binary, 0, &refusal) &&
		    (binary->kind != BINARY_KERNEL || kernel_text_start(file)))
			return from_file(file, binary, places);
		elf_file_close(file);
	}
	code = (binary->kind == BINARY_KERNEL ? open_kernel : open_user)(binary, places,
									 refusal ? NULL : error);
	if (!code && refusal)
		g_propagate_error(error, g_steal_pointer(&refusal));
	return code;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	g_clear_pointer(&code->image, image_free);
	kernel_names_free(code->kallsyms);
	elf_file_close(code->file);
	g_free(code);
}

const struct elf_file *code_file(const struct code *code)
{
	return code->file;
}

size_t code_read(const struct code *code, u64 address, void *to, size_t size)
{
	ssize_t got = 0;
	u64 offset;

	if (elf_file_offset(code->file, address - code->slide, &offset))
		got = pread(code->file->fd, to, size, offset);
	return MAX(got, 0);
}

struct match code_find(struct code *code, u64 address, GArray *frames)
{
	struct match match;

	if (code->kallsyms)
		return kernel_names_find(code->kallsyms, address);
	match = image_find(code->image, address - code->slide, frames);
	match.start += code->slide;
	return match;
}
