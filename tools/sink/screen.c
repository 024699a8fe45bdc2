// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <locale.h>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/sink/functions.h"
#include "tools/sink/screen.h"
#include "tools/sink/tree.h"

/* Two lines of summary, a blank one and the headings. The last line lists the keys. */
#define TABLE_TOP	4
#define FILE_COLUMNS	20
/* A terminal of this many lines shows the callers without being asked. */
#define ROOMY_LINES	20
#define CONTROL(letter)	((letter) & 0x1f)

/* @calls has every stack. @chosen is a place in @functions, and @first the top one shown. */
struct screen {
	SCREEN *terminal;
	char *subtitle;
	char *totals;
	struct labels *labels;
	GArray *functions;
	struct tree calls;
	u64 weight;
	int first;
	int chosen;
	bool shows_callers;
	bool by_total;
	bool paused;
};

static const short colours[] = {
	[LABEL_KERNEL] = COLOR_CYAN,
	[LABEL_JIT] = COLOR_GREEN,
	[LABEL_LANGUAGE] = COLOR_GREEN,
	[LABEL_CUT] = COLOR_RED,
};

/* Clipped or padded, and never into the last column, from which curses would wrap. */
static void put_cell(const char *text, int columns)
{
	int length = text_fit(text, MIN(columns, COLS - 1 - getcurx(stdscr)));
	int end = MIN(getcurx(stdscr) + columns, COLS - 1);

	addnstr(text, length);
	for (int x = getcurx(stdscr); x < end; x++)
		addch(' ');
}

static void put_line(int y, attr_t attributes, const char *text)
{
	if (move(y, 0) == ERR)
		return;
	attrset(attributes);
	put_cell(text, COLS);
}

static void put_row(int y, attr_t attributes, const char *shares, const char *file,
		    const char *function)
{
	if (move(y, 0) == ERR)
		return;
	attrset(attributes);
	put_cell(shares, strlen(shares));
	put_cell(file, FILE_COLUMNS);
	put_cell("", 2);
	put_cell(function, COLS);
}

static int callers_height(const struct screen *screen)
{
	return screen->shows_callers ? MAX(LINES - TABLE_TOP - 1, 0) / 2 : 0;
}

static int table_height(const struct screen *screen)
{
	return MAX(LINES - TABLE_TOP - 1 - callers_height(screen), 0);
}

static const struct function_weight *function_at(const struct screen *screen, int place)
{
	return place < screen->functions->len ?
	       &g_array_index(screen->functions, struct function_weight, place) : NULL;
}

/* From its outermost call in each stack, so that recursion counts once. */
static void gather_callers(const struct screen *screen, const struct label *label,
			   struct tree *callers)
{
	g_autoptr(GPtrArray) path = g_ptr_array_new();

	for (const struct node *node = screen->calls.root.child; node;
	     node = tree_next(node, node->label != label)) {
		if (node->label != label)
			continue;
		g_ptr_array_set_size(path, 0);
		for (const struct node *at = node->parent; at->label; at = at->parent)
			g_ptr_array_add(path, (void *)at->label);
		tree_add(callers, (struct path){ (const struct label **)path->pdata, path->len },
			 node->total);
	}
	tree_sort(callers, ORDER_BY_WEIGHT);
}

/* A caller, and those above it for as far as there is only one. */
static void put_caller(const struct screen *screen, int y, const struct node *node)
{
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%16.2f%% %s", 100.0 * node->total / screen->weight,
			node->label->text);
	for (node = node->child; node && !node->sibling; node = node->child)
		g_string_append_printf(line, " <- %s", node->label->text);
	if (node)
		g_string_append(line, " <- (several)");
	put_line(y, A_NORMAL, line->str);
}

static void draw_callers(const struct screen *screen, const struct label *label)
{
	g_autofree char *heading = g_strconcat("Callers of ", label->text, NULL);
	int y = TABLE_TOP + table_height(screen);
	struct tree callers = {};

	gather_callers(screen, label, &callers);
	put_line(y++, A_REVERSE, heading);
	for (const struct node *node = callers.root.child; node && y < LINES - 1;
	     node = node->sibling)
		put_caller(screen, y++, node);
	tree_clear(&callers);
}

