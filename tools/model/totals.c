// SPDX-License-Identifier: GPL-2.0
#include "tools/model/amount.h"
#include "tools/model/totals.h"

double totals_percent_whole(const struct totals *totals)
{
	u64 tenths = totals->samples ? totals->verdicts[VERDICT_WHOLE] * 1000 / totals->samples : 0;

	return tenths / 10.0;
}

char *totals_describe(const struct totals *totals)
{
	unsigned int commonest = STACKPROF_END_FIRST_CUT;
	const u64 *verdicts = totals->verdicts;
	GString *line = g_string_new(NULL);

	for (unsigned int end = commonest; end < STACKPROF_NR_ENDS; end++)
		if (totals->cuts[end] > totals->cuts[commonest])
			commonest = end;

	g_string_printf(line, "%llu sample%s", totals->samples, totals->samples == 1 ? "" : "s");
	if (totals->samples)
		g_string_append_printf(line, ", %.1f%% whole", totals_percent_whole(totals));
	g_string_append_printf(line, ", %llu lost", totals->losses.lost);
	if (verdicts[VERDICT_GUESSED])
		g_string_append_printf(line, ", %llu guessed", verdicts[VERDICT_GUESSED]);
	if (verdicts[VERDICT_NOUSER])
		g_string_append_printf(line, ", %llu in exec or exit", verdicts[VERDICT_NOUSER]);
	if (verdicts[VERDICT_CUT])
		g_string_append_printf(line, ", %llu cut (%s%s)", verdicts[VERDICT_CUT],
				       totals->cuts[commonest] < verdicts[VERDICT_CUT] ?
				       "most often " : "", cut_reason_name(commonest));
	if (totals->losses.throttled)
		g_string_append_printf(line, ", %llu throttled", totals->losses.throttled);
	return g_string_free(line, FALSE);
}

char *totals_summarize(const struct totals *totals, const struct event *event)
{
	const enum thread_state first = event->wall ? STATE_RUNNING : STATE_RUNNABLE;
	g_autofree char *quality = totals_describe(totals);
	GString *line = g_string_new(quality);

	if (event_has_waits(event) || event_is_tallied(event))
		g_string_append_printf(line, "; %s",
				       amount_of(event->unit, totals->weight, true).text);
	if (!event_has_waits(event) || !totals->weight)
		return g_string_free(line, FALSE);
	for (enum thread_state state = first; state < NR_STATES; state++)
		g_string_append_printf(line, "%c %.1f%% %s", state == first ? ':' : ',',
				       100.0 * totals_in_state(totals, state) / totals->weight,
				       state_names[state]);
	return g_string_free(line, FALSE);
}
