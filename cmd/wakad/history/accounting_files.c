#include "cmd/wakad/history/accounting_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cmd/lib/history/accounting_format.h"
#include "cmd/lib/history/series.h"
#include "proto/error.h"
#include "store/marker_files.h"

enum {
    BATCH_BYTES = 4 << 20
};

/* Consecutive lines of one day. */
struct day_lines {
    GByteArray *lines;
    uint64_t day;
    uint64_t last_index;
    int64_t last_s;
};

static char *path_of(const char *directory, uint64_t day)
{
    return g_strdup_printf("%s/%" PRIu64, directory, day);
}

/* A day's row is stamped with the time of its last line, and holds this. Format 1 has only the
 * size. */
struct day_file {
    int64_t size;
    uint64_t last_index;
};

static struct day_file day_file_in(struct local_row row)
{
    struct day_file file = {0};
    memcpy(&file, row.content.data, MIN(row.content.len, sizeof file));
    return file;
}

static int64_t recorded_size(struct store *store, uint64_t day)
{
    struct local_row row;
    bool is_known = local_table_next(store, LOCAL_TABLE_DAYS, day - 1, &row) && row.number == day;
    return is_known ? day_file_in(row).size : 0;
}

static void record_size(struct store *store, const struct day_lines *batch, int64_t size)
{
    struct day_file file = {size, batch->last_index};
    local_table_put(store, LOCAL_TABLE_DAYS,
                    (struct local_row){batch->day, batch->last_s, {sizeof file, (uint8_t *)&file}});
}

static void gather(struct store *store, struct day_lines *batch)
{
    batch->last_index = bookmark_get(store, BOOKMARK_LOGGED);
    uint64_t whole_index = series_whole_through(store, LOCAL_TABLE_ACCOUNTING, batch->last_index);
    struct local_row row;
    while (batch->lines->len < BATCH_BYTES &&
           local_table_next(store, LOCAL_TABLE_ACCOUNTING, batch->last_index, &row) &&
           row.number <= whole_index) {
        uint64_t day = accounting_day(row.content);
        if (batch->day && day != batch->day)
            return;
        g_byte_array_append(batch->lines, row.content.data, row.content.len);
        *batch = (struct day_lines){batch->lines, day, row.number, row.stamp};
    }
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static bool write_batch(struct store *store, const char *directory, const struct day_lines *batch,
                        GError **error)
{
    g_autofree char *path = path_of(directory, batch->day);
    if (g_mkdir_with_parents(directory, 0755) != 0)
        return fail_errno(error, "cannot create %s", directory);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    g_autoptr(FILE) file = fd >= 0 ? fdopen(fd, "w") : NULL;
    int64_t actual_size = file ? lseek(fd, 0, SEEK_END) : -1;
    if (actual_size < 0)
        return fail_errno(error, "cannot open %s", path);

    int64_t size = recorded_size(store, batch->day);
    if (actual_size < size) {
        /* Somebody has moved the file away. The new size is committed before the next call. */
        record_size(store, batch, actual_size);
        return true;
    }
    if (fseeko(file, size, SEEK_SET) != 0 ||
        fwrite(batch->lines->data, batch->lines->len, 1, file) != 1 || fflush(file) != 0 ||
        fdatasync(fd) != 0 || (size == 0 && !directory_sync(directory, NULL)))
        return fail_errno(error, "cannot write %s", path);
    record_size(store, batch, size + batch->lines->len);
    bookmark_raise(store, BOOKMARK_LOGGED, batch->last_index);
    return true;
}

bool accounting_files_write(struct store *store, const char *directory, GError **error)
{
    g_autoptr(GByteArray) lines = g_byte_array_new();
    struct day_lines batch = {lines};
    gather(store, &batch);
    return !lines->len || write_batch(store, directory, &batch, error);
}

/* A clock that was behind dates a file too early, so it also waits until its lines have left the
 * database, which goes by the order in which they were written. */
void accounting_files_trim(struct store *store, const char *directory, int64_t time_s)
{
    uint64_t dropped_index = bookmark_get(store, BOOKMARK_DROPPED + LOCAL_TABLE_ACCOUNTING);
    struct local_row row = {0};
    do {
        if (!local_table_next(store, LOCAL_TABLE_DAYS, row.number, &row) || row.stamp >= time_s)
            return;
    } while (day_file_in(row).last_index > dropped_index);
    g_autofree char *path = path_of(directory, row.number);
    if (unlink(path) == 0)
        g_message("removed %s, which is older than ACCOUNTINGKEEPTIME", path);
    local_table_delete(store, LOCAL_TABLE_DAYS, row.number);
}
