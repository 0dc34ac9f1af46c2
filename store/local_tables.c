#include "store/local_tables.h"

#include <stdlib.h>

#include "proto/base/idioms.h"
#include "store/internal.h"

struct __attribute__((packed)) local_table_key {
    uint8_t local_table;
    uint64_t number;
};

static void note_change(struct store *store, int status)
{
    if (status != MDB_SUCCESS) {
        g_printerr("cannot write the store: %s\n", lmdb_explain(status));
        _Exit(EXIT_FAILURE);
    }
    store->local_tables_changed = true;
}

void local_table_put(struct store *store, uint8_t local_table, struct local_row row)
{
    struct local_table_key place = {local_table, GUINT64_TO_BE(row.number)};
    MDB_val key = {sizeof place, &place}, value = {sizeof row.stamp + row.content.len, NULL};
    note_change(store, mdb_put(store->txn, store->local_tables, &key, &value, MDB_RESERVE));
    memcpy(value.mv_data, &row.stamp, sizeof row.stamp);
    if (row.content.len)
        memcpy((char *)value.mv_data + sizeof row.stamp, row.content.data, row.content.len);
}

void local_table_delete(struct store *store, uint8_t local_table, uint64_t number)
{
    struct local_table_key place = {local_table, GUINT64_TO_BE(number)};
    note_change(store,
                mdb_del(store->txn, store->local_tables, &(MDB_val){sizeof place, &place}, NULL));
}

static bool next_row(MDB_txn *txn, MDB_dbi local_tables, uint8_t local_table, uint64_t number,
                     struct local_row *row)
{
    struct local_table_key place = {local_table, GUINT64_TO_BE(number + 1)};
    MDB_val key = {sizeof place, &place}, value;
    MDB_cursor *cursor = NULL;
    lmdb_found(mdb_cursor_open(txn, local_tables, &cursor));
    bool found = lmdb_found(mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE));
    mdb_cursor_close(cursor);
    if (!found || number == UINT64_MAX)
        return false;
    if (key.mv_size != sizeof place || value.mv_size < sizeof row->stamp)
        lmdb_found(MDB_CORRUPTED);

    const struct local_table_key *next = key.mv_data;
    row->number = GUINT64_FROM_BE(next->number);
    memcpy(&row->stamp, value.mv_data, sizeof row->stamp);
    row->content = (ProtobufCBinaryData){value.mv_size - sizeof row->stamp,
                                         (uint8_t *)value.mv_data + sizeof row->stamp};
    return next->local_table == local_table;
}

bool local_table_next(struct store *store, uint8_t local_table, uint64_t number,
                      struct local_row *row)
{
    return next_row(store->txn, store->local_tables, local_table, number, row);
}

struct local_table_reader {
    struct store *store;
    MDB_txn *txn;
};

struct local_table_reader *local_table_reader_new(struct store *store, GError **error)
{
    MDB_txn *txn = NULL;
    if (!lmdb_ok(mdb_txn_begin(store->env, NULL, MDB_RDONLY, &txn), "read the history", error))
        return NULL;
    struct local_table_reader *reader = new_struct(struct local_table_reader, store, txn);
    g_atomic_int_inc(&store->snapshot_count);
    return reader;
}

bool local_table_reader_next(struct local_table_reader *reader, uint8_t local_table,
                             uint64_t number, struct local_row *row)
{
    return next_row(reader->txn, reader->store->local_tables, local_table, number, row);
}

void local_table_reader_free(struct local_table_reader *reader)
{
    mdb_txn_abort(reader->txn);
    g_atomic_int_add(&reader->store->snapshot_count, -1);
    g_free(reader);
}
