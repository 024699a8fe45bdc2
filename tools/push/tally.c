// SPDX-License-Identifier: GPL-2.0
#include "tools/push/tally.h"

char *tally_describe(const struct tally *tally)
{
	const u64 *samples = tally->samples;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%llu samples sent, ", samples[FATE_SENT]);
	if (samples[FATE_PARTIAL])
		g_string_append_printf(text, "%llu partly accepted, ", samples[FATE_PARTIAL]);
	g_string_append_printf(text, "%llu refused, %llu dropped", samples[FATE_REFUSED],
			       samples[FATE_DAMAGED] + samples[FATE_DROPPED]);
	return g_string_free(text, FALSE);
}

void tally_subtract(struct tally *tally, const struct tally *earlier)
{
	for (enum fate fate = 0; fate < NR_FATES; fate++)
		tally->samples[fate] -= earlier->samples[fate];
}

bool tally_is_clean(const struct tally *tally)
{
	for (enum fate fate = 0; fate < NR_FATES; fate++)
		if (fate != FATE_SENT && tally->samples[fate])
			return false;
	return true;
}
