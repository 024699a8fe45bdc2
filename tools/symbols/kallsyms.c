// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/symbols/kallsyms.h"

/* A gap longer than any function holds something that has no symbol. */
#define MAX_FUNCTION_BYTES	(1 << 20)

enum { MODULE_NAME, MODULE_SIZE, MODULE_ADDRESS = 5, MODULE_FIELDS };

struct line {
	u64 address;
	const char *name;
	const char *owner;	/* NULL for the kernel itself */
	bool is_text;
};

/* Splits "ADDRESS TYPE NAME [OWNER]" in place. There are over 100,000, so no sscanf(). */
static bool parse_line(char *text, struct line *line, u8 *word)
{
	char *at = text + strspn(text, " \t");
	int digits = 0;

	for (line->address = 0; g_ascii_isxdigit(*at); at++, digits++)
		line->address = line->address << 4 | ((*at & 0xf) + (*at > '9' ? 9 : 0));
	if (!digits || digits > 16 || at[0] != ' ' || !at[1] || at[2] != ' ')
		return false;
	*word = digits > 8 ? 8 : 4;
	line->is_text = (at[1] | 0x20) == 't' || (at[1] | 0x20) == 'w';
	line->name = at + 3;
	line->owner = NULL;
	at += 3 + strcspn(at + 3, " \t\r");
	if (*at) {
		*at++ = '\0';
		at += strspn(at, " \t");
		if (*at == '[') {
			line->owner = at + 1;
			*strchrnul(at, ']') = '\0';
		}
	}
	return *line->name && *line->name != '$' && *line->name != '.';
}

static bool ends_text(const char *name)
{
	return !strcmp(name, "_etext") || !strcmp(name, "_einittext");
}

/* Whether it is a better name for a place than for the function there. */
static bool is_marker(const char *name)
{
	return !strcmp(name, "_text") || !strcmp(name, "_stext") || !strcmp(name, "_sinittext") ||
	       !strcmp(name, "init_module") || !strcmp(name, "cleanup_module") ||
	       g_str_has_prefix(name, "__pi_") || g_str_has_suffix(name, "text_start") ||
	       g_str_has_suffix(name, "text_end");
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static GArray *parse_lines(struct kallsyms *kallsyms, char *text)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct line));
	guint sorted = 0;
	u64 highest = 0;
	struct line line;
	char *next;

	for (; *text; text = next) {
		next = strchrnul(text, '\n');
		if (*next)
			*next++ = '\0';
		if (!parse_line(text, &line, &kallsyms->word))
			continue;
		if (sorted == lines->len && line.address >= highest && !line.owner)
			sorted++;
		highest = MAX(highest, line.address);
		g_array_append_val(lines, line);
	}
	kallsyms->hidden = lines->len && !highest;
	/* A stable sort: of aliases, the kernel lists first the one that it prints itself. */
	if (sorted < lines->len)
		g_array_sort(lines, compare_lines);
	return lines;
}

static void add_owned(struct kallsyms *kallsyms, const char *owner, struct symbol *symbol)
{
	struct symtab *table = g_hash_table_lookup(kallsyms->owners, owner);

	if (!table) {
		table = symtab_new();
		g_hash_table_insert(kallsyms->owners, g_strdup(owner), table);
	}
	symtab_add(table, symbol);
}

/* Adds the function that the @count aliases at @lines stand for. */
static void add_aliases(struct kallsyms *kallsyms, const struct line *lines, guint count, u64 gap)
{
	struct symbol symbol = { .start = lines->address, .open_ended = true };
	const struct line *best = NULL;
	guint i;

	for (i = 0; i < count; i++) {
		const struct line *line = &lines[i];

		if (*line->name == '_' && !line->owner) {
			if (!strcmp(line->name, "_stext"))
				kallsyms->text_start = line->address;
			if (!strcmp(line->name, "_etext"))
				kallsyms->text_end = line->address;
			if (ends_text(line->name))
				continue;
		}
		if (line->is_text && (!best || is_marker(best->name)))
			best = line;
	}
	if (!best || !symbol.start || (!best->owner && symbol.start == kallsyms->text_end))
		return;
	symbol.name = best->name;
	symbol.size = gap <= MAX_FUNCTION_BYTES ? gap : KALLSYMS_DEFAULT_SIZE;
	if (best->owner)
		add_owned(kallsyms, best->owner, &symbol);
	else
		symtab_add(kallsyms->core, &symbol);
}

static void finish_table(void *name, void *table, void *unused)
{
	symtab_finish(table);
	symtab_copy_names(table);
}

struct kallsyms *kallsyms_parse(char *text)
{
	struct kallsyms *kallsyms = g_new0(struct kallsyms, 1);
	g_autoptr(GArray) array = parse_lines(kallsyms, text);
	const struct line *lines = (struct line *)array->data;
	const struct symbol *core;
	guint first, next;
	size_t count;

	kallsyms->core = symtab_new();
	kallsyms->owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)symtab_free);
	for (first = 0; first < array->len; first = next) {
		u64 address = lines[first].address;

		for (next = first; next < array->len && lines[next].address == address; next++)
			;
		add_aliases(kallsyms, &lines[first], next - first,
			    next < array->len ? lines[next].address - address : G_MAXUINT64);
	}
	finish_table(NULL, kallsyms->core, NULL);
	g_hash_table_foreach(kallsyms->owners, finish_table, NULL);
	g_free(text);

	core = symtab_symbols(kallsyms->core, &count);
	if (count && !kallsyms->text_start)
		kallsyms->text_start = core[0].start;
	if (count && !kallsyms->text_end)
		kallsyms->text_end = core[count - 1].start + core[count - 1].size;
	return kallsyms;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	symtab_free(kallsyms->core);
	g_hash_table_unref(kallsyms->owners);
	g_free(kallsyms);
}

struct module_range module_find_range(const char *path, const char *name)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "",
					 "\n", 0);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_str_has_prefix(*line, name) ? g_strsplit(*line, " ", 0) :
								       NULL;

		if (fields && g_strv_length(fields) >= MODULE_FIELDS &&
		    !strcmp(fields[MODULE_NAME], name))
			return (struct module_range){
				g_ascii_strtoull(fields[MODULE_ADDRESS], NULL, 16),
				g_ascii_strtoull(fields[MODULE_SIZE], NULL, 10)
			};
	}
	return (struct module_range){};
}
