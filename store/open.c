/* Opening a store: the lock, the LMDB environment, and whose data it holds. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "proto/base/idioms.h"
#include "store/internal.h"

/* The map costs only address space, and cannot grow while a transaction is open. */
#define MAP_BYTES ((size_t)1 << 40)
#define DATABASES_MAX 8

static bool lock_directory(struct store *store, GError **error)
{
    if (g_mkdir_with_parents(store->directory, 0700) != 0)
        return fail_errno(error, "cannot create it");
    store->directory_fd = open(store->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->directory_fd < 0)
        return fail_errno(error, "cannot open it");
    if (flock(store->directory_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return fail(error, FAILED, "another process is using it");
    return fail_errno(error, "cannot lock it");
}

static bool open_environment(struct store *store, GError **error)
{
    unsigned flags = MDB_NOTLS | (store->durability == STORE_SCRATCH ? MDB_NOSYNC : 0);
    int fd = -1;
    if (!lmdb_ok(mdb_env_create(&store->env), "start LMDB", error))
        return false;
    lmdb_catch_damage(store->env);
    if (!lmdb_ok(mdb_env_set_mapsize(store->env, MAP_BYTES), "size the map", error) ||
        !lmdb_ok(mdb_env_set_maxdbs(store->env, DATABASES_MAX), "start LMDB", error) ||
        !lmdb_ok(mdb_env_open(store->env, store->directory, flags, 0600), "open data.mdb", error) ||
        !lmdb_ok(mdb_env_get_fd(store->env, &fd), "open data.mdb", error))
        return false;
    /* LMDB would leave the data file, writable, to every child process. */
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0)
        return fail_errno(error, "cannot set close-on-exec");
    return true;
}

/* The label's text, which in a new store becomes `initial`. */
static char *read_label(struct store *store, const char *name, const char *initial, GError **error)
{
    MDB_val key = {strlen(name), (void *)name};
    MDB_val value = {strlen(initial), (void *)initial};
    int status = mdb_put(store->txn, store->meta, &key, &value, MDB_NOOVERWRITE);
    if (status != MDB_KEYEXIST && !lmdb_ok(status, "label the store", error))
        return NULL;
    return g_strndup(value.mv_data, value.mv_size);
}

static bool check_labels(struct store *store, GError **error)
{
    g_autofree char *label = read_label(store, "format", "1", error);
    guint64 format = 0;
    if (!label || !g_ascii_string_to_unsigned(label, 10, 1, UINT32_MAX, &format, error) ||
        !store_check_format("it", format, error))
        return false;
    store->format = format;
    g_autofree char *cluster_id = read_label(store, "cluster", store->cluster_id, error);
    if (!cluster_id)
        return false;
    if (!g_str_equal(cluster_id, store->cluster_id))
        return fail(error, FAILED, "it belongs to another cluster (%s, not %s)", cluster_id,
                    store->cluster_id);
    return true;
}

static bool open_database(struct store *store, const char *name, MDB_dbi *database, GError **error)
{
    return lmdb_ok(mdb_dbi_open(store->txn, name, MDB_CREATE, database), "read data.mdb", error);
}

struct store *store_open(const char *directory, const char *cluster_id,
                         enum store_durability durability, GError **error)
{
    struct sigaction usual = lmdb_catch_segv();
    struct store *store =
        new_struct(struct store, .cluster_id = g_strdup(cluster_id),
                   .directory = g_strdup(directory), .directory_fd = -1, .durability = durability);
    if (!lock_directory(store, error) || !open_environment(store, error) ||
        !store_begin(store, error) || !open_database(store, "meta", &store->meta, error) ||
        !check_labels(store, error) ||
        !open_database(store, "shelves", &store->local_tables, error) ||
        !open_database(store, "rows", &store->rows, error) || !store_load_position(store, error) ||
        !checksum_verify(store, error) || !store_commit(store, error)) {
        g_prefix_error(error, "%s: ", directory);
        g_clear_pointer(&store, store_close);
    }
    sigaction(SIGSEGV, &usual, NULL);
    return store;
}

static void close_environment(struct store *store)
{
    g_clear_pointer(&store->txn, mdb_txn_abort);
    g_clear_pointer(&store->env, mdb_env_close);
}

bool store_reopen(struct store *store, GError **error)
{
    if (g_atomic_int_get(&store->snapshot_count) > 0)
        return true;
    close_environment(store);
    return open_environment(store, error) && store_begin(store, error) &&
           open_database(store, "meta", &store->meta, error) &&
           open_database(store, "shelves", &store->local_tables, error) &&
           open_database(store, "rows", &store->rows, error) && store_commit(store, error);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    close_environment(store);
    if (store->directory_fd >= 0)
        close(store->directory_fd);
    g_free(store->directory);
    g_free(store->cluster_id);
    g_free(store);
}
