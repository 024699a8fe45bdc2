// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/base/cli.h"
#include "tools/base/suggest.h"

/* getopt_long() returns this plus the index in the table for a long option. */
#define FIRST_LONG	256
#define HELP_COLUMN	28

static const char *command_name = "stackprof";

void cli_usage_error(const char *format, ...)
{
	va_list args;
	char *cause;

	va_start(args, format);
	cause = g_strdup_vprintf(format, args);
	va_end(args);
	notice("%s (see '%s --help')", cause, command_name);
	g_free(cause);
	exit(EXIT_USAGE);
}

int cli_failure(const GError *error)
{
	if (error->code == EPIPE)
		return EXIT_SUCCESS;
	notice("%s", error->message);
	return EXIT_FAILURE;
}

int cli_finish(int status)
{
	g_autoptr(GError) error = NULL;

	if ((!fflush(stdout) && !ferror(stdout)) || status)
		return status;
	fail_errno(&error, "cannot write to standard output");
	return cli_failure(error);
}

bool parse_number(const char *text, u64 min, u64 max, u64 *number, GError **error)
{
	g_autofree char *digits = g_strstrip(g_strdup(text));
	guint64 value;

	if (!g_ascii_string_to_unsigned(digits, 10, min, max, &value, NULL))
		return fail(error, "'%s' is not a whole number from %llu to %llu", text, min, max);
	*number = value;
	return true;
}

/* In nanoseconds, or 0 if the @size letters at @word are no unit. */
static u64 unit_length(const char *word, size_t size)
{
	static const struct {
		const char *spellings;
		u64 length;
	} units[] = {
		{ " us usec ", NSEC_PER_USEC },
		{ " ms msec ", NSEC_PER_MSEC },
		{ " s sec secs second seconds ", NSEC_PER_SEC },
		{ " m min mins minute minutes ", 60 * NSEC_PER_SEC },
		{ " h hr hour hours ", 3600 * NSEC_PER_SEC },
		{ " d day days ", 86400 * NSEC_PER_SEC },
	};
	g_autofree char *padded = g_strdup_printf(" %.*s ", (int)size, word);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strstr(units[i].spellings, padded))
			return units[i].length;
	return 0;
}

bool parse_duration(const char *text, u64 *nanoseconds, GError **error)
{
	g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
	long double sum = 0;
	char *at = lower;

	do {
		char *end;
		const long double value = strtold(at, &end);
		const char *unit = end + strspn(end, " ");
		const size_t size = strspn(unit, "abcdefghijklmnopqrstuvwxyz");
		const u64 length = at == lower && !*end ? NSEC_PER_SEC : unit_length(unit, size);

		/* strtold() alone would also take signs, exponents, hex and "inf". */
		if (end == at || end != at + strspn(at, "0123456789.") || !length)
			return fail(error, "'%s' is not a time such as 10, 0.5, 200ms or 5m", text);
		sum += value * length;
		at = (char *)unit + size + strspn(unit + size, " ");
	} while (*at);
	if (sum >= G_MAXINT64)
		return fail(error, "'%s' is too long a time", text);
	*nanoseconds = sum + 0.5L;
	return true;
}

bool cli_ignore(const struct cli_option *option, const char *text, GError **error)
{
	return true;
}

bool cli_flag(const struct cli_option *option, const char *text, GError **error)
{
	*(bool *)option->value = true;
	return true;
}

bool cli_string(const struct cli_option *option, const char *text, GError **error)
{
	if (!*text)
		return fail(error, "%s is empty", option->argument);
	*(const char **)option->value = text;
	return true;
}

bool cli_strings(const struct cli_option *option, const char *text, GError **error)
{
	GPtrArray **all = option->value;

	if (!*text)
		return fail(error, "%s is empty", option->argument);
	*all = *all ?: g_ptr_array_new();
	if (!g_ptr_array_find_with_equal_func(*all, text, g_str_equal, NULL))
		g_ptr_array_add(*all, (char *)text);
	return true;
}

