/* SPDX-License-Identifier: GPL-2.0 */
/* Command lines: one table for each command drives its parsing and its --help. */
#ifndef _STACKPROF_CLI_H
#define _STACKPROF_CLI_H

#include "tools/base/base.h"
#include "tools/base/error.h"

#define EXIT_USAGE	2

/**
 * struct cli_option - one option; a table of them ends with an empty entry
 * @letter: short form, or 0
 * @name: long form, without its dashes
 * @argument: what --help calls its argument; NULL if it takes none
 * @help: one short line
 * @parse: stores @text, which is NULL without @argument, through @value
 * @value: what it points to depends on @parse
 * @min: for numbers
 * @max: for numbers; 0 for the most that the type holds
 * @choices: for cli_choice(), ending with NULL
 * @flags: CLI_REPEATS, or 0
 */
struct cli_option {
	char letter;
	const char *name;
	const char *argument;
	const char *help;
	bool (*parse)(const struct cli_option *option, const char *text, GError **error);
	void *value;
	u64 min;
	u64 max;
	const char *const *choices;
	unsigned long flags;
};

/* It may be given again with another argument. The parsers of lists below need not say so. */
#define CLI_REPEATS	0x01

/* For &cli_option.parse. In order, @value points to: */
/* nothing, as the option is only there for perf's users; */
bool cli_ignore(const struct cli_option *option, const char *text, GError **error);
/* a bool; */
bool cli_flag(const struct cli_option *option, const char *text, GError **error);
/* a const char *, which is never set to ""; */
bool cli_string(const struct cli_option *option, const char *text, GError **error);
/* a GPtrArray * of such strings, made on first use, that has each once; */
bool cli_strings(const struct cli_option *option, const char *text, GError **error);
/* a GString *, made on first use, that gets each word of "a,b c", with a space between; */
bool cli_words(const struct cli_option *option, const char *text, GError **error);
/* a u32; */
bool cli_u32(const struct cli_option *option, const char *text, GError **error);
/* a u64; */
bool cli_u64(const struct cli_option *option, const char *text, GError **error);
/* a u64 of nanoseconds, never set to 0; */
bool cli_duration(const struct cli_option *option, const char *text, GError **error);
/* a double from 0 to 100; */
bool cli_percent(const struct cli_option *option, const char *text, GError **error);
/* an int, the index in @choices; */
bool cli_choice(const struct cli_option *option, const char *text, GError **error);
/* a GArray * of u32, made on first use, that each "1,4-6" adds to. */
bool cli_list(const struct cli_option *option, const char *text, GError **error);

#define CLI_LIST_MAX	65536

/* The items of a list as cli_list() takes it, for g_strfreev(). */
char **cli_split_list(const char *text);

/**
 * struct cli_command - what cli_parse() needs to know
 * @name: as typed, such as "stackprof record"
 * @synopsis: what follows @name in the usage line
 * @description: some lines, each with its newline
 * @examples: likewise
 * @options: without --help and --version, which every command has
 * @runs_command: options end at the first operand, which starts another command line
 * @max_operands: ignored with @runs_command
 */
struct cli_command {
	const char *name;
	const char *synopsis;
	const char *description;
	const char *examples;
	const struct cli_option *options;
	bool runs_command;
	int max_operands;
};

/* Returns the operands, ending with NULL. Exits after --help, --version or a usage error. */
char **cli_parse(const struct cli_command *command, int argc, char **argv);

/* Prints one line, which points to the --help of the command last parsed, and exits with 2. */
G_NORETURN void cli_usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints @error and returns 1; or, if it is about a closed pipe, quietly returns 0. */
int cli_failure(const GError *error);

/* Flushes standard output. Returns @status, or cli_failure()'s if that could not be written. */
int cli_finish(int status);

/* A decimal number from @min to @max, and nothing else but blanks around it. */
bool parse_number(const char *text, u64 min, u64 max, u64 *number, GError **error);

/* Seconds, perhaps with a fraction; or numbers with units from us to d, such as 1h30m. */
bool parse_duration(const char *text, u64 *nanoseconds, GError **error);

#endif /* _STACKPROF_CLI_H */
