// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "module/base/tracepoint.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *find(const char *name)
{
	struct search search = { name };

	for_each_kernel_tracepoint(match_name, &search);
	return search.found;
}

static void unregister_up_to(const struct sp_probe *probe, const struct sp_probe *end, void *data)
{
	for (; probe != end && probe->name; probe++)
		tracepoint_probe_unregister(find(probe->name), probe->function, data);
	tracepoint_synchronize_unregister();
}

int sp_probes_register(const struct sp_probe *probes, void *data)
{
	const struct sp_probe *probe;
	struct tracepoint *tracepoint;
	int err;

	for (probe = probes; probe->name; probe++) {
		tracepoint = find(probe->name);
		err = tracepoint ? tracepoint_probe_register(tracepoint, probe->function, data) :
				   -EOPNOTSUPP;
		if (err) {
			unregister_up_to(probes, probe, data);
			return err;
		}
	}
	return 0;
}

void sp_probes_unregister(const struct sp_probe *probes, void *data)
{
	unregister_up_to(probes, NULL, data);
}
