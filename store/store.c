/* Reading rows, applying entries and committing them. */
#include <inttypes.h>

#include "proto/base/version.h"
#include "proto/error.h"
#include "store/internal.h"

struct __attribute__((packed)) key {
    uint32_t table;
    uint64_t number;
    char name[STORE_NAME_MAX + 1];
};
#define KEY_PREFIX_SIZE offsetof(struct key, name)

static const char position_key[] = "position";
static const char logged_key[] = "logged";

/* A name that is too long is cut to one byte more than any that is stored, so it matches none and
 * keeps its place in the order. */
static MDB_val make_key(struct key *key, Waka__Table table, uint64_t number, const char *name)
{
    size_t length = name ? strnlen(name, sizeof key->name) : 0;
    key->table = GUINT32_TO_BE(table);
    key->number = GUINT64_TO_BE(number);
    if (length > 0)
        memcpy(key->name, name, length);
    return (MDB_val){KEY_PREFIX_SIZE + length, key};
}

struct store_position store_position(const struct store *store)
{
    return store->position;
}

bool store_get(struct store *store, Waka__Table table, uint64_t number, const char *name,
               ProtobufCBinaryData *value)
{
    struct key buffer;
    MDB_val key = make_key(&buffer, table, number, name), found;
    if (!lmdb_found(mdb_get(store->txn, store->rows, &key, &found)))
        return false;
    *value = (ProtobufCBinaryData){found.mv_size, found.mv_data};
    return true;
}

/* The row's name lives in `buffer`. */
static Waka__Row read_row(struct key *buffer, MDB_val key, MDB_val value)
{
    if (key.mv_size < KEY_PREFIX_SIZE || key.mv_size >= sizeof *buffer)
        lmdb_found(MDB_CORRUPTED);
    memcpy(buffer, key.mv_data, key.mv_size);
    buffer->name[key.mv_size - KEY_PREFIX_SIZE] = '\0';
    Waka__Row row = WAKA__ROW__INIT;
    row.table = GUINT32_FROM_BE(buffer->table);
    row.number = GUINT64_FROM_BE(buffer->number);
    row.name = buffer->name;
    row.value = (ProtobufCBinaryData){value.mv_size, value.mv_data};
    return row;
}

void store_scan(struct store *store, Waka__Table table, uint64_t number, const char *name,
                store_visitor *visit, void *data)
{
    MDB_cursor *cursor = NULL;
    lmdb_found(mdb_cursor_open(store->txn, store->rows, &cursor));
    struct key buffer;
    MDB_val key = make_key(&buffer, table, number, name), value;
    for (MDB_cursor_op step = MDB_SET_RANGE; lmdb_found(mdb_cursor_get(cursor, &key, &value, step));
         step = MDB_NEXT) {
        Waka__Row row = read_row(&buffer, key, value);
        if (row.table != table || !visit(&row, data))
            break;
    }
    mdb_cursor_close(cursor);
}

static bool takes_effect(const struct store *store, const Waka__Entry *entry)
{
    if (entry->follows != store->position.effective_index || entry->epoch < store->position.epoch)
        return false;
    /* To fail on such a row would stop every replica, again at each restart. */
    for (size_t i = 0; i < entry->n_rows; i++)
        if (entry->rows[i]->name && strlen(entry->rows[i]->name) > STORE_NAME_MAX)
            return false;
    return true;
}

/* A new row takes one search, as the put that refuses to overwrite also finds the old value. */
static int write_row(struct store *store, const Waka__Row *row)
{
    struct key buffer;
    MDB_val key = make_key(&buffer, row->table, row->number, row->name);
    MDB_val value = {row->value.len, row->value.len ? (void *)row->value.data : ""}, old = value;
    if (row->deleted) {
        if (!lmdb_found(mdb_get(store->txn, store->rows, &key, &old)))
            return MDB_SUCCESS;
        store->rows_checksum -= checksum_of_row(key, old);
        return mdb_del(store->txn, store->rows, &key, NULL);
    }
    store->rows_checksum += checksum_of_row(key, value);
    int status = mdb_put(store->txn, store->rows, &key, &old, MDB_NOOVERWRITE);
    if (status != MDB_KEYEXIST)
        return status;
    store->rows_checksum -= checksum_of_row(key, old);
    return mdb_put(store->txn, store->rows, &key, &value, 0);
}

