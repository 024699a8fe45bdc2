/* SPDX-License-Identifier: GPL-2.0 */
/* What decides whether stackprof can run here. Finding it out changes nothing. */
#ifndef _STACKPROF_MACHINE_H
#define _STACKPROF_MACHINE_H

#include "tools/base/base.h"

#define MODULE_NAME	"stackprof"
#define CONTROL_PATH	"/proc/stackprof/control"

enum lockdown {
	LOCKDOWN_NONE,
	LOCKDOWN_INTEGRITY,
	LOCKDOWN_CONFIDENTIALITY,
};

/**
 * struct machine - the kernel, the module's file and this process
 * @release: of the running kernel
 * @config: its build options as text, or NULL
 * @loaded: the module is in it
 * @module_path: where the module is installed for it, or NULL
 * @module_release: the kernel that this file was built for; with no file, another
 *	kernel that has one; or NULL
 * @module_signed: the file has a signature, trusted or not
 * @install_command: what modprobe.d says to run instead of loading it, or NULL
 * @modules_disabled: no module can be loaded before the next boot
 * @signatures_enforced: by a build option, a boot option or Secure Boot
 * @secure_boot: the firmware says that it is on
 * @lockdown: the kernel's mode
 * @has_tracefs: the kernel has that file system
 * @tracefs_mounted: and it is mounted
 * @kptr_restrict: that setting
 * @is_root: by effective user id
 * @can_profile: this process has CAP_PERFMON or CAP_SYS_ADMIN
 * @can_load: it has CAP_SYS_MODULE
 * @can_see_addresses: it has CAP_SYSLOG
 */
struct machine {
	char *release;
	char *config;
	bool loaded;
	char *module_path;
	char *module_release;
	bool module_signed;
	char *install_command;
	bool modules_disabled;
	bool signatures_enforced;
	bool secure_boot;
	enum lockdown lockdown;
	bool has_tracefs;
	bool tracefs_mounted;
	int kptr_restrict;
	bool is_root;
	bool can_profile;
	bool can_load;
	bool can_see_addresses;
};

/* Reads the proc, sys, boot and lib folders under @root, which is "" for this machine's own. */
void machine_read(struct machine *machine, const char *root);
void machine_release(struct machine *machine);

#endif /* _STACKPROF_MACHINE_H */
