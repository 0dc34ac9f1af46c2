/* What the store's own files share.
 *
 * The LMDB environment has three databases. `rows` holds every replicated table, under keys of
 * table (4 bytes), number (8) and name, big-endian so that they sort. `meta` holds the format, the
 * cluster id and the position. Snapshots carry `rows` and the position alone, so whatever a replica
 * keeps for itself is in `shelves`. */
#pragma once

#include <lmdb.h>

#include "store/store.h"

struct store {
    char *cluster_id;
    /* The directory, which carries the lock. */
    int directory_fd;
    MDB_env *env;
    MDB_dbi rows, meta, shelves;
    /* Always open, unless a commit has failed. */
    MDB_txn *txn;
    struct store_position position;
    /* The highest of any entry applied: an older program must not open the store. */
    uint32_t format;
    /* The applied index as of the last commit. */
    uint64_t synced_index;
    bool shelves_changed;
};

/* Whether an LMDB call succeeded; if not, sets `error` to "cannot ACTION: why". */
bool lmdb_ok(int status, const char *action, GError **error);

/* The status of a read: true if found, false if not. Anything else ends the process. */
bool lmdb_found(int status);

bool store_begin(struct store *store, GError **error);

/* Fails if `format` is newer than this program reads. `what` has it. */
bool store_check_format(const char *what, uint64_t format, GError **error);

/* Writes the position and the format, commits, and begins the next transaction. */
bool store_commit(struct store *store, GError **error);

/* Reads the position that store_commit wrote. */
bool store_load_position(struct store *store, GError **error);
