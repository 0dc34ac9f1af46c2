#include "cmd/wakad/history/export.h"

#include "cmd/wakad/history/annals.h"
#include "proto/error.h"

#define MARK "history\n"

enum {
    MARK_BYTES = sizeof MARK - 1,
    SHELF_END = 255,
    /* LMDB holds a transaction in memory. */
    TRANSACTION_BYTES = 16 << 20,
};

struct __attribute__((packed)) head {
    uint8_t shelf;
    uint64_t number, stamp, size;
};

/* The rest is about one replica's own files, or can be made again. */
static bool is_exported(unsigned shelf, uint64_t number)
{
    if (shelf == SHELF_BOOKMARKS)
        return number == BOOKMARK_SEEN ||
               (number >= BOOKMARK_DROPPED && number < BOOKMARK_DROPPED + SERIES_COUNT);
    return shelf < SERIES_COUNT || (shelf >= SHELF_GAPS && shelf < SHELF_GAPS + SERIES_COUNT);
}

struct history_export {
    struct shelf_reader *reader;
    bool begun;
    unsigned shelf;
    uint64_t number; /* Of the last leaf that was read from it. */
};

struct history_export *history_export_begin(struct store *store, GError **error)
{
    struct history_export export = {shelf_reader_new(store, error)};
    return export.reader ? g_memdup2(&export, sizeof export) : NULL;
}

void history_export_free(struct history_export *export)
{
    shelf_reader_free(export->reader);
    g_free(export);
}

static void put_leaf(GByteArray *slice, uint8_t shelf, struct leaf leaf)
{
    struct head head = {shelf, GUINT64_TO_BE(leaf.number), GUINT64_TO_BE(leaf.stamp),
                        GUINT64_TO_BE(leaf.content.len)};
    g_byte_array_append(slice, (const uint8_t *)&head, sizeof head);
    g_byte_array_append(slice, leaf.content.data, leaf.content.len);
}

GBytes *history_export_read(struct history_export *export, size_t size, bool *has_more)
{
    GByteArray *slice = g_byte_array_new();
    if (!export->begun)
        g_byte_array_append(slice, (const uint8_t *)MARK, MARK_BYTES);
    export->begun = true;
    while ((*has_more = export->shelf <= SHELF_BOOKMARKS) && slice->len < size) {
        struct leaf leaf;
        if (!shelf_reader_next(export->reader, export->shelf, export->number, &leaf)) {
            export->shelf++;
            export->number = 0;
            continue;
        }
        if (is_exported(export->shelf, leaf.number))
            put_leaf(slice, export->shelf, leaf);
        export->number = leaf.number;
    }
    if (!*has_more)
        put_leaf(slice, SHELF_END, (struct leaf){0});
    return g_byte_array_free_to_bytes(slice);
}

bool history_export_begins(const void *data, size_t size)
{
    return size >= MARK_BYTES && memcmp(data, MARK, MARK_BYTES) == 0;
}

/* Takes them from the start of `rest`. */
static bool take_bytes(ProtobufCBinaryData *rest, uint64_t size, ProtobufCBinaryData *taken)
{
    if (size > rest->len)
        return false;
    *taken = (ProtobufCBinaryData){size, rest->data};
    *rest = (ProtobufCBinaryData){rest->len - size, rest->data + size};
    return true;
}

static bool take_leaf(ProtobufCBinaryData *rest, uint8_t *shelf, struct leaf *leaf)
{
    ProtobufCBinaryData bytes;
    if (!take_bytes(rest, sizeof(struct head), &bytes))
        return false;
    const struct head *head = (const struct head *)bytes.data;
    *shelf = head->shelf;
    leaf->number = GUINT64_FROM_BE(head->number);
    leaf->stamp = (int64_t)GUINT64_FROM_BE(head->stamp);
    return (*shelf == SHELF_END || is_exported(*shelf, leaf->number)) &&
           take_bytes(rest, GUINT64_FROM_BE(head->size), &leaf->content);
}

static bool import_history(struct store *store, ProtobufCBinaryData *rest, GError **error)
{
    *rest = (ProtobufCBinaryData){rest->len - MARK_BYTES, rest->data + MARK_BYTES};
    for (size_t synced_at = rest->len;;) {
        uint8_t shelf;
        struct leaf leaf;
        if (!take_leaf(rest, &shelf, &leaf))
            return fail(error, INVALID, "its history is damaged");
        if (shelf == SHELF_END)
            return true;
        shelf_put(store, shelf, leaf);
        if (synced_at - rest->len < TRANSACTION_BYTES)
            continue;
        if (!store_sync(store, error))
            return false;
        synced_at = rest->len;
    }
}

bool backup_import(struct store *store, GBytes *backup, GError **error)
{
    ProtobufCBinaryData rest = {g_bytes_get_size(backup), (void *)g_bytes_get_data(backup, NULL)};
    return (!history_export_begins(rest.data, rest.len) || import_history(store, &rest, error)) &&
           store_import(store, rest.data, rest.len, error);
}