bool cli_words(const struct cli_option *option, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n,", -1);
	GString **all = option->value;
	bool any = false;

	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		*all = *all ? g_string_append_c(*all, ' ') : g_string_new(NULL);
		g_string_append(*all, *word);
		any = true;
	}
	return any || fail(error, "%s is empty", option->argument);
}

bool cli_u32(const struct cli_option *option, const char *text, GError **error)
{
	u64 number = 0;

	if (!parse_number(text, option->min, option->max ?: G_MAXUINT32, &number, error))
		return false;
	*(u32 *)option->value = number;
	return true;
}

bool cli_u64(const struct cli_option *option, const char *text, GError **error)
{
	return parse_number(text, option->min, option->max ?: G_MAXUINT64, option->value, error);
}

bool cli_duration(const struct cli_option *option, const char *text, GError **error)
{
	if (!parse_duration(text, option->value, error))
		return false;
	return *(u64 *)option->value || fail(error, "the time must be above 0");
}

bool cli_percent(const struct cli_option *option, const char *text, GError **error)
{
	g_autofree char *number = g_strstrip(g_strdup(text));
	char *rest;
	double percent = g_ascii_strtod(number, &rest);

	if (rest == number || (*rest && strcmp(rest, "%") != 0) ||
	    !(percent >= 0 && percent <= 100))
		return fail(error, "'%s' is not a percentage from 0 to 100", text);
	*(double *)option->value = percent;
	return true;
}

bool cli_choice(const struct cli_option *option, const char *text, GError **error)
{
	g_autofree char *word = g_strstrip(g_strdup(text));
	g_autofree char *all = g_strjoinv(", ", (char **)option->choices);

	for (int i = 0; option->choices[i]; i++) {
		if (!g_ascii_strcasecmp(word, option->choices[i])) {
			*(int *)option->value = i;
			return true;
		}
	}
	return fail(error, "'%s' is not one of %s", text, all);
}

/* pidof and pgrep put blanks and newlines between their numbers. */
char **cli_split_list(const char *text)
{
	g_autofree char *copy = g_strdup(text);
	const char *blanks = " \t\r\n";

	for (char *at = copy; *at; at++)
		if (g_ascii_isdigit(*at) && strspn(at + 1, blanks) &&
		    g_ascii_isdigit(at[1 + strspn(at + 1, blanks)]))
			at[1] = ',';
	return g_strsplit(copy, ",", -1);
}

bool cli_list(const struct cli_option *option, const char *text, GError **error)
{
	g_auto(GStrv) items = cli_split_list(text);
	u64 max = option->max ?: G_MAXUINT32;
	GArray **list = option->value;

	if (!*items)
		return fail(error, "%s is empty", option->argument);
	if (!*list)
		*list = g_array_new(FALSE, FALSE, sizeof(u32));
	for (char **item = items; *item; item++) {
		char *dash = **item ? strchr(*item + 1, '-') : NULL;
		u64 first = 0, last = 0;

		if (dash)
			*dash = '\0';
		if (!parse_number(*item, option->min, max, &first, error) ||
		    !parse_number(dash ? dash + 1 : *item, first, max, &last, error))
			return false;
		if ((*list)->len + last - first >= CLI_LIST_MAX)
			return fail(error, "more than %d numbers", CLI_LIST_MAX);
		for (u64 n = first; n <= last; n++)
			g_array_append_vals(*list, &(u32){ n }, 1);
	}
	return true;
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s %s", option->name, option->argument ?: "");
	printf("%*s%s\n", MAX(HELP_COLUMN - width, 1), "", option->help);
}

static void print_help(const struct cli_command *command)
{
	g_auto(GStrv) examples = g_strsplit(command->examples ?: "", "\n", -1);

	printf("Usage: %s %s\n\n%s\nOptions:\n", command->name, command->synopsis,
	       command->description);
	for (const struct cli_option *option = command->options; option && option->name; option++)
		print_option(option);
	print_option(&(struct cli_option){ 'h', "help", .help = "show this help" });
	print_option(&(struct cli_option){ 0, "version", .help = "show the version" });
	if (*examples)
		printf("\nExamples:\n");
	for (char **line = examples; *line && line[1]; line++)
		printf("%s%s\n", **line ? "  " : "", *line);
}

