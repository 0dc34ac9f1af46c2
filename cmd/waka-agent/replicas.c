#include "cmd/waka-agent/replicas.h"

#include "proto/net/socket.h"

/* Beside the spool, which a host that only submits does not have. */
static char *file_of(const struct agent_settings *settings)
{
    return g_strconcat(settings->spool, ".replicas", NULL);
}

static char *read_file(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static void add_new(GPtrArray *list, char *const *addresses)
{
    for (; *addresses; addresses++)
        if (address_split(*addresses, NULL, NULL, NULL) &&
            !g_ptr_array_find_with_equal_func(list, *addresses, g_str_equal, NULL))
            g_ptr_array_add(list, g_strdup(*addresses));
}

/* Begins with `first`, unless that is NULL. The rest keep their order round the ring, so that the
 * agents of a dead replica do not pass over those that are new. */
static GStrv make_list(const struct agent_settings *settings, const char *lines, const char *first)
{
    g_auto(GStrv) learned = g_strsplit(lines, "\n", -1);
    GPtrArray *list = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    add_new(list, (char *[]){(char *)first, NULL});
    for (char **address = learned; *address; address++)
        if (g_strcmp0(*address, first) == 0)
            add_new(list, address);
    add_new(list, learned);
    add_new(list, settings->replicas);
    return (GStrv)g_ptr_array_free(list, FALSE);
}

GStrv replicas_recall(const struct agent_settings *settings)
{
    g_autofree char *path = file_of(settings);
    g_autofree char *lines = read_file(path);
    return make_list(settings, lines, NULL);
}

GStrv replicas_learn(const struct agent_settings *settings, const char *current,
                     const Waka__Addresses *addresses)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < addresses->n_replicas; i++)
        g_string_append_printf(lines, "%s\n", addresses->replicas[i]);
    g_autofree char *path = file_of(settings);
    g_autofree char *kept = read_file(path);
    g_autoptr(GError) error = NULL;
    if (!g_str_equal(kept, lines->str) && !g_file_set_contents(path, lines->str, -1, &error))
        g_warning("cannot keep the replicas' addresses: %s", error->message);
    return make_list(settings, lines->str, current);
}
