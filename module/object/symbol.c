// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "module/base/compat.h"
#include "module/object/symbol.h"

/* Past either, the oldest changes are forgotten. */
#define MAX_CHANGES		1024
#define MAX_CHANGE_BYTES	SZ_8M

/**
 * struct change - code of a module that came or went
 * @link: in @changes, the latest first
 * @generation: the one that it started
 * @start: of the code
 * @size: of the code
 * @module: its name; empty if the code came, so that the range was something else before
 * @names_size: bytes in @names
 * @names: for each function that went, its offset in 32 bits and its name with a NUL
 */
struct change {
	struct list_head link;
	u32 generation;
	unsigned long start;
	unsigned long size;
	char module[MODULE_NAME_LEN];
	size_t names_size;
	char names[];
};

u32 sp_generation __read_mostly;

/* Guards all below. A module waits for it in its notifier, and so stays while it is held. */
static DEFINE_MUTEX(changes_lock);
static LIST_HEAD(changes);
static unsigned int nr_changes;
static size_t change_bytes;
/* Every change after this generation is on the list. */
static u32 complete_from;

/* Returns the size of the names, and copies them if @to is set. */
static size_t copy_names(char *to, struct module *module, unsigned long start, unsigned long size)
{
	size_t done = 0;
#ifdef CONFIG_KALLSYMS
	/* Only the task that is calling the notifiers changes this. */
	const struct mod_kallsyms *all = rcu_dereference_protected(module->kallsyms, true);
	unsigned int i;

	for (i = 1; i < all->num_symtab; i++) {
		typeof(*all->symtab) *symbol = &all->symtab[i];
		const char *name = all->strtab + symbol->st_name;
		const u32 offset = kallsyms_symbol_value(symbol) - start;

		/* "$x" and ".L1" are the assembler's own marks. */
		if (kallsyms_symbol_value(symbol) - start >= size || strchr("$.", *name))
			continue;
		if (to) {
			memcpy(to + done, &offset, sizeof(offset));
			memcpy(to + done + sizeof(offset), name, strlen(name) + 1);
		}
		done += sizeof(offset) + strlen(name) + 1;
	}
#endif
	return done;
}

static void forget_oldest(void)
{
	struct change *change = list_last_entry(&changes, struct change, link);

	complete_from = max(complete_from, change->generation);
	list_del(&change->link);
	nr_changes--;
	change_bytes -= change->names_size;
	kvfree(change);
}

static void add_change(struct module *module, bool init, bool gone)
{
	unsigned long size, start = sp_module_text(module, init, &size);
	struct change *change;
	size_t names_size;

	if (!size)
		return;
	names_size = gone ? copy_names(NULL, module, start, size) : 0;
	change = kvmalloc(struct_size(change, names, names_size), GFP_KERNEL);
	WRITE_ONCE(sp_generation, sp_generation + 1);
	if (!change) {
		complete_from = sp_generation;
		return;
	}

	*change = (struct change) { .generation = sp_generation, .start = start, .size = size };
	if (gone) {
		strscpy(change->module, module->name, sizeof(change->module));
		change->names_size = copy_names(change->names, module, start, size);
	}
	list_add(&change->link, &changes);
	nr_changes++;
	change_bytes += names_size;
	while (nr_changes > MAX_CHANGES || change_bytes > MAX_CHANGE_BYTES)
		forget_oldest();
}

/* Init code goes when the module is live, or with the rest if it fails to start. */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	mutex_lock(&changes_lock);
	add_change(module, true, state != MODULE_STATE_COMING);
	if (state != MODULE_STATE_LIVE)
		add_change(module, false, state != MODULE_STATE_COMING);
	mutex_unlock(&changes_lock);
	return NOTIFY_DONE;
}

/* Of aliases, the kernel also takes the first. */
static void find_in_change(const struct change *change, struct stackprof_symbol *symbol)
{
	const char *at, *name;
	u32 offset;

	if (!change->module[0])
		return;
	strscpy(symbol->module, change->module, sizeof(symbol->module));
	symbol->module_start = change->start;
	symbol->module_size = change->size;
	for (at = change->names; at < change->names + change->names_size;
	     at = name + strlen(name) + 1) {
		memcpy(&offset, at, sizeof(offset));
		name = at + sizeof(offset);
		if (change->start + offset > symbol->address ||
		    change->start + offset <= symbol->start)
			continue;
		symbol->start = change->start + offset;
		strscpy(symbol->name, name, sizeof(symbol->name));
	}
}

/* Modules have kallsyms only as text: "name+0xOFFSET/0xSIZE [module]". */
static void find_now(struct stackprof_symbol *symbol)
{
	static char text[KSYM_SYMBOL_LEN];
	char *rest = text, *name;
	unsigned long offset;

	sprint_symbol(text, symbol->address);
	name = strsep(&rest, "+");
	if (!rest || kstrtoul(strsep(&rest, "/"), 16, &offset))
		return;
	strscpy(symbol->name, name, sizeof(symbol->name));
	symbol->start = symbol->address - offset;
	strsep(&rest, "[");
	if (rest)
		strscpy(symbol->module, strsep(&rest, "]"), sizeof(symbol->module));
}

void sp_symbol_find(struct stackprof_symbol *symbol)
{
	const struct change *change, *next_change = NULL;

	mutex_lock(&changes_lock);
	list_for_each_entry(change, &changes, link) {
		if (change->generation <= symbol->generation)
			break;
		if (symbol->address - change->start < change->size)
			next_change = change;
	}
	if (next_change)
		find_in_change(next_change, symbol);
	else
		find_now(symbol);
	if (symbol->module[0] && symbol->generation < complete_from)
		memset_after(symbol, 0, reserved);
	mutex_unlock(&changes_lock);
}

static struct notifier_block module_notifier = { .notifier_call = on_module };
static DEFINE_MUTEX(users_lock);
static unsigned int nr_users;

void sp_symbols_get(void)
{
	mutex_lock(&users_lock);
	if (!nr_users++)
		register_module_notifier(&module_notifier);
	mutex_unlock(&users_lock);
}

void sp_symbols_put(void)
{
	mutex_lock(&users_lock);
	if (!--nr_users) {
		unregister_module_notifier(&module_notifier);
		mutex_lock(&changes_lock);
		while (nr_changes)
			forget_oldest();
		mutex_unlock(&changes_lock);
	}
	mutex_unlock(&users_lock);
}
