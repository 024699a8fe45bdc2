/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on the kernel's tracepoints, which are not exported by name. */
#ifndef _STACKPROF_TRACEPOINT_H
#define _STACKPROF_TRACEPOINT_H

struct sp_probe {
	const char *name;
	void *function;
};

/*
 * Both take an array that ends with a NULL name, and the first argument for its functions.
 * After the second, none of them is running.
 */
int sp_probes_register(const struct sp_probe *probes, void *data);
void sp_probes_unregister(const struct sp_probe *probes, void *data);

#endif /* _STACKPROF_TRACEPOINT_H */
