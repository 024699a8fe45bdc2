// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/time_range.h"

#define NSEC_PER_HOUR	(3600 * NSEC_PER_SEC)
#define NSEC_PER_DAY	(24 * NSEC_PER_HOUR)

#define DATE_PATTERN	"(\\d{4}-?\\d\\d-?\\d\\d|)[T ]*"
#define TIME_PATTERN	"(?:(\\d\\d?):?(\\d\\d):?([\\d.]*))? *"
#define ZONE_PATTERN	"(Z|UTC|[-+][\\d:]+|)"

enum { FROM, TO };

static u64 nanoseconds_of(GDateTime *at)
{
	return g_date_time_to_unix(at) * NSEC_PER_SEC +
	       g_date_time_get_microsecond(at) * NSEC_PER_USEC;
}

/* ISO 8601, in which the date, the time, the seconds or the zone may be left out. */
static bool parse_wall_clock(const char *text, struct time_bound *bound, GError **error)
{
	enum { DATE = 1, HOUR, MINUTE, SECOND, ZONE, NR_PARTS };
	g_auto(GStrv) parts = g_regex_split_simple("^" DATE_PATTERN TIME_PATTERN ZONE_PATTERN "()$",
						   text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	g_autoptr(GDateTime) at = NULL;
	g_autofree char *whole = NULL;

	if (g_strv_length(parts) > NR_PARTS) {
		whole = g_strdup_printf("%sT%02d:%s:%s%s",
					*parts[DATE] ? parts[DATE] : "2000-01-02",
					(int)g_ascii_strtoll(parts[HOUR], NULL, 10),
					*parts[MINUTE] ? parts[MINUTE] : "00",
					*parts[SECOND] ? parts[SECOND] : "00",
					g_ascii_isalpha(*parts[ZONE]) ? "Z" : parts[ZONE]);
		at = g_date_time_new_from_iso8601(whole, local);
	}
	if (!at || g_date_time_to_unix(at) < 0 || g_date_time_to_unix(at) > G_MAXUINT32)
		return fail(error, "'%s' is not a time such as 09:30 or 2024-01-31T09:30Z", text);
	*bound = (struct time_bound){ *parts[DATE] ? BOUND_DATE : BOUND_TIME_OF_DAY,
				      nanoseconds_of(at), !*parts[ZONE] };
	return true;
}

static bool parse_bound(char *text, struct time_bound *bound, GError **error)
{
	const bool plus = *g_strstrip(text) == '+';

	if (g_ascii_isdigit(*text) && strpbrk(text, ":-T"))
		return parse_wall_clock(text, bound, error);
	*bound = (struct time_bound){ plus ? BOUND_PLUS : *text ? BOUND_SECONDS : BOUND_OPEN };
	return !*text || parse_duration(text + plus, &bound->value, error);
}

static bool is_wall_clock(const struct time_bound *bound)
{
	return bound->kind >= BOUND_TIME_OF_DAY;
}

bool cli_time_range(const struct cli_option *option, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	struct time_range *range = option->value;
	struct time_bound *from = &range->bounds[FROM], *to = &range->bounds[TO];

	if (g_strv_length(words) != 2)
		return fail(error, "'%s' is not FROM,TO", text);
	if (!parse_bound(words[FROM], from, error) || !parse_bound(words[TO], to, error))
		return false;
	if (is_wall_clock(from) ? to->kind == BOUND_SECONDS :
				  is_wall_clock(to) && from->kind != BOUND_OPEN)
		return fail(error, "'%s' mixes seconds with the time of day", text);
	if (to->kind == BOUND_OPEN || to->kind == BOUND_TIME_OF_DAY ||
	    (is_wall_clock(from) && to->kind == BOUND_PLUS))
		return true;
	return from->value < to->value || fail(error, "'%s' does not end after it starts", text);
}

/* Times that all lie before the first sample can only be meant to count from it. */
static void anchor_seconds(struct time_range *range, u64 first)
{
	const struct time_bound *from = &range->bounds[FROM], *to = &range->bounds[TO];
	const bool open = to->kind == BOUND_OPEN;

	/* The script rounds its times down. */
	first -= first % NSEC_PER_USEC;
	if (from->kind != BOUND_PLUS && to->kind != BOUND_PLUS &&
	    (open ? from : to)->value >= first)
		first = 0;
	range->from = from->value ? from->value + first : 0;
	range->to = open ? G_MAXUINT64 : to->value + first;
}

/* The first moment from @earliest on that is at the time of day of @bound. */
static u64 next_time_of_day(const struct time_bound *bound, u64 earliest)
{
	g_autoptr(GTimeZone) zone = bound->is_local ? g_time_zone_new_local() :
						      g_time_zone_new_utc();
	g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(bound->value / NSEC_PER_SEC);
	g_autoptr(GDateTime) at = g_date_time_to_timezone(utc, zone);
	int days = (s64)(earliest / NSEC_PER_DAY) - (s64)(bound->value / NSEC_PER_DAY) - 1;

	for (;; days++) {
		g_autoptr(GDateTime) later = g_date_time_add_days(at, days);
		const u64 time = nanoseconds_of(later) + bound->value % NSEC_PER_SEC;

		if (time >= earliest)
			return time;
	}
}

/* A time of day is the first that can select anything, since the files may span midnight. */
static void resolve_wall_clock(const struct time_range *range, u64 first, u64 last_start,
			       u64 *times)
{
	const struct time_bound *from = &range->bounds[FROM], *to = &range->bounds[TO];

	times[FROM] = from->value;
	times[TO] = to->kind == BOUND_OPEN ? G_MAXUINT64 : to->value;
	if (to->kind == BOUND_TIME_OF_DAY)
		times[TO] = next_time_of_day(to,
					     (from->kind == BOUND_DATE ? from->value : first) + 1);
	if (from->kind == BOUND_TIME_OF_DAY && is_wall_clock(to)) {
		times[FROM] = next_time_of_day(from, times[TO] - MIN(times[TO], NSEC_PER_DAY));
	} else if (from->kind == BOUND_TIME_OF_DAY) {
		times[FROM] = next_time_of_day(from, first);
		if (times[FROM] > last_start)
			times[FROM] = next_time_of_day(from, first - MIN(first, NSEC_PER_HOUR));
	}
	if (to->kind == BOUND_PLUS)
		times[TO] += times[FROM];
}

static char *describe(u64 time, const char *otherwise)
{
	g_autoptr(GDateTime) at = g_date_time_new_from_unix_utc(time / NSEC_PER_SEC);

	return time && time != G_MAXUINT64 ? g_date_time_format(at, "%F %T UTC") :
					     g_strdup(otherwise);
}

bool time_range_anchor(struct time_range *range, const struct metadata *metadata, u64 first,
		       u64 last_start, GError **error)
{
	g_autofree char *from = NULL, *to = NULL;
	u64 times[2], *ends[] = { &range->from, &range->to };

	if (!is_wall_clock(&range->bounds[FROM]) && !is_wall_clock(&range->bounds[TO])) {
		anchor_seconds(range, first);
		return true;
	}
	if (!metadata->start)
		return fail(error, "these samples have no time of day, so give --time in seconds");
	resolve_wall_clock(range, metadata->start, last_start, times);
	for (int end = FROM; end <= TO; end++) {
		const u64 sum = times[end] + metadata->origin;

		*ends[end] = times[end] == G_MAXUINT64 ? G_MAXUINT64 :
			     sum - MIN(sum, metadata->start);
	}
	from = describe(times[FROM], "the start");
	to = describe(times[TO], "the end");
	notice("selecting from %s to %s", from, to);
	return true;
}
