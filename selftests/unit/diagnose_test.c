// SPDX-License-Identifier: GPL-2.0
/* Each reason why the module cannot be reached gets its cause and its cure. */
#include <errno.h>

#include "names/scratch.h"
#include "tools/session/diagnose.h"

#define ALL_OPTIONS	"#\nCONFIG_MODULES=y\nCONFIG_EVENT_TRACING=y\nCONFIG_HIGH_RES_TIMERS=y\n" \
			"CONFIG_KALLSYMS=y\nCONFIG_PERF_EVENTS=y\nCONFIG_DYNAMIC_FTRACE=y\n"

static const struct machine healthy = {
	.release = "6.1.0-2",
	.config = ALL_OPTIONS,
	.module_path = "/lib/modules/6.1.0-2/extra/stackprof.ko",
	.module_release = "6.1.0-2",
	.has_tracefs = true,
	.tracefs_mounted = true,
	.is_root = true,
	.can_profile = true,
	.can_load = true,
	.can_see_addresses = true,
};

static void assert_explained(const struct machine *machine, int code, const char *cause,
			     const char *cure)
{
	g_autoptr(GError) error = NULL;

	explain_failure(machine, code, &error);
	if (!strstr(error->message, cause) || !strstr(error->message, cure) ||
	    strchr(error->message, '\n'))
		fail_msg("no \"%s\" and \"%s\" in: %s", cause, cure, error->message);
}

static enum verdict worst_verdict(const struct machine *machine)
{
	g_autoptr(GString) text = g_string_new(NULL);
	enum verdict worst = VERDICT_OK;
	const struct check *check;

	for (check = machine_checks; check->name; check++) {
		enum verdict verdict = check->run(machine, text);

		worst = MAX(worst, verdict);
	}
	return worst;
}

static void only_what_prevents_recording_fails(void **state)
{
	struct machine machine = healthy;

	assert_int_equal(worst_verdict(&machine), VERDICT_OK);
	machine.kptr_restrict = 2;
	assert_int_equal(worst_verdict(&machine), VERDICT_WARN);
	machine = healthy;
	machine.config = "#\nCONFIG_MODULES=y\nCONFIG_EVENT_TRACING=y\n";
	assert_int_equal(worst_verdict(&machine), VERDICT_WARN);
	machine.config = "#\nCONFIG_MODULES=y\n# CONFIG_EVENT_TRACING is not set\n";
	assert_explained(&machine, ENOENT, "CONFIG_EVENT_TRACING", "boot a kernel");
	machine.config = NULL;
	machine.has_tracefs = false;
	assert_explained(&machine, ENOENT, "no tracefs", "CONFIG_EVENT_TRACING");
}

static void a_module_that_is_missing_or_for_another_kernel(void **state)
{
	struct machine machine = healthy;

	assert_explained(&machine, ENOEXEC, "another kernel", "dkms autoinstall");
	assert_explained(&machine, ENOMEM, "Cannot allocate memory", "dmesg");
	machine.module_release = "6.1.0-1";
	assert_explained(&machine, ENOEXEC, "built for Linux 6.1.0-1", "dkms autoinstall");
	machine.module_path = NULL;
	assert_explained(&machine, ENOENT, "built for Linux 6.1.0-1", "dkms autoinstall");
	machine.module_release = NULL;
	assert_explained(&machine, ENOENT, "not installed", "stackprof-dkms");
	machine.modules_disabled = true;
	assert_explained(&machine, EPERM, "modules_disabled", "reboot");
}

static void a_module_that_is_blocked(void **state)
{
	struct machine machine = healthy, found;

	put_file("etc/modprobe.d/no.conf", "install stackprof /bin/false\n");
	machine_read(&found, scratch);
	machine.install_command = found.install_command;
	assert_explained(&machine, EINVAL, "blocked in modprobe.d", "remove that line");
	assert_int_equal(worst_verdict(&machine), VERDICT_FAIL);
	machine.install_command = "modprobe --ignore-install stackprof";
	assert_explained(&machine, ENOENT, "modprobe.d has", "mend");
	assert_int_equal(worst_verdict(&machine), VERDICT_OK);
	machine_release(&found);
}

static void signatures_and_lockdown(void **state)
{
	struct machine machine = healthy;

	machine.signatures_enforced = true;
	assert_explained(&machine, EKEYREJECTED, "unsigned, and module.sig_enforce", "sign it");
	machine.secure_boot = true;
	assert_explained(&machine, EKEYREJECTED, "unsigned, and Secure Boot", "sign it");
	machine = healthy;
	machine.lockdown = LOCKDOWN_INTEGRITY;
	machine.module_signed = true;
	assert_explained(&machine, EPERM, "not trusted under kernel lockdown", "enrolled key");
	machine.loaded = true;
	assert_int_equal(worst_verdict(&machine), VERDICT_OK);
	machine.lockdown = LOCKDOWN_CONFIDENTIALITY;
	assert_explained(&machine, EPERM, "confidentiality", "lockdown=integrity");
}

static void privilege(void **state)
{
	struct machine machine = healthy;

	machine.can_load = false;
	assert_explained(&machine, EPERM, "CAP_SYS_MODULE", "modprobe");
	machine.loaded = true;
	assert_explained(&machine, EACCES, "denied", "user namespace");
	machine.can_profile = false;
	assert_explained(&machine, EACCES, "CAP_PERFMON", "container");
	machine.is_root = false;
	assert_explained(&machine, EACCES, "root", "sudo");
}

static void facts_are_read_from_the_kernels_files(void **state)
{
	struct machine machine;

	put_file("proc/sys/kernel/osrelease", "6.1.0-2\n");
	put_file("proc/sys/kernel/kptr_restrict", "2\n");
	put_file("proc/filesystems", "nodev\ttracefs\n");
	put_file("proc/self/status", "Name:\tx\nCapPrm:\t1ffffffffff\nCapEff:\t0000004000000000\n");
	put_file("boot/config-6.1.0-2", ALL_OPTIONS);
	put_file("sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
	put_file("sys/module/module/parameters/sig_enforce", "Y\n");
	put_file("sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c",
		 "attr\1");
	machine_read(&machine, scratch);
	assert_string_equal(machine.config, ALL_OPTIONS);
	assert_int_equal(machine.kptr_restrict, 2);
	assert_int_equal(machine.lockdown, LOCKDOWN_INTEGRITY);
	assert_true(machine.has_tracefs && machine.can_profile && machine.secure_boot &&
		    machine.signatures_enforced);
	assert_false(machine.tracefs_mounted || machine.can_load || machine.loaded ||
		     machine.module_path || machine.module_release || machine.modules_disabled);
	machine_release(&machine);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_what_prevents_recording_fails),
		cmocka_unit_test(a_module_that_is_missing_or_for_another_kernel),
		scratch_test(a_module_that_is_blocked),
		cmocka_unit_test(signatures_and_lockdown),
		cmocka_unit_test(privilege),
		scratch_test(facts_are_read_from_the_kernels_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
