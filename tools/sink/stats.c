// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/format.h"

bool write_stats(const struct report *report, GError **error)
{
	const struct totals *totals = &report->profile->totals;
	FILE *out = report->out;

	fprintf(out, "taken %llu\n", totals->samples + totals->losses.lost);
	fprintf(out, "lost %llu\n", totals->losses.lost);
	fprintf(out, "samples %llu\n", totals->samples);
	fprintf(out, "whole %llu\n", totals->verdicts[VERDICT_WHOLE]);
	fprintf(out, "guessed %llu\n", totals->verdicts[VERDICT_GUESSED]);
	fprintf(out, "cut %llu\n", totals->verdicts[VERDICT_CUT]);
	for (unsigned int end = STACKPROF_END_FIRST_CUT; end < STACKPROF_NR_ENDS; end++)
		fprintf(out, "cut.%s %llu\n", cut_reason_name(end), totals->cuts[end]);
	fprintf(out, "nouser %llu\n", totals->verdicts[VERDICT_NOUSER]);
	fprintf(out, "spilled %llu\n", totals->spilled);
	fprintf(out, "throttled %llu\n", totals->losses.throttled);
	fprintf(out, "weight %llu\n", totals->weight);
	for (int state = 0; report->profile->event->wall && state < NR_STATES; state++)
		fprintf(out, "weight.%s %llu\n", state_names[state],
			totals_in_state(totals, state));
	return true;
}
