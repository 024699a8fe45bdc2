// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libkmod.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/session/diagnose.h"
#include "uapi/stackprof.h"

#define SIGNING_CURE	"sign it with an enrolled key, as stackprof-secure-boot(7) describes"
#define BUILD_CURE	"install the headers of this kernel and run \"dkms autoinstall\", " \
			"or \"make install\" in the source"

static G_GNUC_PRINTF(3, 4)
enum verdict say(GString *text, enum verdict verdict, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_string_vprintf(text, format, args);
	va_end(args);
	return verdict;
}

static bool has_option(const struct machine *machine, const char *name)
{
	g_autofree char *line = g_strdup_printf("\nCONFIG_%s=y", name);

	return strstr(machine->config, line);
}

static enum verdict check_options(const struct machine *machine, GString *text)
{
	static const struct {
		const char *name;
		enum verdict verdict;
		const char *purpose;
	} options[] = {
		{ "MODULES", VERDICT_FAIL, "loading stackprof" },
		{ "EVENT_TRACING", VERDICT_FAIL, "the stream of samples" },
		{ "HIGH_RES_TIMERS", VERDICT_WARN, "sampling faster than the tick" },
		{ "KALLSYMS", VERDICT_WARN, "names of kernel frames" },
		{ "PERF_EVENTS", VERDICT_WARN, "sampling on counters" },
		{ "DYNAMIC_FTRACE", VERDICT_WARN, "stackprof count" },
	};
	enum verdict verdict = VERDICT_OK;
	size_t i;

	if (!machine->config)
		return say(text, verdict, "not checked: no /boot/config-%s or /proc/config.gz",
			   machine->release);
	g_string_assign(text, "the kernel lacks");
	for (i = 0; i < ARRAY_SIZE(options); i++) {
		if (has_option(machine, options[i].name))
			continue;
		g_string_append_printf(text, "%s CONFIG_%s (for %s)", verdict ? "," : "",
				       options[i].name, options[i].purpose);
		verdict = MAX(verdict, options[i].verdict);
	}
	if (verdict == VERDICT_OK)
		return say(text, verdict, "Linux %s has all that stackprof uses", machine->release);
	g_string_append(text, "; boot a kernel that is built with what you need");
	return verdict;
}

static enum verdict check_lockdown(const struct machine *machine, GString *text)
{
	if (machine->lockdown == LOCKDOWN_CONFIDENTIALITY)
		return say(text, VERDICT_FAIL, "%s; %s",
			   "kernel lockdown is in confidentiality mode, which forbids profiling",
			   "boot with lockdown=integrity");
	return say(text, VERDICT_OK, "%s",
		   machine->lockdown ? "integrity mode, which allows profiling" : "off");
}

static enum verdict check_privilege(const struct machine *machine, GString *text)
{
	if (!machine->can_profile && !machine->is_root)
		return say(text, VERDICT_FAIL,
			   "profiling needs root, with CAP_PERFMON; run this command with sudo");
	if (!machine->can_profile)
		return say(text, VERDICT_FAIL, "%s; %s",
			   "profiling needs CAP_PERFMON, which root lacks here",
			   "grant it to this container or service, or run on the host");
	if (!machine->loaded && !machine->can_load)
		return say(text, VERDICT_FAIL, "%s; %s",
			   "the module is not loaded, and loading it needs CAP_SYS_MODULE",
			   "run \"modprobe stackprof\" as root on the host");
	return say(text, VERDICT_OK, "this process may profile");
}

static enum verdict check_tracefs(const struct machine *machine, GString *text)
{
	if (!machine->has_tracefs)
		return say(text, VERDICT_FAIL,
			   "the kernel has no tracefs; boot one built with CONFIG_EVENT_TRACING");
	if (!machine->tracefs_mounted)
		return say(text, VERDICT_WARN, "tracefs is not mounted; run \"%s\"",
			   "mount -t tracefs nodev /sys/kernel/tracing");
	return say(text, VERDICT_OK, "mounted");
}

static enum verdict check_module(const struct machine *machine, GString *text)
{
	if (machine->loaded)
		return say(text, VERDICT_OK, "loaded");
	if (machine->modules_disabled)
		return say(text, VERDICT_FAIL, "%s; %s",
			   "the module is not loaded, and kernel.modules_disabled is set",
			   "list stackprof in /etc/modules and reboot");
	/* A command that goes on to load the module has to say this. */
	if (machine->install_command && !strstr(machine->install_command, MODULE_NAME))
		return say(text, VERDICT_FAIL,
			   "the module is blocked in modprobe.d, by \"install %s %s\"; %s",
			   MODULE_NAME, machine->install_command, "remove that line");
	if (machine->module_release && !machine->module_path)
		return say(text, VERDICT_FAIL,
			   "the module is built for Linux %s, but this is %s; " BUILD_CURE,
			   machine->module_release, machine->release);
	if (!machine->module_path)
		return say(text, VERDICT_FAIL,
			   "the module is not loaded, and not installed for Linux %s; %s",
			   machine->release,
			   "install stackprof-dkms, or run \"make install\" or \"insmod stackprof.ko\"");
	/* With symbol versions the kernel may take it all the same. */
	if (machine->module_release && strcmp(machine->module_release, machine->release) != 0)
		return say(text, VERDICT_WARN,
			   "%s is built for Linux %s, but this is %s; " BUILD_CURE,
			   machine->module_path, machine->module_release, machine->release);
	return say(text, VERDICT_OK, "%s will be loaded when it is needed", machine->module_path);
}

