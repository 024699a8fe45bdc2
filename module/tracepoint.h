/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on the kernel's tracepoints, which are not exported by name. */
#ifndef _STACKPROF_TRACEPOINT_H
#define _STACKPROF_TRACEPOINT_H

struct sp_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
};

/* Both take an array that ends with a NULL name. After the second, no probe is running. */
int sp_probes_register(struct sp_probe *probes);
void sp_probes_unregister(struct sp_probe *probes);

#endif /* _STACKPROF_TRACEPOINT_H */
