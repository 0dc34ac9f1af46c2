#include "store/marker_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "proto/error.h"

bool directory_sync(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = (fd >= 0 && fsync(fd) == 0) || fail_errno(error, "cannot sync %s", path);
    if (fd >= 0)
        close(fd);
    return synced;
}

bool marker_write(const char *directory, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return g_file_set_contents_full(path, line, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error) &&
           directory_sync(directory, error);
}

bool marker_remove(const char *directory, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return unlink(path) == 0 ? directory_sync(directory, error)
                             : fail_errno(error, "cannot remove %s", path);
}

char *marker_read(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL))
        return g_strchomp(text);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_strdup("") : NULL;
}

bool marker_check_not_diverged(const char *directory, GError **error)
{
    g_autofree char *reason = marker_read(directory, MARKER_DIVERGED);
    return !reason ||
           fail(error, WRONG_STATE,
                "%s/" MARKER_DIVERGED ": this replica has diverged (%s); replace it with "
                "a new one, under a new id",
                directory, reason);
}
