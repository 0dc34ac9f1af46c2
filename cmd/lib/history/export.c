#include "cmd/lib/history/export.h"

#include "cmd/lib/history/series.h"
#include "proto/error.h"

#define MARK "history\n"

enum {
    MARK_BYTES = sizeof MARK - 1,
    LOCAL_TABLE_END = 255,
    /* LMDB holds a transaction in memory. */
    TRANSACTION_BYTES = 16 << 20,
};

struct __attribute__((packed)) head {
    uint8_t local_table;
    uint64_t number, stamp, size;
};

/* The rest is about one replica's own files, or can be made again. */
static bool is_exported(unsigned local_table, uint64_t number)
{
    if (local_table == LOCAL_TABLE_BOOKMARKS)
        return number == BOOKMARK_SEEN ||
               (number >= BOOKMARK_DROPPED && number < BOOKMARK_DROPPED + SERIES_COUNT);
    return local_table < SERIES_COUNT ||
           (local_table >= LOCAL_TABLE_GAPS && local_table < LOCAL_TABLE_GAPS + SERIES_COUNT);
}

struct history_export {
    struct local_table_reader *reader;
    bool begun;
    unsigned local_table;
    uint64_t number; /* Of the last row that was read from it. */
};

struct history_export *history_export_begin(struct store *store, GError **error)
{
    struct history_export export = {local_table_reader_new(store, error)};
    return export.reader ? g_memdup2(&export, sizeof export) : NULL;
}

void history_export_free(struct history_export *export)
{
    local_table_reader_free(export->reader);
    g_free(export);
}

static void put_row(GByteArray *slice, uint8_t local_table, struct local_row row)
{
    struct head head = {local_table, GUINT64_TO_BE(row.number), GUINT64_TO_BE(row.stamp),
                        GUINT64_TO_BE(row.content.len)};
    g_byte_array_append(slice, (const uint8_t *)&head, sizeof head);
    g_byte_array_append(slice, row.content.data, row.content.len);
}

GBytes *history_export_read(struct history_export *export, size_t size, bool *has_more)
{
    GByteArray *slice = g_byte_array_new();
    if (!export->begun)
        g_byte_array_append(slice, (const uint8_t *)MARK, MARK_BYTES);
    export->begun = true;
    while ((*has_more = export->local_table <= LOCAL_TABLE_BOOKMARKS) && slice->len < size) {
        struct local_row row;
        if (!local_table_reader_next(export->reader, export->local_table, export->number, &row)) {
            export->local_table++;
            export->number = 0;
            continue;
        }
        if (is_exported(export->local_table, row.number))
            put_row(slice, export->local_table, row);
        export->number = row.number;
    }
    if (!*has_more)
        put_row(slice, LOCAL_TABLE_END, (struct local_row){0});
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

static bool take_row(ProtobufCBinaryData *rest, uint8_t *local_table, struct local_row *row)
{
    ProtobufCBinaryData bytes;
    if (!take_bytes(rest, sizeof(struct head), &bytes))
        return false;
    const struct head *head = (const struct head *)bytes.data;
    *local_table = head->local_table;
    row->number = GUINT64_FROM_BE(head->number);
    row->stamp = (int64_t)GUINT64_FROM_BE(head->stamp);
    return (*local_table == LOCAL_TABLE_END || is_exported(*local_table, row->number)) &&
           take_bytes(rest, GUINT64_FROM_BE(head->size), &row->content);
}

static bool import_history(struct store *store, ProtobufCBinaryData *rest, GError **error)
{
    *rest = (ProtobufCBinaryData){rest->len - MARK_BYTES, rest->data + MARK_BYTES};
    for (size_t synced_at = rest->len;;) {
        uint8_t local_table;
        struct local_row row;
        if (!take_row(rest, &local_table, &row))
            return fail(error, INVALID, "its history is damaged");
        if (local_table == LOCAL_TABLE_END)
            return true;
        local_table_put(store, local_table, row);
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
