/* The history in a backup, where it comes before the image of the tables:
 *
 *     "history\n", (local table, number, stamp, size, content)..., a head whose local table is 255
 *
 * The local table is one byte, and each number eight, big-endian. An image never begins like that,
 * so a backup without history is the image alone. The accounting files are not copied: a restored
 * replica writes them again from their lines. */
#pragma once

#include "store/store.h"

/* Of the store as it was last synced. */
struct history_export *history_export_begin(struct store *store, GError **error);

/* The next `size` bytes, and up to one row more. May run on any thread, but on one at a time. */
GBytes *history_export_read(struct history_export *export, size_t size, bool *has_more);
void history_export_free(struct history_export *export);

/* Whether a backup that begins with these bytes holds history. */
bool history_export_begins(const void *data, size_t size);

static inline bool backup_has_history(GBytes *backup)
{
    return history_export_begins(g_bytes_get_data(backup, NULL), g_bytes_get_size(backup));
}

/* Fills a new store from all that a backup holds, in many transactions. */
bool backup_import(struct store *store, GBytes *backup, GError **error);
