// SPDX-License-Identifier: GPL-2.0
/* assets/views.js does the same. */
#include "tools/model/amount.h"

/* To three digits, in the first of @units that is large enough, or else in the last. */
static struct amount scaled(u64 weight, double step, const char *const *units)
{
	struct amount amount;
	double value = weight;
	size_t unit = 0;

	for (; value >= 999.5 && units[unit + 1]; unit++)
		value /= step;
	g_snprintf(amount.text, sizeof(amount.text), "%.*f %s",
		   !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, value, units[unit]);
	return amount;
}

/* printf() groups digits only as a locale says, and reports read the same in all. */
static struct amount grouped(u64 count)
{
	char digits[sizeof("18446744073709551615")];
	int left = g_snprintf(digits, sizeof(digits), "%llu", count);
	struct amount amount = {};
	char *at = amount.text;

	for (const char *digit = digits; left--; digit++) {
		*at++ = *digit;
		if (left && left % 3 == 0)
			*at++ = ',';
	}
	return amount;
}

struct amount amount_of(enum weight_unit unit, u64 weight, bool noun)
{
	static const char *const times[] = { "ns", "us", "ms", "s", NULL };
	static const char *const sizes[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL };
	const char *plural = weight_unit_name(unit);
	struct amount amount;

	if (unit == WEIGHT_NANOSECONDS)
		return scaled(weight, 1000, times);
	if (unit == WEIGHT_BYTES)
		return scaled(weight, 1024, sizes);
	if (!noun)
		return grouped(weight);
	g_snprintf(amount.text, sizeof(amount.text), "%s %.*s", grouped(weight).text,
		   (int)strlen(plural) - (weight == 1), plural);
	return amount;
}
