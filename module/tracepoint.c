// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "module/tracepoint.h"

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct sp_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

int sp_probes_register(struct sp_probe *probes)
{
	struct sp_probe *probe;
	int err;

	for (probe = probes; probe->name; probe++) {
		for_each_kernel_tracepoint(match_name, probe);
		err = probe->tracepoint ?
		      tracepoint_probe_register(probe->tracepoint, probe->function, NULL) :
		      -EOPNOTSUPP;
		if (err) {
			probe->tracepoint = NULL;
			sp_probes_unregister(probes);
			return err;
		}
	}
	return 0;
}

void sp_probes_unregister(struct sp_probe *probes)
{
	struct sp_probe *probe;

	for (probe = probes; probe->tracepoint; probe++) {
		tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
		probe->tracepoint = NULL;
	}
	if (probe != probes)
		tracepoint_synchronize_unregister();
}