/* What demands signatures, or NULL. */
static const char *signature_policy(const struct machine *machine)
{
	if (!machine->signatures_enforced && !machine->lockdown)
		return NULL;
	if (machine->secure_boot)
		return "Secure Boot";
	return machine->lockdown ? "kernel lockdown" : "module.sig_enforce";
}

static enum verdict check_signature(const struct machine *machine, GString *text)
{
	const char *policy = signature_policy(machine);

	if (!policy)
		return say(text, VERDICT_OK, "not enforced");
	if (machine->loaded)
		return say(text, VERDICT_OK, "%s demands one, and the module is loaded", policy);
	if (!machine->module_path)
		return say(text, VERDICT_FAIL, "%s admits only a signed module; " SIGNING_CURE,
			   policy);
	if (!machine->module_signed)
		return say(text, VERDICT_FAIL,
			   "the module is unsigned, and %s demands a signature; " SIGNING_CURE,
			   policy);
	return say(text, VERDICT_WARN, "the module is signed, but %s also needs its key %s", policy,
		   "to be enrolled; see stackprof-secure-boot(7)");
}

static enum verdict check_kernel_names(const struct machine *machine, GString *text)
{
	if (machine->kptr_restrict > 1)
		return say(text, VERDICT_WARN, "kernel.kptr_restrict=%d %s", machine->kptr_restrict,
			   "leaves kernel frames unnamed; run \"sysctl kernel.kptr_restrict=1\"");
	if (!machine->can_see_addresses)
		return say(text, VERDICT_WARN,
			   "without CAP_SYSLOG kernel frames may stay unnamed; run as root");
	return say(text, VERDICT_OK, "kernel.kptr_restrict=%d lets kernel frames be named",
		   machine->kptr_restrict);
}

const struct check machine_checks[] = {
	{ "kernel options", check_options },
	{ "lockdown", check_lockdown },
	{ "tracefs", check_tracefs },
	{ "privilege", check_privilege },
	{ "module", check_module },
	{ "signature", check_signature },
	{ "kernel names", check_kernel_names },
	{}
};

static bool explain_by_checks(const struct machine *machine, GString *text)
{
	const struct check *check;

	for (check = machine_checks; check->name; check++) {
		if (check->run(machine, text) != VERDICT_FAIL)
			continue;
		if (check->run == check_module && signature_policy(machine))
			g_string_append_printf(text, "; %s also demands that you " SIGNING_CURE,
					       signature_policy(machine));
		return true;
	}
	return false;
}

void explain_failure(const struct machine *machine, int code, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *policy = signature_policy(machine);
	bool refused = code == EKEYREJECTED || code == ENOKEY || (code == EPERM && policy);

	if (explain_by_checks(machine, text) ||
	    (!refused && check_module(machine, text) == VERDICT_WARN))
		fail(error, "%s", text->str);
	else if (machine->loaded && code == EPERM)
		fail(error, "kernel lockdown or a security module forbids profiling; %s",
		     "see dmesg, and boot with lockdown=integrity at most");
	else if (machine->loaded && code == EACCES)
		fail(error, "access to " CONTROL_PATH " is denied; %s",
		     "run as root, with CAP_PERFMON, outside any user namespace");
	else if (machine->loaded)
		fail(error, "cannot open " CONTROL_PATH ": %s", g_strerror(code));
	else if (refused)
		fail(error, "the module's signature is not trusted under %s; " SIGNING_CURE,
		     policy ? policy : "this kernel");
	else if (machine->install_command)
		fail(error, "modprobe.d has \"install %s %s\", which did not load the module; %s",
		     MODULE_NAME, machine->install_command, "mend or remove that line");
	else if (code == ENOEXEC || code == EINVAL || code == ENOENT)
		fail(error, "%s is built for another kernel than this %s; " BUILD_CURE,
		     machine->module_path, machine->release);
	else
		fail(error, "cannot load %s: %s; dmesg may say why", machine->module_path,
		     g_strerror(code));
}

/* As modprobe would. Returns 0 or a negative errno. */
static int load_module(void)
{
	struct kmod_ctx *context = kmod_new(NULL, NULL);
	struct kmod_module *module = NULL;
	int result;

	if (!context)
		return -ENOMEM;
	kmod_set_log_fn(context, NULL, NULL);
	result = kmod_module_new_from_name(context, MODULE_NAME, &module);
	if (!result)
		result = kmod_module_probe_insert_module(module, 0, NULL, NULL, NULL, NULL);
	kmod_module_unref(module);
	kmod_unref(context);
	return -abs(result);
}

int module_open_control(GError **error)
{
	int fd = open(CONTROL_PATH, O_RDWR | O_CLOEXEC);
	int code = fd < 0 ? errno : 0;
	struct machine machine;
	int version;

	if (code == ENOENT) {
		code = -load_module();
		fd = open(CONTROL_PATH, O_RDWR | O_CLOEXEC);
		code = code ? code : errno;
	}
	if (fd < 0) {
		machine_read(&machine, "");
		explain_failure(&machine, code, error);
		machine_release(&machine);
		return -1;
	}
	version = ioctl(fd, STACKPROF_IOC_VERSION);
	if (version == STACKPROF_UAPI_VERSION)
		return fd;
	close(fd);
	fail(error, "the loaded module speaks uapi version %d and these tools %d; %s", version,
	     STACKPROF_UAPI_VERSION, "install both from one release, and run \"rmmod stackprof\"");
	return -1;
}
