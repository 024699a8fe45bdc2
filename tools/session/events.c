// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ioctl.h>

#include "tools/base/suggest.h"
#include "tools/probe/kernel.h"
#include "tools/session/events.h"
#include "tools/session/probes.h"

#define EVENTS_FILE	"/proc/stackprof/events"
#define EVENT_CLOCK	"cpu-clock"
/* As bpftrace spells it. */
#define TRACE_PREFIX	"tracepoint:"
#define BLANKS		" \t\r\n"

/* The path or the symbol of a uprobe can have blanks, and the symbol commas in brackets. */
static size_t length_of_event(const char *text)
{
	size_t length = 0;
	int depth = 0;

	if (!g_str_has_prefix(text, UPROBE_PREFIX))
		return strcspn(text, BLANKS ",");
	for (; text[length] && (text[length] != ',' || depth > 0); length++)
		depth += !!strchr("<([", text[length]) - !!strchr(">)]", text[length]);
	return length;
}

bool cli_events(const struct cli_option *option, const char *text, GError **error)
{
	GPtrArray **events = option->value;
	bool any = false;

	for (size_t length; *(text += strspn(text, BLANKS ",")); text += length, any = true) {
		text += g_str_has_prefix(text, TRACE_PREFIX) ? strlen(TRACE_PREFIX) : 0;
		length = length_of_event(text);
		*events = *events ?: g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(*events, g_strchomp(g_strndup(text, length)));
	}
	return any || fail(error, "%s is empty", option->argument);
}

/* Cuts perf's "/period=N/" or "/freq=HZ/" off a name. Only names with a colon keep their case. */
static void parse_event(const char *text, struct stackprof_event *event)
{
	g_autoptr(GRegex) rated = g_regex_new("^(.+)/(period|freq)=([^/]*)/?$", G_REGEX_CASELESS |
					      G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) parts = g_regex_split(rated, text, 0);
	const bool has_rate = g_strv_length(parts) > 1;
	const bool is_period = has_rate && g_ascii_tolower(*parts[2]) == 'p';
	const char *name = has_rate ? parts[1] : text;
	g_autofree char *lower = g_ascii_strdown(name, -1);
	g_autoptr(GError) error = NULL;
	u64 rate = 0;

	if (g_strlcpy(event->name, strchr(name, ':') ? name : lower, sizeof(event->name)) >=
	    sizeof(event->name))
		cli_usage_error("-e: a name has at most %zu bytes", sizeof(event->name) - 1);
	if (!has_rate)
		return;
	if (!parse_number(parts[3], 1, is_period ? G_MAXUINT64 : STACKPROF_MAX_FREQUENCY, &rate,
			  &error))
		cli_usage_error("-e %s: %s", text, error->message);
	event->period = is_period ? rate : 0;
	event->frequency = is_period ? event->frequency : rate;
}

static guint nr_named(const struct request *request)
{
	return request->events ? request->events->len : 0;
}

bool events_have_waits(const struct request *request)
{
	struct stackprof_event event = {};

	for (guint i = 0; i < nr_named(request); i++) {
		parse_event(request->events->pdata[i], &event);
		if (!strcmp(event.name, EVENT_OFF_CPU))
			return true;
	}
	return request->off_cpu || request->wall;
}

bool events_have_probes(const struct request *request)
{
	for (guint i = 0; i < nr_named(request); i++)
		if (strchr(request->events->pdata[i], ':'))
			return true;
	return request->alloc;
}

static void check_names(const struct request *request)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct stackprof_event event = {};

	if (nr_named(request) > MAX_EVENTS)
		cli_usage_error("-e takes at most %d events", MAX_EVENTS);
	for (guint i = 0; i < nr_named(request); i++) {
		parse_event(request->events->pdata[i], &event);
		if (!strcmp(event.name, EVENT_WALL))
			cli_usage_error("wall time is recorded with --wall");
		if (!strcmp(event.name, EVENT_ALLOC) || !strcmp(event.name, EVENT_ALLOC_CALLS))
			cli_usage_error("allocations are recorded with --alloc");
		if (!g_hash_table_add(seen, g_strdup(event.name)))
			cli_usage_error("-e names %s twice", event.name);
	}
}

void events_check(const struct request *request)
{
	check_names(request);
	if (request->frequency && request->period)
		cli_usage_error("-F and -c cannot be used together");
	if (request->off_cpu + request->wall + request->alloc > 1)
		cli_usage_error("only one of --off-cpu, --wall and --alloc can be used");
	if (request->off_cpu && (request->events || request->frequency || request->period))
		cli_usage_error("--off-cpu samples every wait, so it takes no -e, -F or -c");
	if (request->events && (request->wall || request->alloc))
		cli_usage_error("%s takes no -e", request->wall ? "--wall" : "--alloc");
	if (request->alloc && request->frequency)
		cli_usage_error("--alloc samples by size, so it takes -c BYTES and no -F");
	if (request->min_wait_us != REQUEST_UNSET && !events_have_waits(request))
		cli_usage_error("--min-wait needs --off-cpu or --wall");
}

GPtrArray *events_of_module(GError **error)
{
	GPtrArray *names;
	g_autofree char *text = NULL;
	g_autofree char **lines = NULL;

	if (!g_file_get_contents(EVENTS_FILE, &text, NULL, error))
		return NULL;
	lines = g_strsplit(g_strstrip(text), "\n", -1);
	names = g_ptr_array_new_with_free_func(g_free);
	for (char **line = lines; *line; line++)
		g_ptr_array_add(names, *line);
	return names;
}

