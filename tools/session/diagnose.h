/* SPDX-License-Identifier: GPL-2.0 */
/* Reaching the module, and saying what stands in the way and how to cure it. */
#ifndef _STACKPROF_DIAGNOSE_H
#define _STACKPROF_DIAGNOSE_H

#include <glib.h>

#include "tools/session/machine.h"

/*
 * An O_RDWR | O_CLOEXEC descriptor for the control file of a module that speaks our
 * uapi version, which is loaded first if need be. Or -1, with the cause and the cure.
 */
int module_open_control(GError **error);

enum verdict {
	VERDICT_OK,
	VERDICT_WARN,	/* recording works, with less to show */
	VERDICT_FAIL,
};

/**
 * struct check - one thing that recording depends on
 * @name: what it is about
 * @run: writes one line to @text, without a newline: the state, or a cause and its cure
 */
struct check {
	const char *name;
	enum verdict (*run)(const struct machine *machine, GString *text);
};

/* The deepest causes come first. Ends with an empty entry. */
extern const struct check machine_checks[];

/* Sets @error for the errno @code from loading the module or from opening its control file. */
void explain_failure(const struct machine *machine, int code, GError **error);

#endif /* _STACKPROF_DIAGNOSE_H */