static const struct cli_option *find_option(const struct cli_command *command, int code)
{
	if (code >= FIRST_LONG)
		return &command->options[code - FIRST_LONG];
	for (const struct cli_option *option = command->options; option && option->name; option++)
		if (code && option->letter == code)
			return option;
	return NULL;
}

/* @given has the argument of each option so far. A second one would silently replace it. */
static bool is_not_repeated(GHashTable *given, const struct cli_option *option, GError **error)
{
	const char *earlier = g_hash_table_lookup(given, option);

	g_hash_table_insert(given, (void *)option, optarg);
	if (!earlier || !strcmp(earlier, optarg) || (option->flags & CLI_REPEATS) ||
	    option->parse == cli_list || option->parse == cli_words || option->parse == cli_strings)
		return true;
	return fail(error, "it takes one %s, and got both '%s' and '%s'", option->argument, earlier,
		    optarg);
}

static G_NORETURN void refuse_option(const struct cli_command *command, const char *word)
{
	const char *name = word + strspn(word, "-");
	g_autofree char *typed = g_strndup(name, strcspn(name, "="));
	struct suggestion suggestion = { typed };

	for (const struct cli_option *option = command->options; option && option->name; option++)
		suggestion_offer(&suggestion, option->name);
	suggestion_offer(&suggestion, "help");
	suggestion_offer(&suggestion, "version");
	cli_usage_error("unknown option '%s'%s", word, suggestion_text(&suggestion, "--"));
}

static void take_option(const struct cli_command *command, GHashTable *given, int code,
			const char *word)
{
	bool refused = code == '?' || code == ':';
	const struct cli_option *option = find_option(command, refused ? optopt : code);
	g_autoptr(GError) error = NULL;

	if (!option && g_ascii_isgraph(optopt))
		cli_usage_error("unknown option '-%c'", optopt);
	if (!option)
		refuse_option(command, word);
	if (refused)
		cli_usage_error("'%s' %s argument", word, code == ':' ? "needs an" : "takes no");
	if (option->parse(option, optarg, &error) && is_not_repeated(given, option, &error))
		return;
	if (code < FIRST_LONG)
		cli_usage_error("-%c: %s", code, error->message);
	cli_usage_error("--%s: %s", option->name, error->message);
}

char **cli_parse(const struct cli_command *command, int argc, char **argv)
{
	enum { HELP = 2, VERSION };
	g_autoptr(GString) letters = g_string_new(command->runs_command ? "+:h" : ":h");
	g_autoptr(GArray) names = g_array_new(TRUE, TRUE, sizeof(struct option));
	g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL);
	static const struct option common[] = {
		{ "help", no_argument, NULL, HELP },
		{ "version", no_argument, NULL, VERSION },
	};
	int code;

	command_name = command->name;
	for (const struct cli_option *option = command->options; option && option->name; option++) {
		struct option name = { option->name, !!option->argument, NULL,
				       FIRST_LONG + names->len };

		g_array_append_val(names, name);
		if (option->letter)
			g_string_append_printf(letters, "%c%s", option->letter,
					       option->argument ? ":" : "");
	}
	g_array_append_vals(names, common, ARRAY_SIZE(common));

	optind = 0;
	while ((code = getopt_long(argc, argv, letters->str, (void *)names->data, NULL)) != -1) {
		if (code == 'h' || code == HELP) {
			print_help(command);
			exit(cli_finish(EXIT_SUCCESS));
		}
		if (code == VERSION) {
			puts("stackprof " STACKPROF_VERSION);
			exit(cli_finish(EXIT_SUCCESS));
		}
		take_option(command, given, code, argv[optind - 1]);
	}
	if (!command->runs_command && argc - optind > command->max_operands)
		cli_usage_error("unexpected argument '%s'", argv[optind + command->max_operands]);
	return argv + optind;
}
