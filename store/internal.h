/* What the store's own files share.
 *
 * The LMDB environment has three databases. `rows` holds every replicated table, under keys of
 * table (4 bytes), number (8) and name, big-endian so that they sort. `meta` holds the format, the
 * cluster id, the position, and a checksum of that and the rows. Snapshots carry `rows` and the
 * position alone, so whatever a replica keeps for itself is in the third, `shelves`
 * (local_tables.h). */
#pragma once

#include <lmdb.h>
#include <signal.h>

#include "store/store.h"

struct store {
    char *cluster_id;
    char *directory;
    /* It carries the lock. */
    int directory_fd;
    enum store_durability durability;
    MDB_env *env;
    MDB_dbi rows, meta, local_tables;
    /* Always open, unless a commit has failed. */
    MDB_txn *txn;
    struct store_position position;
    uint64_t logged_index;
    /* The sum of checksum_of_row() over `rows`, which a change can keep up without reading them. */
    uint64_t rows_checksum;
    /* The highest of any entry applied: an older program must not open the store. */
    uint32_t format;
    /* The applied index as of the last commit. */
    uint64_t synced_index;
    bool local_tables_changed;
    bool imported_other_cluster;
    /* Those not yet freed. Atomic. */
    int snapshot_count;
};

/* store.c and open.c */

bool store_begin(struct store *store, GError **error);

/* Fails if `format` is newer than this program reads. `what` has it. */
bool store_check_format(const char *what, uint64_t format, GError **error);

/* Writes the position and the format, commits, and begins the next transaction. */
bool store_commit(struct store *store, GError **error);

/* Reads the position that store_commit wrote. */
bool store_load_position(struct store *store, GError **error);

/* LMDB keeps the memory of its largest transaction until it is closed, which after a restore is as
 * much as the whole file. This opens it again, unless a snapshot is reading. All must be synced. */
bool store_reopen(struct store *store, GError **error);

/* lmdb_errors.c */

#define DAMAGED "data.mdb is damaged or cut short; replace this replica"

const char *lmdb_explain(int status);

/* Whether an LMDB call succeeded; if not, sets `error` to "cannot ACTION: why". */
bool lmdb_ok(int status, const char *action, GError **error);

/* The status of a read: true if found, false if not. Anything else ends the process. */
bool lmdb_found(int status);

/* Has the process end with a message, not a crash, if LMDB trips over its file. */
void lmdb_catch_damage(MDB_env *env);

/* While the file is first read, SIGSEGV too is taken for damage. Returns the action to restore. */
struct sigaction lmdb_catch_segv(void);

/* checksum.c */

uint64_t checksum_of_row(MDB_val key, MDB_val value);

/* Writes the checksum, for a commit. */
bool checksum_write(struct store *store, GError **error);

/* Reads every row to find `rows_checksum`, and compares. The position must have been loaded. */
bool checksum_verify(struct store *store, GError **error);
