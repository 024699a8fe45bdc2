// SPDX-License-Identifier: GPL-2.0
#include "tools/cmd/selection.h"
#include "tools/input/merge.h"

static bool cli_state(const struct cli_option *option, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);
	struct cli_option choice = *option;
	u32 *states = option->value;
	int state;

	choice.value = &state;
	for (char **word = words; *word; word++) {
		if (!cli_choice(&choice, *word, error))
			return false;
		*states |= state < NR_STATES ? 1 << state : 1 << STATE_RUNNABLE | 1 << STATE_ASLEEP;
	}
	return true;
}

void selection_options(struct selection *selection, GArray *options)
{
	struct filter *filter = &selection->filter;
	const struct cli_option table[] = {
		{ 'e', "event", "EVENT", "of several events, take this one, not the first",
		  cli_string, &selection->input.event },
		{ 'p', "pid", "PID,...", "only these processes", cli_list, &filter->pids },
		{ 't', "tid", "TID,...", "only these threads", cli_list, &filter->tids },
		{ 'C', "cpu", "CPUS", "only these CPUs, such as 0,2-3", cli_list, &filter->cpus },
		{ 0, "comm", "NAME", "only threads of this name, which may be a glob", cli_string,
		  &filter->comm },
		{ 0, "cgroup", "GLOB", "only tasks in and below such a cgroup", cli_strings,
		  &filter->groups.globs[BY_CGROUP] },
		{ 0, "unit", "UNIT", "only this systemd unit, which may be a glob", cli_strings,
		  &filter->groups.globs[BY_UNIT] },
		{ 0, "container", "ID", "only the container whose id starts like this", cli_strings,
		  &filter->groups.globs[BY_CONTAINER] },
		{ 0, "pod", "UID", "only the Kubernetes pod whose uid starts like this",
		  cli_strings, &filter->groups.globs[BY_POD] },
		{ 0, "label", "KEY=GLOB", "only samples with such a label, or host", cli_tag,
		  &filter->groups.tags, .flags = CLI_REPEATS },
		{ 0, "function", "GLOB", "only stacks through this function", cli_string,
		  &filter->function },
		{ 0, "time", "FROM,TO", "only this time: +2,+5 from the start, or 09:00,09:30",
		  cli_time_range, &filter->time },
		{ 0, "state", "STATE", "only time 'running', 'runnable', 'asleep' or 'waiting'",
		  cli_state, &filter->states, .choices = state_names, .flags = CLI_REPEATS },
		{ 0, "kernel", NULL, "only the kernel part of each stack", cli_flag,
		  &filter->kernel },
		{ 0, "user", NULL, "only the user part of each stack", cli_flag, &filter->user },
		{ 0, "sysroot", "DIR", "a copy of the root of the machine that was profiled",
		  cli_string, &selection->input.sysroot },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

void frame_options(struct output_options *output, GArray *options)
{
	const struct cli_option table[] = {
		{ 0, "inline", NULL, "show inlined functions", cli_flag, &output->inlined },
		{ 0, "lines", NULL, "show the file and line of each frame", cli_flag,
		  &output->lines },
		{ 0, "frames", "WHICH", "'mixed', a language's ('runtime'), or 'native'",
		  cli_choice, &output->view, .choices = view_names },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

void source_options(struct output_options *output, GArray *options)
{
	const struct cli_option table[] = {
		{ 0, "source-dir", "DIR", "for html, look for source files here first", cli_strings,
		  &output->source_folders },
		{ 0, "no-source", NULL, "put no source text in html", cli_flag,
		  &output->no_source },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

void selection_add_path(struct selection *selection, const char *path)
{
	selection->paths = selection->paths ?: g_ptr_array_new();
	g_ptr_array_add(selection->paths, (char *)path);
}

void selection_check(const struct selection *selection)
{
	if (selection->filter.kernel && selection->filter.user)
		cli_usage_error("--kernel and --user exclude each other");
}

void selection_copy(struct selection *to, const struct selection *from)
{
	GArray *const lists[] = { from->filter.pids, from->filter.tids, from->filter.cpus };

	to->input = from->input;
	to->filter = from->filter;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		if (lists[i])
			g_array_ref(lists[i]);
	group_filter_share(&to->filter.groups);
}

/* Waits that are under way begin with the recording, however late the first sample is. */
static bool anchor(struct selection *selection, const struct named_sample *first, GError **error)
{
	struct metadata *metadata = &selection->input.metadata;

	metadata_anchor(metadata, metadata->origin ? first->time : sample_start(first));
	return time_range_anchor(&selection->filter.time, metadata,
				 metadata_has_waits(metadata) ? MIN(metadata->origin, first->time) :
								first->time,
				 selection->input.last_start, error);
}

static bool take_if_kept(void *context, const struct named_sample *sample, GError **error)
{
	struct selection *selection = context;
	struct named_sample kept = *sample;

	if (!selection->nr_read++ && !anchor(selection, sample, error))
		return false;
	if (!filter_apply(&selection->filter, &kept))
		return true;
	selection->nr_kept++;
	return selection->take(selection->context, &kept, error);
}

bool selection_read(struct selection *selection, sample_fn take, void *context, GError **error)
{
	g_autofree char *note = NULL;

	if (!selection->paths)
		selection_add_path(selection, "stackprof.data");
	selection->filter.metadata = &selection->input.metadata;
	selection->take = take;
	selection->context = context;
	selection->input.take = take_if_kept;
	selection->input.context = selection;
	if (!input_read_all(&selection->input, selection->paths, error))
		return false;
	note = g_strdup_printf("The filters kept %llu of %llu samples; shares are of those.",
			       selection->nr_kept, selection->nr_read);
	if (selection->nr_kept < selection->nr_read)
		metadata_set(&selection->input.metadata, "selection", note);
	if (!selection->nr_kept && selection->nr_read)
		notice("none of the %llu samples matches the filters%s", selection->nr_read,
		       group_filter_needs_cgroups(&selection->filter.groups) &&
		       !selection->filter.saw_cgroup ? "; they were recorded without cgroups" : "");
	return true;
}

void selection_clear(struct selection *selection)
{
	g_clear_pointer(&selection->paths, g_ptr_array_unref);
	filter_clear(&selection->filter);
	input_clear(&selection->input);
}