static void draw(struct screen *screen)
{
	const int count = screen->functions->len, height = table_height(screen);

	screen->chosen = MAX(0, MIN(screen->chosen, count - 1));
	screen->first = MAX(MIN(screen->first, count - height), screen->chosen - height + 1);
	screen->first = CLAMP(screen->first, 0, screen->chosen);
	erase();
	put_line(0, A_BOLD, screen->subtitle ?: "Sampling...");
	put_line(1, A_NORMAL, screen->totals ?: "");
	put_row(TABLE_TOP - 1, A_REVERSE,
		screen->by_total ? "    self  [total] " : "   [self]   total ", "file", "function");
	for (int i = screen->first; i < MIN(count, screen->first + height); i++) {
		const struct function_weight *function = function_at(screen, i);
		g_autofree char *title = function_title(function);
		g_autofree char *shares = g_strdup_printf("%7.2f%% %7.2f%% ",
							  100.0 * function->self / screen->weight,
							  100.0 * function->total / screen->weight);

		put_row(TABLE_TOP + i - screen->first, COLOR_PAIR(function->label->kind) |
			(i == screen->chosen ? A_BOLD | A_UNDERLINE : A_NORMAL), shares,
			label_file_name(function->label), title);
	}
	if (count && callers_height(screen))
		draw_callers(screen, function_at(screen, screen->chosen)->label);
	put_line(LINES - 1, A_REVERSE, screen->paused ? "Paused: p goes on, q quits" :
		 "arrows: choose   c: callers   s, t: sort by self, total   p: pause   q: quit");
	refresh();
}

static void forget_profile(struct screen *screen)
{
	g_free(screen->subtitle);
	g_free(screen->totals);
	g_array_unref(screen->functions);
	tree_clear(&screen->calls);
	g_clear_pointer(&screen->labels, labels_free);
}

void screen_show(struct screen *screen, const struct profile *profile, bool inlined)
{
	/* At the top, the choice stays with the hottest. Elsewhere it follows its function. */
	const struct function_weight *chosen = function_at(screen, screen->chosen);
	g_autofree char *name = chosen && screen->chosen ? g_strdup(chosen->label->text) : NULL;

	if (screen->paused)
		return;
	forget_profile(screen);
	screen->subtitle = profile_subtitle(profile);
	screen->totals = totals_summarize(&profile->totals, profile->event);
	screen->labels = labels_new(inlined, false);
	screen->functions = functions_weigh(profile, screen->labels, false);
	screen->weight = MAX(profile->totals.weight, 1);
	screen->calls = (struct tree){};
	for_each_row(profile)
		tree_add(&screen->calls, row_path(screen->labels, row), row->weight);
	functions_sort(screen->functions, screen->by_total);
	for (int i = screen->functions->len; name && i--;)
		if (!strcmp(function_at(screen, i)->label->text, name))
			screen->chosen = i;
	draw(screen);
}

static void take_key(struct screen *screen, int key)
{
	switch (key) {
	case 's':
	case 't':
		screen->by_total = key == 't';
		screen->chosen = 0;
		functions_sort(screen->functions, screen->by_total);
		break;
	case 'c':
	case '\n':
		screen->shows_callers = !screen->shows_callers;
		break;
	case 'p':
	case ' ':
		screen->paused = !screen->paused;
		break;
	case KEY_DOWN:
	case KEY_UP:
		screen->chosen += key == KEY_DOWN ? 1 : -1;
		break;
	case KEY_NPAGE:
	case KEY_PPAGE:
		screen->chosen += key == KEY_NPAGE ? table_height(screen) : -table_height(screen);
		break;
	case KEY_HOME:
		screen->chosen = 0;
		break;
	case CONTROL('l'):
		clearok(curscr, TRUE);
		break;
	}
}

bool screen_take_keys(struct screen *screen)
{
	for (int key = getch(); key != ERR; key = getch()) {
		if (key == 'q')
			return false;
		take_key(screen, key);
		screen->chosen = MAX(screen->chosen, 0);
	}
	draw(screen);
	return true;
}

void screen_restore(struct screen *screen)
{
	endwin();
	refresh();
	/* Curses would wait for the next key with this, and then not know it for an arrow. */
	keypad(stdscr, TRUE);
	draw(screen);
}

struct screen *screen_open(GError **error)
{
	struct screen *screen;
	const char *no_colour = g_getenv("NO_COLOR") ?: "";
	SCREEN *terminal;

	setlocale(LC_CTYPE, "");
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal) {
		fail(error, "the terminal type '%s' is not known: set TERM",
		     g_getenv("TERM") ?: "");
		return NULL;
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	if (has_colors() && !no_colour[0] && start_color() == OK && use_default_colors() == OK)
		for (size_t kind = LABEL_USER; kind < ARRAY_SIZE(colours); kind++)
			init_pair(kind, colours[kind] ?: -1, -1);

	screen = g_new0(struct screen, 1);
	screen->terminal = terminal;
	screen->shows_callers = LINES >= ROOMY_LINES;
	screen->functions = functions_new();
	draw(screen);
	return screen;
}

void screen_close(struct screen *screen)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen->terminal);
	forget_profile(screen);
	g_free(screen);
}
