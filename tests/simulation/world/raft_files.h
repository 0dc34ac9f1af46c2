/* What a replica's disk holds of Raft. It outlives the replica's process. */
#pragma once

#include <glib.h>
#include <raft.h>

/* Entries in the form that libraft takes over: one array, and one batch for their bytes. */
struct raft_entry *entries_copy(const struct raft_entry *entries, size_t count);
void entries_free(struct raft_entry *entries);

void configuration_copy(const struct raft_configuration *from, struct raft_configuration *to);

/* The copy has one buffer. */
struct raft_snapshot *snapshot_copy(const struct raft_snapshot *snapshot);

struct raft_files {
    raft_term term;
    raft_id voted_for;
    struct raft_snapshot *snapshot;
    raft_index first_index;
    GArray *entries; /* Of struct raft_entry. */
};

void raft_files_init(struct raft_files *files);
void raft_files_clear(struct raft_files *files);
void raft_files_append(struct raft_files *files, const struct raft_entry *entries, size_t count);

/* Drops the entries from `index` on. */
void raft_files_truncate(struct raft_files *files, raft_index index);

/* Keeps `trailing` of the entries that the snapshot covers; with 0, no entry at all. */
void raft_files_put_snapshot(struct raft_files *files, const struct raft_snapshot *snapshot,
                             unsigned trailing);