bool store_check_format(const char *what, uint64_t format, GError **error)
{
    return format <= newest_format ||
           fail(error, FAILED,
                "%s has format %" PRIu64 ", newer than this version of Waka reads (%u)", what,
                format, newest_format);
}

enum store_outcome store_apply(struct store *store, uint64_t index, const Waka__Entry *entry,
                               GError **error)
{
    if (index <= store->position.applied_index)
        return STORE_SKIPPED;
    if (!takes_effect(store, entry)) {
        store->position.applied_index = index;
        return STORE_VOID;
    }
    if (!store_check_format("the log", entry->format, error))
        return STORE_FAILED;
    for (size_t i = 0; i < entry->n_rows; i++) {
        if (!lmdb_ok(write_row(store, entry->rows[i]), "write a row", error)) {
            g_prefix_error(error, "entry %" PRIu64 ": ", index);
            /* Half an entry must never be committed. */
            g_clear_pointer(&store->txn, mdb_txn_abort);
            return STORE_FAILED;
        }
    }
    store->position = (struct store_position){index, index, entry->epoch};
    store->format = MAX(store->format, entry->format);
    return STORE_APPLIED;
}

bool store_begin(struct store *store, GError **error)
{
    return lmdb_ok(mdb_txn_begin(store->env, NULL, 0, &store->txn), "begin a transaction", error);
}

static bool put_meta(struct store *store, const char *name, MDB_val value, GError **error)
{
    MDB_val key = {strlen(name), (void *)name};
    return lmdb_ok(mdb_put(store->txn, store->meta, &key, &value, 0), "write the store", error);
}

bool store_commit(struct store *store, GError **error)
{
    /* In the machine's byte order, as LMDB's own pages are. */
    MDB_val position = {sizeof store->position, &store->position};
    MDB_val logged = {sizeof store->logged_index, &store->logged_index};
    g_autofree char *format = g_strdup_printf("%u", store->format);
    if (!put_meta(store, position_key, position, error) ||
        !put_meta(store, "format", (MDB_val){strlen(format), format}, error) ||
        !put_meta(store, logged_key, logged, error) || !checksum_write(store, error) ||
        !lmdb_ok(mdb_txn_commit(g_steal_pointer(&store->txn)), "commit the store", error))
        return false;
    store->synced_index = store->position.applied_index;
    store->local_tables_changed = false;
    return store_begin(store, error);
}

/* Leaves `field` as it is in a new store. */
static bool load_meta(struct store *store, const char *name, void *field, size_t size,
                      GError **error)
{
    MDB_val key = {strlen(name), (void *)name}, value;
    if (!lmdb_found(mdb_get(store->txn, store->meta, &key, &value)))
        return true;
    if (value.mv_size != size)
        return lmdb_ok(MDB_CORRUPTED, "read the store's position", error);
    memcpy(field, value.mv_data, size);
    return true;
}

bool store_load_position(struct store *store, GError **error)
{
    return load_meta(store, position_key, &store->position, sizeof store->position, error) &&
           load_meta(store, logged_key, &store->logged_index, sizeof store->logged_index, error);
}

void store_note_logged(struct store *store, uint64_t index)
{
    store->logged_index = MAX(store->logged_index, MIN(index, store->position.applied_index));
}

uint64_t store_logged_index(const struct store *store)
{
    return store->logged_index;
}

bool store_sync(struct store *store, GError **error)
{
    bool changed =
        store->position.applied_index != store->synced_index || store->local_tables_changed;
    return !changed || store_commit(store, error);
}
