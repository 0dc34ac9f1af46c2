/* Noticing a damaged file, which LMDB does not: it has no checksums, and believes page numbers. */
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "proto/error.h"
#include "store/internal.h"

#define DAMAGED "data.mdb is damaged or cut short; replace this replica"

static const char checksum_key[] = "checksum";

static G_GNUC_NORETURN void die_of_damage(void)
{
    static const char line[] = DAMAGED "\n";
    (void)!write(STDERR_FILENO, line, sizeof line - 1);
    _Exit(EXIT_FAILURE);
}

static void on_bad_access(int unused)
{
    die_of_damage();
}

static void on_broken_assertion(MDB_env *env, const char *message)
{
    die_of_damage();
}

/* SIGBUS is a read of the map beyond the end of the file. */
void damage_watch(MDB_env *env)
{
    signal(SIGBUS, on_bad_access);
    mdb_env_set_assert(env, on_broken_assertion);
}

struct sigaction damage_suspect(void)
{
    struct sigaction usual;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_bad_access}, &usual);
    return usual;
}

void damage_acquit(struct sigaction *usual)
{
    sigaction(SIGSEGV, usual, NULL);
}

const char *lmdb_explain(int status)
{
    bool damaged = status == MDB_CORRUPTED || status == MDB_PAGE_NOTFOUND ||
                   status == MDB_INVALID || status == MDB_VERSION_MISMATCH ||
                   status == MDB_INCOMPATIBLE || status == MDB_CURSOR_FULL;
    return damaged ? DAMAGED : mdb_strerror(status);
}

uint64_t row_checksum(MDB_val key, MDB_val value)
{
    uLong of_key = crc32_z(0, key.mv_data, key.mv_size);
    return value.mv_size ? crc32_z(of_key, value.mv_data, value.mv_size) : of_key;
}

static uint64_t whole_checksum(const struct store *store)
{
    return store->rows_checksum +
           crc32_z(0, (const Bytef *)&store->position, sizeof store->position);
}

bool damage_seal(struct store *store, GError **error)
{
    uint64_t checksum = whole_checksum(store);
    return store_put_meta(store, checksum_key, (MDB_val){sizeof checksum, &checksum}, error);
}

bool damage_check(struct store *store, GError **error)
{
    MDB_cursor *cursor = NULL;
    MDB_val key, value;
    lmdb_found(mdb_cursor_open(store->txn, store->rows, &cursor));
    while (lmdb_found(mdb_cursor_get(cursor, &key, &value, MDB_NEXT)))
        store->rows_checksum += row_checksum(key, value);
    mdb_cursor_close(cursor);

    uint64_t checksum = whole_checksum(store);
    key = (MDB_val){strlen(checksum_key), (void *)checksum_key};
    bool sound = lmdb_found(mdb_get(store->txn, store->meta, &key, &value))
                     ? value.mv_size == sizeof checksum &&
                           memcmp(value.mv_data, &checksum, sizeof checksum) == 0
                     : !store->position.applied_index && !store->rows_checksum;
    return sound || fail(error, FAILED, DAMAGED);
}
