/* A replica's copy of the replicated tables, in LMDB. It knows no Raft and no policy.
 *
 * The Raft log is the write-ahead log, so the file may lag behind it. One write transaction stays
 * open over many entries, with the applied index inside it: a crash loses whole entries from the
 * end, and replay restores them.
 *
 * A store belongs to one thread. After store_apply or store_sync has failed it can only be closed;
 * a restart recovers. A read that LMDB cannot serve ends the process. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "entry.pb-c.h"

#include "proto/base/short_names.h"

/* The longest name in a key, in bytes. */
#define STORE_NAME_MAX 480
/* How often a server should call store_sync. */
#define STORE_SYNC_INTERVAL_MS 100

enum store_durability {
    STORE_DURABLE,
    /* Never waits for the disk: for a simulation, whose files die with it. */
    STORE_SCRATCH,
};

/* Creates `directory` if need be, and locks it until store_close. Refuses, with the files
 * untouched, one that is in use, belongs to another cluster or has a newer format. */
struct store *store_open(const char *directory, const char *cluster_id,
                         enum store_durability durability, GError **error);

/* Drops what was applied since the last store_sync. Every snapshot must have been finished. */
void store_close(struct store *store);

typedef struct store Store;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* All zero in a new store. */
struct store_position {
    /* The last entry applied, whether or not it took effect. */
    uint64_t applied_index;
    /* The last entry that took effect, which the next must name in `follows`, and its epoch. */
    uint64_t effective_index;
    uint64_t epoch;
};
struct store_position store_position(const struct store *store);

/* False if there is no such row. `value` is valid until the next apply, sync, snapshot or restore.
 * Here and below, a NULL name is the empty one. */
bool store_get(struct store *store, Waka__Table table, uint64_t number, const char *name,
               ProtobufCBinaryData *value);

/* Visits the table's rows in order of number, then name, from the given key (inclusive) until
 * `visit` returns false. The row lasts only for the call, which must not change the store. */
typedef bool store_visitor(const Waka__Row *row, void *data);
void store_scan(struct store *store, Waka__Table table, uint64_t number, const char *name,
                store_visitor *visit, void *data);

enum store_outcome {
    STORE_FAILED,
    STORE_APPLIED,
    /* At or below the applied index: the log is being replayed. */
    STORE_SKIPPED,
    /* Only the applied index moved, here and on every replica: `follows` or `epoch` is out of date,
     * or a row's name is longer than STORE_NAME_MAX. */
    STORE_VOID,
};

/* An entry raises the store's format to its own, and fails if that is newer than this program. */
enum store_outcome store_apply(struct store *store, uint64_t index, const Waka__Entry *entry,
                               GError **error);

/* The last applied entry that is known to be safe in the Raft log, so that a log that has lost its
 * end can be noticed. It is kept by the next sync that has anything else to commit. */
void store_note_logged(struct store *store, uint64_t index);
uint64_t store_logged_index(const struct store *store);

/* Commits what has been applied. Costs nothing if that is nothing. */
bool store_sync(struct store *store, GError **error);

/* Syncs, and holds on to the state as it is now, while entries go on being applied. */
struct store_snapshot *store_snapshot_begin(struct store *store, GError **error);

/* Frees `snapshot` and returns its checksummed image. May run on any thread. Replicas at the same
 * index give the same bytes. */
GBytes *store_snapshot_finish(struct store_snapshot *snapshot);

/* The same image in slices, of `size` bytes and up to one row more; `has_more` is false after the
 * last. May run on any thread, but on one at a time. */
GBytes *store_snapshot_read(struct store_snapshot *snapshot, size_t size, bool *has_more);
void store_snapshot_free(struct store_snapshot *snapshot);

/* Replaces the tables with an image's, in one synced transaction. STORE_SKIPPED if the image is not
 * ahead of the store. One that is damaged, of another cluster or in a newer format is refused, and
 * changes nothing. */
enum store_outcome store_restore(struct store *store, const void *image, size_t size,
                                 GError **error);

/* As store_snapshot_finish and store_restore, with the image compressed. */
GBytes *store_snapshot_pack(struct store_snapshot *snapshot);
enum store_outcome store_restore_packed(struct store *store, const void *packed, size_t size,
                                        GError **error);

/* As store_restore for a new store, from a backup's image, which may be of another cluster. */
bool store_import(struct store *store, const void *image, size_t size, GError **error);

/* Whether it was, as is known until the store is closed. */
bool store_imported_other_cluster(const struct store *store);
