/* Gives each target the files of its corpus, with no fuzzer. */
#include "tests/fuzz/targets.h"

static void replay(const void *data)
{
    const struct target *target = data;
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "corpus", target->name, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_assert_nonnull(listing);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_test_message("%s", name);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        char *contents;
        size_t size;
        g_assert_true(g_file_get_contents(path, &contents, &size, NULL));
        g_autoptr(GBytes) input = g_bytes_new_take(contents, size);
        target->run(input);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (const struct target *target = targets; target->name; target++) {
        g_autofree char *path = g_strconcat("/fuzz/", target->name, NULL);
        g_test_add_data_func(path, target, replay);
    }
    return g_test_run();
}