static bool explain_unknown(const char *event, GError **error)
{
	g_autoptr(GPtrArray) names = events_of_module(error), traced = NULL;
	g_autoptr(GString) list = g_string_new(NULL);
	struct suggestion suggestion = { event };
	g_autofree char *hint = NULL;

	if (!names)
		return false;
	for (guint i = 0; i < names->len; i++) {
		g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
		suggestion_offer(&suggestion, names->pdata[i]);
	}
	traced = suggestion.best ? NULL : kernel_trace_events(NULL);
	hint = traced ? near_matches_text(event, traced) : suggestion_text(&suggestion, "");
	return fail(error, "this machine has no event '%s'; it has %s%s", event, list->str, hint);
}

static bool explain(const char *event, GError **error)
{
	if (errno == ERANGE)
		return fail(error, "the period is out of range for %s; a clock's is at least %d ns",
			    event, (int)(NSEC_PER_SEC / STACKPROF_MAX_FREQUENCY));
	if (errno != ENOENT && errno != EOPNOTSUPP)
		return fail_errno(error, "cannot start sampling on %s", event);
	if (g_str_has_prefix(event, KPROBE_PREFIX))
		return fail(error, "this kernel has no kprobes");
	if (g_str_has_prefix(event, UPROBE_PREFIX) || !strcmp(event, EVENT_ALLOC))
		return fail(error, "this kernel has no uprobes, or stackprof no port for them");
	return explain_unknown(event, error);
}

/* @text is NULL for the event that /proc/stackprof has. A probe samples every hit unless told. */
static struct stackprof_event describe(const struct request *request, struct stackprof_event event,
				       const char *text)
{
	if (text || request->frequency || request->period)
		event.period = request->period;
	if (text && strchr(text, ':') && !request->frequency)
		event.period = request->period ?: 1;
	event.frequency = request->alloc ? 0 : request->frequency ?: event.frequency;
	if (text)
		parse_event(text, &event);
	return event;
}

static bool add(int control, struct stackprof_event *event, GError **error)
{
	return !ioctl(control, STACKPROF_IOC_ADD_EVENT, event) || explain(event->name, error);
}

static bool add_named(int control, struct stackprof_event event, struct metadata *metadata,
		      GError **error)
{
	const u32 index = metadata->nr_events;

	if (!strcmp(event.name, EVENT_CALLS) || g_str_has_prefix(event.name, EVENT_CALLS ":"))
		return fail(error, "calls are counted with 'stackprof count'");
	if (!strcmp(event.name, "kprobe") || !strcmp(event.name, KPROBE_PREFIX) ||
	    !strcmp(event.name, "uprobe"))
		return fail(error, "'%s' is not of the form kprobe:FUNCTION or uprobe:FILE:SYMBOL",
			    event.name);
	if (!add(control, &event, error))
		return false;
	metadata_add_source(metadata, &event);
	return !strchr(event.name, ':') || g_str_has_prefix(event.name, UPROBE_PREFIX) ||
	       probes_add_in_kernel(control, index, event.name, error);
}

static bool add_calls(const struct request *request, int control, struct stackprof_event event,
		      struct metadata *metadata, GError **error)
{
	if (g_snprintf(event.name, sizeof(event.name), "%s:%s", EVENT_CALLS, request->functions) >=
	    sizeof(event.name))
		return fail(error, "--functions takes at most %zu bytes in all",
			    sizeof(event.name) - sizeof(EVENT_CALLS ":"));
	if (ioctl(control, STACKPROF_IOC_ADD_EVENT, &event))
		return explain(EVENT_CALLS, error);
	metadata_add_source(metadata, &event);
	return true;
}

static bool add_wall(int control, struct stackprof_event clock, struct metadata *metadata,
		     GError **error)
{
	struct stackprof_event waits = { .period = 1, .name = EVENT_OFF_CPU };

	if (!add(control, &clock, error) || !add(control, &waits, error))
		return false;
	metadata_add_event(metadata, &(struct event){
		.name = EVENT_WALL,
		.unit = WEIGHT_NANOSECONDS,
		.frequency = clock.period ? 0 : clock.frequency,
		.period = clock.period,
		.wall = true,
	});
	return true;
}

static bool add_allocation_calls(int control, struct metadata *metadata, GError **error)
{
	struct stackprof_event calls = { .period = 1, .name = EVENT_ALLOC_CALLS };

	if (!add(control, &calls, error))
		return false;
	metadata_add_event(metadata, &(struct event){ EVENT_ALLOC_CALLS, WEIGHT_CALLS });
	return true;
}

bool events_add(const struct request *request, int control, const struct stackprof_event *usual,
		struct metadata *metadata, GError **error)
{
	const char *only = request->off_cpu ? EVENT_OFF_CPU : request->alloc ? EVENT_ALLOC : NULL;

	if (request->functions)
		return add_calls(request, control, describe(request, *usual, EVENT_CALLS), metadata,
				 error);
	if (request->wall)
		return add_wall(control, describe(request, *usual, EVENT_CLOCK), metadata, error);
	for (guint i = 0; i < MAX(nr_named(request), 1); i++) {
		const char *text = request->events ? request->events->pdata[i] : only;

		if (!add_named(control, describe(request, *usual, text), metadata, error))
			return false;
	}
	return !request->alloc || request->one_event ||
	       add_allocation_calls(control, metadata, error);
}
