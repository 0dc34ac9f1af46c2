/* A checksum of all rows and the position, which LMDB does not have. It is written with each commit
 * and checked when the store is opened. */
#include <zlib.h>

#include "proto/error.h"
#include "store/internal.h"

static const char checksum_key[] = "checksum";

uint64_t checksum_of_row(MDB_val key, MDB_val value)
{
    uLong of_key = crc32_z(0, key.mv_data, key.mv_size);
    return value.mv_size ? crc32_z(of_key, value.mv_data, value.mv_size) : of_key;
}

static uint64_t whole_checksum(const struct store *store)
{
    return store->rows_checksum +
           crc32_z(0, (const Bytef *)&store->position, sizeof store->position);
}

bool checksum_write(struct store *store, GError **error)
{
    uint64_t checksum = whole_checksum(store);
    MDB_val key = {strlen(checksum_key), (void *)checksum_key},
            value = {sizeof checksum, &checksum};
    return lmdb_ok(mdb_put(store->txn, store->meta, &key, &value, 0), "write the checksum", error);
}

bool checksum_verify(struct store *store, GError **error)
{
    MDB_cursor *cursor = NULL;
    MDB_val key, value;
    lmdb_found(mdb_cursor_open(store->txn, store->rows, &cursor));
    while (lmdb_found(mdb_cursor_get(cursor, &key, &value, MDB_NEXT)))
        store->rows_checksum += checksum_of_row(key, value);
    mdb_cursor_close(cursor);

    uint64_t checksum = whole_checksum(store);
    key = (MDB_val){strlen(checksum_key), (void *)checksum_key};
    bool sound = lmdb_found(mdb_get(store->txn, store->meta, &key, &value))
                     ? value.mv_size == sizeof checksum &&
                           memcmp(value.mv_data, &checksum, sizeof checksum) == 0
                     : !store->position.applied_index && !store->rows_checksum;
    return sound || fail(error, FAILED, DAMAGED);
}
