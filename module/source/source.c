// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "module/source/source.h"

static const struct sp_source *const sources[] = {
	&sp_source_clock,
#ifdef CONFIG_PERF_EVENTS
	&sp_source_counter,
#endif
	&sp_source_timer,
	&sp_source_offcpu,
	&sp_source_trigger,
#ifdef CONFIG_DYNAMIC_FTRACE
	&sp_source_calls,
#endif
};

/* These are of no use without a tool. The last takes any name that has a colon. */
static const struct sp_source *const probe_sources[] = {
#ifdef CONFIG_KPROBES
	&sp_source_kprobe,
#endif
#ifdef CONFIG_UPROBES
	&sp_source_uprobe,
	&sp_source_alloc,
	&sp_source_alloc_calls,
#endif
	&sp_source_trace_event,
};

static int probe(const struct sp_source *source, const char *event)
{
	const size_t length = source->takes_argument ? strcspn(event, ":") : strlen(event);

	if (source->name && (strlen(source->name) != length || memcmp(source->name, event, length)))
		return -ENOENT;
	return source->probe ? source->probe(event) : 0;
}

static int check_rate(const struct sp_source *source, const struct stackprof_event *event)
{
	if (!event->period && source->unit == STACKPROF_UNIT_BYTES)
		return 0;
	if (event->period)
		return event->period < source->min_period || event->period > SP_MAX_PERIOD ?
		       -ERANGE : 0;
	return event->frequency && event->frequency <= STACKPROF_MAX_FREQUENCY ? 0 : -ERANGE;
}

const struct sp_source *sp_source_find(const struct stackprof_event *event, bool with_probes)
{
	const unsigned int count = ARRAY_SIZE(sources) + with_probes * ARRAY_SIZE(probe_sources);
	const struct sp_source *source;
	unsigned int i;
	int err;

	for (i = 0; i < count; i++) {
		source = i < ARRAY_SIZE(sources) ? sources[i] :
						   probe_sources[i - ARRAY_SIZE(sources)];
		err = probe(source, event->name) ?: check_rate(source, event);
		if (err != -ENOENT)
			return err ? ERR_PTR(err) : source;
	}
	return ERR_PTR(-ENOENT);
}

static const char *name_of(const struct sp_source *source, unsigned int n)
{
	if (source->name_of)
		return source->name_of(n);
	return n ? NULL : source->name;
}

int sp_sources_show(struct seq_file *out, const void *data)
{
	unsigned int i, n;

	for (i = 0; i < ARRAY_SIZE(sources); i++)
		for (n = 0; name_of(sources[i], n); n++)
			if (!probe(sources[i], name_of(sources[i], n)))
				seq_printf(out, "%s\n", name_of(sources[i], n));
	return 0;
}
