// SPDX-License-Identifier: GPL-2.0
#include "tools/base/lru.h"

/* However large they are, the few values that one stack needs must not evict each other. */
#define ALWAYS_KEPT	16

struct entry {
	GList link;	/* its data is the value */
	u32 key;
	u64 bytes;
};

struct lru {
	GHashTable *entries;
	GQueue by_use;	/* latest first */
	u64 bytes;
	u64 max_bytes;
	unsigned int max_count;
	GDestroyNotify free_value;
};

struct lru *lru_new(unsigned int max_count, u64 max_bytes, GDestroyNotify free_value)
{
	struct lru *lru = g_new0(struct lru, 1);

	lru->entries = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free);
	lru->max_count = max_count;
	lru->max_bytes = max_bytes;
	lru->free_value = free_value;
	return lru;
}

static void drop(struct lru *lru, GList *link)
{
	struct entry *entry = container_of(link, struct entry, link);

	g_queue_unlink(&lru->by_use, link);
	lru->bytes -= entry->bytes;
	lru->free_value(entry->link.data);
	g_hash_table_remove(lru->entries, &entry->key);
}

void lru_free(struct lru *lru)
{
	while (lru->by_use.length)
		drop(lru, lru->by_use.tail);
	g_hash_table_unref(lru->entries);
	g_free(lru);
}

static struct entry *use(struct lru *lru, u32 key)
{
	struct entry *entry = g_hash_table_lookup(lru->entries, &key);

	if (entry) {
		g_queue_unlink(&lru->by_use, &entry->link);
		g_queue_push_head_link(&lru->by_use, &entry->link);
	}
	return entry;
}

void *lru_get(struct lru *lru, u32 key)
{
	struct entry *entry = use(lru, key);

	return entry ? entry->link.data : NULL;
}

void lru_put(struct lru *lru, u32 key, void *value, u64 bytes)
{
	struct entry *entry = use(lru, key);

	if (!entry) {
		entry = g_new0(struct entry, 1);
		entry->key = key;
		entry->link.data = value;
		g_hash_table_insert(lru->entries, &entry->key, entry);
		g_queue_push_head_link(&lru->by_use, &entry->link);
	}
	lru->bytes += bytes - entry->bytes;
	entry->bytes = bytes;
	while (lru->by_use.length > lru->max_count ||
	       (lru->bytes > lru->max_bytes && lru->by_use.length > ALWAYS_KEPT))
		drop(lru, lru->by_use.tail);
}

void lru_trim(struct lru *lru, bool (*is_spare)(void *value, void *context), void *context)
{
	GList *next;

	for (GList *link = lru->by_use.head; link; link = next) {
		next = link->next;
		if (is_spare(link->data, context))
			drop(lru, link);
	}
}

void lru_foreach(struct lru *lru, GFunc visit, void *context)
{
	g_queue_foreach(&lru->by_use, visit, context);
}
