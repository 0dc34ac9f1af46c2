#include "tests/simulation/world/raft_files.h"

#include "tests/simulation/world/world.h"

struct raft_entry *entries_copy(const struct raft_entry *entries, size_t count)
{
    if (!count)
        return NULL;
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += entries[i].buf.len;
    struct raft_entry *copies = raft_malloc(count * sizeof *copies);
    char *batch = raft_malloc(size), *next = batch;
    for (size_t i = 0; i < count; i++) {
        copies[i] = (struct raft_entry){
            entries[i].term, entries[i].type, {next, entries[i].buf.len}, batch};
        next = mempcpy(next, entries[i].buf.base, entries[i].buf.len);
    }
    return copies;
}

void entries_free(struct raft_entry *entries)
{
    if (entries)
        raft_free(entries->batch);
    raft_free(entries);
}

void configuration_copy(const struct raft_configuration *from, struct raft_configuration *to)
{
    raft_configuration_init(to);
    for (unsigned i = 0; i < from->n; i++)
        raft_configuration_add(to, from->servers[i].id, from->servers[i].address,
                               from->servers[i].role);
}

struct raft_snapshot *snapshot_copy(const struct raft_snapshot *snapshot)
{
    size_t size = 0;
    for (unsigned i = 0; i < snapshot->n_bufs; i++)
        size += snapshot->bufs[i].len;
    struct raft_snapshot *copy = raft_malloc(sizeof *copy);
    *copy = *snapshot;
    configuration_copy(&snapshot->configuration, &copy->configuration);
    copy->n_bufs = 1;
    copy->bufs = raft_malloc(sizeof *copy->bufs);
    *copy->bufs = (struct raft_buffer){raft_malloc(size), size};
    char *next = copy->bufs->base;
    for (unsigned i = 0; i < snapshot->n_bufs; i++)
        next = mempcpy(next, snapshot->bufs[i].base, snapshot->bufs[i].len);
    return copy;
}

static void free_snapshot(struct raft_snapshot *snapshot)
{
    raft_configuration_close(&snapshot->configuration);
    raft_free(snapshot->bufs->base);
    raft_free(snapshot->bufs);
    raft_free(snapshot);
}

static void clear_entry(void *entry)
{
    g_free(((struct raft_entry *)entry)->buf.base);
}

void raft_files_init(struct raft_files *files)
{
    *files = (struct raft_files){.first_index = 1,
                                 .entries = g_array_new(FALSE, FALSE, sizeof(struct raft_entry))};
    g_array_set_clear_func(files->entries, clear_entry);
}

void raft_files_clear(struct raft_files *files)
{
    g_clear_pointer(&files->snapshot, free_snapshot);
    g_clear_pointer(&files->entries, g_array_unref);
}

void raft_files_append(struct raft_files *files, const struct raft_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct raft_entry entry = entries[i];
        entry.buf.base = g_memdup2(entry.buf.base, entry.buf.len);
        g_array_append_val(files->entries, entry);
    }
}

void raft_files_truncate(struct raft_files *files, raft_index index)
{
    g_assert(index >= files->first_index);
    if (index - files->first_index < files->entries->len)
        g_array_set_size(files->entries, index - files->first_index);
}

static void check_members(const struct raft_files *files, const struct raft_snapshot *snapshot)
{
    for (unsigned i = 0; i < files->entries->len; i++) {
        raft_index index = files->first_index + i;
        if (g_array_index(files->entries, struct raft_entry, i).type == RAFT_CHANGE &&
            index > snapshot->configuration_index && index <= snapshot->index)
            breach("a snapshot of index %llu lacks the change of members at %llu", snapshot->index,
                   index);
    }
}

void raft_files_put_snapshot(struct raft_files *files, const struct raft_snapshot *snapshot,
                             unsigned trailing)
{
    if (trailing)
        check_members(files, snapshot);
    g_clear_pointer(&files->snapshot, free_snapshot);
    files->snapshot = snapshot_copy(snapshot);
    if (!trailing) {
        g_array_set_size(files->entries, 0);
        files->first_index = snapshot->index + 1;
    } else if (snapshot->index + 1 > files->first_index + trailing) {
        unsigned count = snapshot->index + 1 - trailing - files->first_index;
        g_array_remove_range(files->entries, 0, count);
        files->first_index += count;
    }
}
