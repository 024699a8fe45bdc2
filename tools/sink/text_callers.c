// SPDX-License-Identifier: GPL-2.0
/* The section of the text report that shows a function between its callers and its callees. */
#include "tools/sink/format.h"
#include "tools/sink/functions.h"

#define MAX_FUNCTIONS	20

static void write_line(const struct report *report, u64 weight, const char *role, const char *text)
{
	fprintf(report->out, "%7.2f%% %12s  %-7s %s\n", profile_percent(report->profile, weight),
		profile_amount(report->profile, weight, false).text, role, text);
}

static void write_neighbours(const struct report *report, GArray *neighbours, const char *role)
{
	functions_sort(neighbours, true);
	for (u32 i = 0; i < neighbours->len; i++) {
		const struct function_weight *neighbour =
			&g_array_index(neighbours, struct function_weight, i);
		g_autofree char *title = function_title(neighbour);

		write_line(report, neighbour->total,
			   neighbour->label->kind == LABEL_THREAD ? "thread" : role, title);
	}
}

static void write_function(const struct report *report, const struct function_weight *function)
{
	g_autoptr(GArray) callers = functions_new();
	g_autoptr(GArray) callees = functions_new();
	g_autofree char *title = function_title(function);
	const struct label *label = function->label;
	u64 self = 0;

	for_each_row(report->profile) {
		struct path path = row_path(report->labels, row);

		for (size_t i = 1; i < path.length; i++) {
			if (path.labels[i]->sure != label)
				continue;
			functions_credit(callers, path.labels[i - 1], row);
			if (i + 1 < path.length && path.labels[i + 1]->kind != LABEL_WAIT)
				functions_credit(callees, path.labels[i + 1], row);
			else
				self += row->weight;
		}
	}
	fprintf(report->out, "\nCallers and callees of %s  (%s)\n\n%8s %12s\n", label->text,
		label_file_name(label), "share", profile_amount_heading(report->profile));
	write_neighbours(report, callers, "caller");
	write_line(report, function->total, "total", title);
	write_line(report, self, "self", label->text);
	write_neighbours(report, callees, "callee");
}

void write_callers(const struct report *report)
{
	g_autoptr(GArray) functions = functions_weigh(report->profile, report->labels, false);
	u32 matches = 0;

	functions_sort(functions, true);
	for (u32 i = 0; i < functions->len; i++) {
		const struct function_weight *function =
			&g_array_index(functions, struct function_weight, i);
		const struct source_frame *source = function->label->source;

		if (source && function_matches(source, report->options->function) &&
		    ++matches <= MAX_FUNCTIONS)
			write_function(report, function);
	}
	if (matches > MAX_FUNCTIONS)
		fprintf(report->out, "\n%u lighter functions match too: narrow the glob.\n",
			matches - MAX_FUNCTIONS);
}
