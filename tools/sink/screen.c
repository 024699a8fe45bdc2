// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <locale.h>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/sink/functions.h"
#include "tools/sink/screen.h"

/* Two lines of summary, a blank one and the headings. The last line lists the keys. */
#define TABLE_TOP	4
#define FILE_COLUMNS	20
#define CONTROL(letter)	((letter) & 0x1f)

struct screen {
	SCREEN *terminal;
	char *subtitle;
	char *totals;
	struct labels *labels;
	GArray *functions;
	u64 weight;
	int first;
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

static int table_height(void)
{
	return MAX(LINES - TABLE_TOP - 1, 0);
}

static void draw(struct screen *screen)
{
	const struct function_weight *all = (void *)screen->functions->data;
	int count = screen->functions->len;

	screen->first = MAX(0, MIN(screen->first, count - table_height()));
	erase();
	put_line(0, A_BOLD, screen->subtitle ?: "Sampling...");
	put_line(1, A_NORMAL, screen->totals ?: "");
	put_row(TABLE_TOP - 1, A_REVERSE,
		screen->by_total ? "    self  [total] " : "   [self]   total ", "file", "function");
	for (int i = screen->first; i < MIN(count, screen->first + table_height()); i++) {
		const struct label *label = all[i].label;
		g_autofree char *shares = g_strdup_printf("%7.2f%% %7.2f%% ",
							  100.0 * all[i].self / screen->weight,
							  100.0 * all[i].total / screen->weight);

		put_row(TABLE_TOP + i - screen->first,
			COLOR_PAIR(label->kind) | (label->guessed ? A_DIM : A_NORMAL), shares,
			label_file_name(label), label->text);
	}
	put_line(LINES - 1, A_REVERSE, screen->paused ? "Paused: p goes on, q quits" :
		 "s, t: sort by self, total   p: pause   arrows: scroll   q: quit");
	refresh();
}

static void forget_profile(struct screen *screen)
{
	g_free(screen->subtitle);
	g_free(screen->totals);
	g_array_unref(screen->functions);
	g_clear_pointer(&screen->labels, labels_free);
}

void screen_show(struct screen *screen, const struct profile *profile, bool inlined)
{
	if (screen->paused)
		return;
	forget_profile(screen);
	screen->subtitle = profile_subtitle(profile);
	screen->totals = totals_describe(&profile->totals);
	screen->labels = labels_new(inlined, false);
	screen->functions = functions_weigh(profile, screen->labels, false);
	screen->weight = MAX(profile->totals.weight, 1);
	functions_sort(screen->functions, screen->by_total);
	draw(screen);
}

static void take_key(struct screen *screen, int key)
{
	switch (key) {
	case 's':
	case 't':
		screen->by_total = key == 't';
		screen->first = 0;
		functions_sort(screen->functions, screen->by_total);
		break;
	case 'p':
	case ' ':
		screen->paused = !screen->paused;
		break;
	case KEY_DOWN:
	case KEY_UP:
		screen->first += key == KEY_DOWN ? 1 : -1;
		break;
	case KEY_NPAGE:
	case KEY_PPAGE:
		screen->first += key == KEY_NPAGE ? table_height() : -table_height();
		break;
	case KEY_HOME:
		screen->first = 0;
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
