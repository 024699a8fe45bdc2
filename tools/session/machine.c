// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <libkmod.h>
#include <linux/capability.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/session/machine.h"

#define SECURE_BOOT_VARIABLE \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
/* An EFI variable's file starts with its attributes. */
#define EFI_VALUE_OFFSET	4

/* Compressed or not; empty if it cannot be read. */
static GString *read_file(const char *root, const char *name)
{
	g_autofree char *path = g_strconcat(root, name, NULL);
	GString *text = g_string_new(NULL);
	gzFile file = gzopen(path, "re");
	char block[4096];
	int size;

	while (file && (size = gzread(file, block, sizeof(block))) > 0)
		g_string_append_len(text, block, size);
	gzclose(file);
	return text;
}

static bool file_has(const char *root, const char *name, const char *wanted)
{
	g_autoptr(GString) text = read_file(root, name);

	return strstr(text->str, wanted);
}

/* The number after @label. */
static u64 file_number(const char *root, const char *name, const char *label, unsigned int base)
{
	g_autoptr(GString) text = read_file(root, name);
	const char *found = strstr(text->str, label);

	return found ? g_ascii_strtoull(found + strlen(label), NULL, base) : 0;
}

static bool exists(const char *root, const char *name)
{
	g_autofree char *path = g_strconcat(root, name, NULL);

	return !access(path, F_OK);
}

static char *read_config(const char *root, const char *release)
{
	g_autofree char *in_boot = g_strconcat("/boot/config-", release, NULL);
	GString *text = read_file(root, exists(root, in_boot) ? in_boot : "/proc/config.gz");

	return g_string_free(text, !text->len);
}

static void read_module_info(struct machine *machine, struct kmod_module *module)
{
	struct kmod_list *info = NULL, *entry;

	machine->module_path = g_strdup(kmod_module_get_path(module));
	kmod_module_get_info(module, &info);
	kmod_list_foreach(entry, info) {
		const char *key = kmod_module_info_get_key(entry);
		const char *value = kmod_module_info_get_value(entry);

		if (!strcmp(key, "vermagic") && !machine->module_release)
			machine->module_release = g_strndup(value, strcspn(value, " "));
		if (!strcmp(key, "sig_id"))
			machine->module_signed = true;
	}
	kmod_module_info_free_list(info);
}

/* Whether the kernel @release has the module installed. If so, fills in @machine if given. */
static bool find_module(const char *root, const char *release, struct machine *machine)
{
	g_autofree char *folder = g_strconcat(root, "/lib/modules/", release, NULL);
	struct kmod_ctx *context = kmod_new(folder, (const char *[]){ NULL });
	struct kmod_module *module = NULL;
	const char *path = NULL;
	bool found;

	if (!context)
		return false;
	kmod_set_log_fn(context, NULL, NULL);
	if (!kmod_module_new_from_name(context, MODULE_NAME, &module))
		path = kmod_module_get_path(module);
	found = path && !access(path, F_OK);
	if (found && machine)
		read_module_info(machine, module);
	kmod_module_unref(module);
	kmod_unref(context);
	return found;
}

static char *read_install_command(const char *root)
{
	static const char *const folders[] = { "/etc", "/run", "/usr/local/lib", "/lib" };
	g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	struct kmod_module *module = NULL;
	struct kmod_ctx *context;
	char *command = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		g_ptr_array_add(paths, g_strconcat(root, folders[i], "/modprobe.d", NULL));
	context = kmod_new(NULL, (const char *const *)paths->pdata);
	if (context && !kmod_module_new_from_name(context, MODULE_NAME, &module))
		command = g_strdup(kmod_module_get_install_commands(module));
	kmod_module_unref(module);
	kmod_unref(context);
	return command;
}

static char *other_kernel_with_module(const char *root)
{
	g_autofree char *folder = g_strconcat(root, "/lib/modules", NULL);
	g_autoptr(GDir) releases = g_dir_open(folder, 0, NULL);
	const char *release;

	while (releases && (release = g_dir_read_name(releases)))
		if (find_module(root, release, NULL))
			return g_strdup(release);
	return NULL;
}

static void read_security(struct machine *machine, const char *root)
{
	g_autoptr(GString) secure_boot = read_file(root, SECURE_BOOT_VARIABLE);
	u64 capabilities = file_number(root, "/proc/self/status", "\nCapEff:", 16);

	machine->secure_boot = secure_boot->len > EFI_VALUE_OFFSET &&
			       secure_boot->str[EFI_VALUE_OFFSET] == 1;
	machine->signatures_enforced =
		file_has(root, "/sys/module/module/parameters/sig_enforce", "Y");
	machine->modules_disabled = file_number(root, "/proc/sys/kernel/modules_disabled", "", 10);
	machine->kptr_restrict = (int)file_number(root, "/proc/sys/kernel/kptr_restrict", "", 10);
	machine->is_root = !geteuid();
	machine->can_profile = capabilities & (BIT_ULL(CAP_PERFMON) | BIT_ULL(CAP_SYS_ADMIN));
	machine->can_load = capabilities & BIT_ULL(CAP_SYS_MODULE);
	machine->can_see_addresses = capabilities & BIT_ULL(CAP_SYSLOG);
}

static bool is_locked_down(const char *root, const char *mode)
{
	g_autofree char *selected = g_strdup_printf("[%s]", mode);
	g_autofree char *option = g_strconcat("lockdown=", mode, NULL);

	/* securityfs is not always mounted. */
	if (exists(root, "/sys/kernel/security/lockdown"))
		return file_has(root, "/sys/kernel/security/lockdown", selected);
	return file_has(root, "/proc/cmdline", option);
}

void machine_read(struct machine *machine, const char *root)
{
	GString *release = read_file(root, "/proc/sys/kernel/osrelease");

	*machine = (struct machine){ .release = g_strchomp(g_string_free(release, FALSE)) };
	machine->config = read_config(root, machine->release);
	machine->loaded = exists(root, "/proc/" MODULE_NAME);
	if (!find_module(root, machine->release, machine))
		machine->module_release = other_kernel_with_module(root);
	machine->install_command = read_install_command(root);
	machine->has_tracefs = file_has(root, "/proc/filesystems", "\ttracefs\n");
	machine->tracefs_mounted = file_has(root, "/proc/self/mounts", " tracefs ");
	if (is_locked_down(root, "confidentiality"))
		machine->lockdown = LOCKDOWN_CONFIDENTIALITY;
	else if (is_locked_down(root, "integrity"))
		machine->lockdown = LOCKDOWN_INTEGRITY;
	read_security(machine, root);
}

void machine_release(struct machine *machine)
{
	g_free(machine->release);
	g_free(machine->config);
	g_free(machine->module_path);
	g_free(machine->install_command);
	g_free(machine->module_release);
}
