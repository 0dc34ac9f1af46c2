#include "store/shelves.h"

#include <stdlib.h>

#include "store/internal.h"

struct __attribute__((packed)) shelf_key {
    uint8_t shelf;
    uint64_t number;
};

static void note_change(struct store *store, int status)
{
    if (status != MDB_SUCCESS) {
        g_printerr("cannot write the store: %s\n", lmdb_explain(status));
        _Exit(EXIT_FAILURE);
    }
    store->shelves_changed = true;
}

void shelf_put(struct store *store, uint8_t shelf, struct leaf leaf)
{
    struct shelf_key place = {shelf, GUINT64_TO_BE(leaf.number)};
    MDB_val key = {sizeof place, &place}, value = {sizeof leaf.stamp + leaf.content.len, NULL};
    note_change(store, mdb_put(store->txn, store->shelves, &key, &value, MDB_RESERVE));
    memcpy(value.mv_data, &leaf.stamp, sizeof leaf.stamp);
    if (leaf.content.len)
        memcpy((char *)value.mv_data + sizeof leaf.stamp, leaf.content.data, leaf.content.len);
}

void shelf_delete(struct store *store, uint8_t shelf, uint64_t number)
{
    struct shelf_key place = {shelf, GUINT64_TO_BE(number)};
    note_change(store, mdb_del(store->txn, store->shelves, &(MDB_val){sizeof place, &place}, NULL));
}

static bool next_leaf(MDB_txn *txn, MDB_dbi shelves, uint8_t shelf, uint64_t number,
                      struct leaf *leaf)
{
    struct shelf_key place = {shelf, GUINT64_TO_BE(number + 1)};
    MDB_val key = {sizeof place, &place}, value;
    MDB_cursor *cursor = NULL;
    lmdb_found(mdb_cursor_open(txn, shelves, &cursor));
    bool found = lmdb_found(mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE));
    mdb_cursor_close(cursor);
    if (!found || number == UINT64_MAX)
        return false;
    if (key.mv_size != sizeof place || value.mv_size < sizeof leaf->stamp)
        lmdb_found(MDB_CORRUPTED);

    const struct shelf_key *next = key.mv_data;
    leaf->number = GUINT64_FROM_BE(next->number);
    memcpy(&leaf->stamp, value.mv_data, sizeof leaf->stamp);
    leaf->content = (ProtobufCBinaryData){value.mv_size - sizeof leaf->stamp,
                                          (uint8_t *)value.mv_data + sizeof leaf->stamp};
    return next->shelf == shelf;
}

bool shelf_next(struct store *store, uint8_t shelf, uint64_t number, struct leaf *leaf)
{
    return next_leaf(store->txn, store->shelves, shelf, number, leaf);
}

struct shelf_reader {
    struct store *store;
    MDB_txn *txn;
};

struct shelf_reader *shelf_reader_new(struct store *store, GError **error)
{
    MDB_txn *txn = NULL;
    if (!lmdb_ok(mdb_txn_begin(store->env, NULL, MDB_RDONLY, &txn), "read the history", error))
        return NULL;
    struct shelf_reader *reader = g_new(struct shelf_reader, 1);
    *reader = (struct shelf_reader){store, txn};
    g_atomic_int_inc(&store->snapshot_count);
    return reader;
}

bool shelf_reader_next(struct shelf_reader *reader, uint8_t shelf, uint64_t number,
                       struct leaf *leaf)
{
    return next_leaf(reader->txn, reader->store->shelves, shelf, number, leaf);
}

void shelf_reader_free(struct shelf_reader *reader)
{
    mdb_txn_abort(reader->txn);
    g_atomic_int_add(&reader->store->snapshot_count, -1);
    g_free(reader);
}
