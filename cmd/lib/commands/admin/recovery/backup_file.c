#include "cmd/lib/commands/admin/recovery/backup_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/idioms.h"
#include "store/marker_files.h"

#define MAGIC "waka-backup "

enum {
    FORMAT_WITHOUT_HISTORY = 1, /* Which 0.1.0 can restore. */
    FORMAT = 2,
    HEADER_BYTES_MAX = 64,
    DIGEST_BYTES = 32,
};

struct backup_writer {
    const char *path;
    char *partial_path;
    FILE *file;
    GChecksum *checksum;
};

static bool begins_as_backup(const char *path)
{
    char start[sizeof MAGIC] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool matches = fgets(start, sizeof start, file) && g_str_equal(start, MAGIC);
    fclose(file);
    return matches;
}

/* An empty file is what mktemp makes. */
static bool check_replaceable(const char *path, GError **error)
{
    struct stat old;
    if (lstat(path, &old) != 0)
        return true;
    if (!S_ISREG(old.st_mode))
        return fail(error, INVALID, "%s is not a regular file, so it is not replaced", path);
    return !old.st_size || begins_as_backup(path) ||
           fail(error, INVALID, "%s is not a backup that you can read, so it is not replaced",
                path);
}

static void close_writer(void *data)
{
    struct backup_writer *writer = data;
    fclose(writer->file);
    unlink(writer->partial_path);
}

struct backup_writer *backup_writer_new(struct arena *arena, const char *path, int64_t taken_s,
                                        bool with_history, GError **error)
{
    if (!check_replaceable(path, error))
        return NULL;
    struct backup_writer *writer = arena_struct(
        arena, struct backup_writer, path, arena_printf(arena, "%s.partial-XXXXXX", path),
        .checksum =
            arena_keep(arena, g_checksum_new(G_CHECKSUM_SHA256), (GDestroyNotify)g_checksum_free));
    int fd = g_mkstemp_full(writer->partial_path, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0 || !(writer->file = fdopen(fd, "w")))
        return fail_errno_null(error, "cannot write %s", path);
    arena_keep(arena, writer, close_writer);
    g_autofree char *header = g_strdup_printf(
        MAGIC "%d %" PRId64 "\n", with_history ? FORMAT : FORMAT_WITHOUT_HISTORY, taken_s);
    return backup_writer_add(writer, header, strlen(header), error) ? writer : NULL;
}

bool backup_writer_add(struct backup_writer *writer, const void *data, size_t size, GError **error)
{
    g_checksum_update(writer->checksum, data, (gssize)size);
    return fwrite(data, 1, size, writer->file) == size ||
           fail_errno(error, "cannot write %s", writer->path);
}

bool backup_writer_finish(struct backup_writer *writer, GError **error)
{
    uint8_t digest[DIGEST_BYTES];
    size_t size = sizeof digest;
    g_checksum_get_digest(writer->checksum, digest, &size);
    if (fwrite(digest, 1, size, writer->file) != size || fflush(writer->file) != 0 ||
        fsync(fileno(writer->file)) != 0 || rename(writer->partial_path, writer->path) != 0)
        return fail_errno(error, "cannot write %s", writer->path);
    g_autofree char *directory = g_path_get_dirname(writer->path);
    return directory_sync(directory, error);
}

static bool ends_with_its_digest(const char *data, size_t size)
{
    uint8_t digest[DIGEST_BYTES];
    size_t digest_size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    /* GLib counts one call's bytes in 32 bits. */
    for (size_t done = 0, step; (step = MIN(size - DIGEST_BYTES - done, 1 << 24)); done += step)
        g_checksum_update(checksum, (const uint8_t *)data + done, (gssize)step);
    g_checksum_get_digest(checksum, digest, &digest_size);
    return memcmp(digest, data + size - DIGEST_BYTES, DIGEST_BYTES) == 0;
}

static bool check(const char *data, size_t size, size_t *header_size, int64_t *taken_s,
                  GError **error)
{
    g_autofree char *header = g_strndup(data, MIN(size, HEADER_BYTES_MAX));
    if (!g_str_has_prefix(header, MAGIC))
        return fail(error, INVALID, "it is not a Waka backup");
    char *rest;
    uint64_t format = g_ascii_strtoull(header + strlen(MAGIC), &rest, 10);
    if (format > FORMAT)
        return fail(error, INVALID,
                    "it has format %" PRIu64 ", newer than this version of Waka reads (%d)", format,
                    FORMAT);
    *taken_s = g_ascii_strtoll(rest, &rest, 10);
    *header_size = rest + 1 - header;
    return (*rest == '\n' && size >= *header_size + DIGEST_BYTES &&
            ends_with_its_digest(data, size)) ||
           fail(error, INVALID, "the backup is damaged or cut short: its checksum is wrong");
}

GBytes *backup_file_read(const char *path, int64_t *taken_s, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return NULL;
    g_autoptr(GBytes) all = g_mapped_file_get_bytes(file);
    size_t size = g_bytes_get_size(all), header_size = 0;
    if (check(g_bytes_get_data(all, NULL) ?: "", size, &header_size, taken_s, error))
        return g_bytes_new_from_bytes(all, header_size, size - header_size - DIGEST_BYTES);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}
