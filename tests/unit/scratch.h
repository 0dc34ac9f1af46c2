/* A temporary directory for each test. G_TEST_OPTION_ISOLATE_DIRS would do, but it leaks. */
#pragma once

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

static inline int scratch_remove_one(const char *path, const struct stat *status, int type,
                                     struct FTW *walk)
{
    return remove(path);
}

static inline void scratch_remove(void *directory)
{
    g_assert_no_errno(nftw(directory, scratch_remove_one, 16, FTW_DEPTH | FTW_PHYS));
    g_free(directory);
}

/* A new directory, which is removed after the running test, but before its fixture's tear-down. */
static inline const char *scratch_directory(void)
{
    char *directory = g_dir_make_tmp("waka-XXXXXX", NULL);
    g_assert_nonnull(directory);
    g_test_queue_destroy(scratch_remove, directory);
    return directory;
}
