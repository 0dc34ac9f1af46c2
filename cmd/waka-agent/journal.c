#include "cmd/waka-agent/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "proto/base/finished_runs.h"
#include "proto/base/idioms.h"

#define NEW_FILE "finished"
#define OLD_FILE "finished.old"

enum {
    FILE_BYTES_MAX = 32 << 20,
    PAGE_BYTES = 256 << 10,
};

struct journal {
    const struct spool *spool;
    int fd;
    uint64_t size; /* Of the whole records in the new file. */
};

/* Empty if there is no such file. */
static GBytes *map_file(const struct spool *spool, const char *name)
{
    g_autofree char *path = g_build_filename(spool->path, name, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

/* Steps over the record at `offset`; false if there is no whole one. */
static bool take_record(GBytes *file, uint64_t *offset, ProtobufCBinaryData *record)
{
    uint32_t size;
    const uint8_t *head = g_bytes_get_size(file) < sizeof size
                              ? NULL
                              : g_bytes_get_region(file, 1, *offset, sizeof size);
    if (!head)
        return false;
    memcpy(&size, head, sizeof size);
    record->len = GUINT32_FROM_BE(size);
    record->data = (uint8_t *)g_bytes_get_region(file, 1, *offset + sizeof size, record->len);
    if (!record->len || !record->data)
        return false;
    *offset += sizeof size + record->len;
    return true;
}

static bool open_new_file(struct journal *journal, GError **error)
{
    g_autoptr(GBytes) file = map_file(journal->spool, NEW_FILE);
    ProtobufCBinaryData record;
    for (journal->size = 0; take_record(file, &journal->size, &record);)
        continue;
    int fd = openat(journal->spool->fd, NEW_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (journal->fd >= 0)
        close(journal->fd);
    journal->fd = fd;
    return (fd >= 0 && ftruncate(fd, (off_t)journal->size) == 0) ||
           fail_errno(error, "open %s/" NEW_FILE, journal->spool->path);
}

struct journal *journal_open(const struct spool *spool, GError **error)
{
    struct journal *journal = new_struct(struct journal, .spool = spool, .fd = -1);
    if (!open_new_file(journal, error))
        g_clear_pointer(&journal, journal_close);
    return journal;
}

void journal_close(struct journal *journal)
{
    if (journal->fd >= 0)
        close(journal->fd);
    g_free(journal);
}

static bool make_room(struct journal *journal, GError **error)
{
    if (journal->size >= FILE_BYTES_MAX) {
        if (renameat(journal->spool->fd, NEW_FILE, journal->spool->fd, OLD_FILE) != 0)
            return fail_errno(error, "rename %s/" NEW_FILE, journal->spool->path);
    } else if (journal->fd >= 0) {
        return true;
    }
    return open_new_file(journal, error);
}

/* The next record overwrites whatever a failed write has left. */
bool journal_add(struct journal *journal, const Waka__FinishedRun *finished, GError **error)
{
    if (!make_room(journal, error))
        return false;
    g_autoptr(GByteArray) record = g_bytes_unref_to_array(message_pack(finished));
    uint32_t size = GUINT32_TO_BE(record->len);
    g_byte_array_prepend(record, (const uint8_t *)&size, sizeof size);
    if (pwrite(journal->fd, record->data, record->len, (off_t)journal->size) != record->len)
        return fail_errno(error, "write %s/" NEW_FILE, journal->spool->path);
    journal->size += record->len;
    return true;
}

/* Leaves `offset` at the end of the file, unless the page is full. */
static void read_file(GBytes *file, struct arena *arena, const Waka__LogPosition *known,
                      uint64_t *offset, Waka__FinishedRuns *page)
{
    size_t bytes = 0;
    ProtobufCBinaryData record;
    while (page->n_runs < FINISHED_RUNS_PER_PAGE && bytes < PAGE_BYTES) {
        if (!take_record(file, offset, &record)) {
            *offset = g_bytes_get_size(file);
            return;
        }
        scoped_message const Waka__FinishedRun *finished =
            message_unpack(&waka__finished_run__descriptor, record.data, record.len);
        if (!finished || !finished->dropped || !position_is_after(finished->dropped, known))
            continue;
        arena_append(arena, page, runs,
                     arena_keep(arena, message_ref(finished), (GDestroyNotify)message_unref));
        bytes += record.len;
    }
}

/* The cursor is an offset into the two files, as if they were one. */
Waka__FinishedRuns *journal_read(const struct journal *journal, struct arena *arena,
                                 const Waka__LogPosition *known, uint64_t *cursor)
{
    Waka__FinishedRuns *page = arena_message(arena, waka__finished_runs);
    g_autoptr(GBytes) old = map_file(journal->spool, OLD_FILE);
    if (*cursor < g_bytes_get_size(old))
        read_file(old, arena, known, cursor, page);
    if (page->n_runs)
        return page;
    g_autoptr(GBytes) new = map_file(journal->spool, NEW_FILE);
    uint64_t offset = *cursor - g_bytes_get_size(old);
    read_file(new, arena, known, &offset, page);
    *cursor = g_bytes_get_size(old) + offset;
    return page;
}
