/* Snapshots. An image is, with numbers in 8 big-endian bytes and strings as a length and bytes:
 *
 *     format, cluster id, applied index, effective index, epoch, (key, value)..., CRC-32
 *
 * The checksum covers all that is before it. Rows are in the order of their keys. */
#include <zlib.h>

#include "proto/base/idioms.h"
#include "store/internal.h"

struct store_snapshot {
    struct store *store;
    MDB_txn *txn;
    MDB_cursor *cursor;
    GString *image; /* What has not been read yet. */
    uLong checksum; /* Of what has. */
};

static void put_number(GString *image, uint64_t number)
{
    uint64_t bytes = GUINT64_TO_BE(number);
    g_string_append_len(image, (const char *)&bytes, sizeof bytes);
}

static void put_string(GString *image, MDB_val string)
{
    put_number(image, string.mv_size);
    g_string_append_len(image, string.mv_data, string.mv_size);
}

struct store_snapshot *store_snapshot_begin(struct store *store, GError **error)
{
    MDB_txn *txn = NULL;
    if (!store_sync(store, error) ||
        !lmdb_ok(mdb_txn_begin(store->env, NULL, MDB_RDONLY, &txn), "begin a snapshot", error))
        return NULL;
    struct store_snapshot *snapshot =
        new_struct(struct store_snapshot, .store = store, .txn = txn, .image = g_string_new(NULL));
    g_atomic_int_inc(&store->snapshot_count);
    lmdb_found(mdb_cursor_open(txn, store->rows, &snapshot->cursor));
    put_number(snapshot->image, store->format);
    put_string(snapshot->image, (MDB_val){strlen(store->cluster_id), store->cluster_id});
    put_number(snapshot->image, store->position.applied_index);
    put_number(snapshot->image, store->position.effective_index);
    put_number(snapshot->image, store->position.epoch);
    return snapshot;
}

GBytes *store_snapshot_read(struct store_snapshot *snapshot, size_t size, bool *has_more)
{
    GString *slice = snapshot->image;
    snapshot->image = g_string_new(NULL);
    MDB_val key, value;
    while ((*has_more = lmdb_found(mdb_cursor_get(snapshot->cursor, &key, &value, MDB_NEXT)))) {
        put_string(slice, key);
        put_string(slice, value);
        if (slice->len >= size)
            break;
    }
    snapshot->checksum = crc32_z(snapshot->checksum, (const Bytef *)slice->str, slice->len);
    if (!*has_more)
        put_number(slice, snapshot->checksum);
    return g_string_free_to_bytes(slice);
}

void store_snapshot_free(struct store_snapshot *snapshot)
{
    mdb_cursor_close(snapshot->cursor);
    mdb_txn_abort(snapshot->txn);
    g_atomic_int_add(&snapshot->store->snapshot_count, -1);
    g_string_free(snapshot->image, TRUE);
    g_free(snapshot);
}

GBytes *store_snapshot_finish(struct store_snapshot *snapshot)
{
    bool has_more;
    GBytes *image = store_snapshot_read(snapshot, SIZE_MAX, &has_more);
    store_snapshot_free(snapshot);
    return image;
}

struct image_reader {
    const uint8_t *next;
    size_t left;
};

static bool take_number(struct image_reader *reader, uint64_t *number)
{
    if (reader->left < sizeof *number)
        return false;
    memcpy(number, reader->next, sizeof *number);
    *number = GUINT64_FROM_BE(*number);
    reader->next += sizeof *number;
    reader->left -= sizeof *number;
    return true;
}

static bool take_string(struct image_reader *reader, MDB_val *string)
{
    uint64_t size = 0;
    if (!take_number(reader, &size) || size > reader->left)
        return false;
    *string = (MDB_val){size, (void *)reader->next};
    reader->next += size;
    reader->left -= size;
    return true;
}

/* Takes the checksum from the end. */
static bool take_checksum(struct image_reader *reader)
{
    uint64_t checksum = 0;
    if (reader->left < sizeof checksum)
        return false;
    reader->left -= sizeof checksum;
    struct image_reader end = {reader->next + reader->left, sizeof checksum};
    return take_number(&end, &checksum) && checksum == crc32_z(0, reader->next, reader->left);
}

static bool take_header(struct image_reader *reader, uint64_t *format, MDB_val *cluster,
                        struct store_position *position, GError **error)
{
    if (!take_checksum(reader) || !take_number(reader, format))
        return fail(error, FAILED, "the snapshot is damaged: its checksum is wrong");
    if (!store_check_format("the snapshot", *format, error))
        return false;
    if (!take_string(reader, cluster) || !take_number(reader, &position->applied_index) ||
        !take_number(reader, &position->effective_index) || !take_number(reader, &position->epoch))
        return fail(error, FAILED, "the snapshot is damaged: its header is cut short");
    return true;
}

static bool check_cluster(struct store *store, MDB_val cluster, bool any_will_do, GError **error)
{
    bool is_other = cluster.mv_size != strlen(store->cluster_id) ||
                    memcmp(cluster.mv_data, store->cluster_id, cluster.mv_size) != 0;
    store->imported_other_cluster = is_other && any_will_do;
    return !is_other || any_will_do ||
           fail(error, FAILED, "the snapshot belongs to another cluster");
}

static bool take_rows(MDB_txn *txn, MDB_dbi rows, struct image_reader *reader, uint64_t *checksum,
                      GError **error)
{
    if (!lmdb_ok(mdb_drop(txn, rows, 0), "empty the tables", error))
        return false;
    while (reader->left > 0) {
        MDB_val key, value;
        if (!take_string(reader, &key) || !take_string(reader, &value))
            return fail(error, FAILED, "the snapshot is damaged: a row is cut short");
        if (!lmdb_ok(mdb_put(txn, rows, &key, &value, MDB_APPEND), "restore a row", error))
            return false;
        *checksum += checksum_of_row(key, value);
    }
    return true;
}

static enum store_outcome take_image(struct store *store, bool of_any_cluster, const void *image,
                                     size_t size, GError **error)
{
    struct image_reader reader = {image, size};
    struct store_position position = {0};
    uint64_t format = 0;
    MDB_val cluster = {0};
    if (!take_header(&reader, &format, &cluster, &position, error) ||
        !check_cluster(store, cluster, of_any_cluster, error))
        return STORE_FAILED;
    if (position.applied_index <= store->position.applied_index)
        return STORE_SKIPPED;
    /* So that giving up half way loses nothing else. */
    if (!store_sync(store, error))
        return STORE_FAILED;
    uint64_t checksum = 0;
    if (!take_rows(store->txn, store->rows, &reader, &checksum, error)) {
        g_clear_pointer(&store->txn, mdb_txn_abort);
        store_begin(store, NULL);
        return STORE_FAILED;
    }
    store->position = position;
    store->rows_checksum = checksum;
    store->format = format;
    return store_commit(store, error) && store_reopen(store, error) ? STORE_APPLIED : STORE_FAILED;
}

enum store_outcome store_restore(struct store *store, const void *image, size_t size,
                                 GError **error)
{
    return take_image(store, false, image, size, error);
}

bool store_import(struct store *store, const void *image, size_t size, GError **error)
{
    enum store_outcome outcome = take_image(store, true, image, size, error);
    if (outcome == STORE_SKIPPED)
        return fail(error, FAILED, "the snapshot is no newer than the store");
    return outcome == STORE_APPLIED;
}

bool store_imported_other_cluster(const struct store *store)
{
    return store->imported_other_cluster;
}
