/* Reads a site's configuration file, and those that it includes, for sending to the cluster. */
#include "cmd/lib/commands/admin/config/config.h"

struct include_collector {
    struct cli *cli;
    Waka__ApplyConfig *request;
};

static const Waka__ConfigFile *add_file(void *data, const char *path, GError **error)
{
    struct include_collector *collector = data;
    struct arena *arena = collector->cli->arena;
    GBytes *text = cli_read(collector->cli, path, CONFIG_BYTES_MAX, error);
    if (!text)
        return NULL;
    Waka__ConfigFile *file = arena_add(arena, collector->request, files);
    file->name = arena_keep(arena, g_utf8_make_valid(path ?: "stdin", -1), g_free);
    file->text = binary_of_bytes(text);
    return file;
}

/* Such as what a shell makes of `<(COMMAND)`: the path means nothing to a later command. */
static bool names_a_descriptor(const char *path)
{
    return g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/") ||
           g_str_equal(path, "/dev/stdin");
}

bool site_files_read(struct cli *cli, const char *path, struct site_files *files, GError **error)
{
    waka__apply_config__init(&files->request);
    struct include_collector collector = {cli, &files->request};
    bool is_input = g_str_equal(path, "-");
    const Waka__ConfigFile *main_file = add_file(&collector, is_input ? NULL : path, error);
    if (!main_file)
        return false;
    if (!is_input && !names_a_descriptor(path))
        files->request.path = binary_of_string(
            arena_keep(cli->arena, g_canonicalize_filename(path, cli->directory), g_free));
    files->config =
        arena_keep(cli->arena, config_read(main_file, (struct includer){add_file, &collector}),
                   (GDestroyNotify)config_free);
    return true;
}
