/* Reading slurm.conf, gres.conf and topology.conf: lines of `Key=value`, of which the first says
 * what the line describes. */
#include <string.h>

#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"

enum {
    FILES_MAX = 1000, /* With those that are included. */
    INCLUDE_DEPTH_MAX = 16,
    HOSTS_MAX = 2000000, /* In all host lists together. */
};

struct conf_reader {
    struct slurm_files *site;
    struct arena *arena;
    enum slurm_file kind;
    struct foreign_object node_defaults, partition_defaults;
    unsigned files, depth, hosts;
};

/* Splits off the next `Key=value`. Blanks may stand around `=`, and quotes around the value. */
static bool next_pair(char **text, struct foreign_attribute *pair, GError **error)
{
    char *key = *text, *key_end = key + strcspn(key, " =");
    char *value = key_end + strspn(key_end, " ");
    if (*value != '=' || key_end == key)
        return fail(error, INVALID, "'%.*s' is not of the form Key=value", (int)strcspn(key, " "),
                    key);
    value += 1 + strspn(value + 1, " ");
    bool is_quoted = *value == '"';
    value += is_quoted;
    char *end = strchrnul(value, is_quoted ? '"' : ' ');
    if (is_quoted && !*end)
        return fail(error, INVALID, "a quotation mark is not closed");
    *text = *end ? end + 1 + strspn(end + 1, " ") : end;
    *key_end = *end = '\0';
    pair->name = key;
    pair->value = value;
    return check_plain_name(key, error);
}

static bool check_hosts(struct conf_reader *reader, const struct foreign_attribute *pair,
                        GError **error)
{
    if (!names_include("NodeName Nodes Switches", pair->name) ||
        (!*pair->value && !names_include("NodeName", pair->name)))
        return true;
    g_autoptr(Arena) arena = arena_new();
    char **names = slurm_hosts_parse(arena, pair->value, NULL);
    if (!names || !*names)
        return fail(error, INVALID, "'%s' is not a list of hosts", pair->value);
    for (; *names; names++, reader->hosts++)
        if (!check_plain_name(*names, error))
            return false;
    return reader->hosts <= HOSTS_MAX ||
           fail(error, INVALID, "the host lists have more than %d names in all", HOSTS_MAX);
}

static struct foreign_object *with_defaults(struct conf_reader *reader,
                                            struct foreign_objects *objects,
                                            struct foreign_object *defaults,
                                            struct foreign_attribute first, GError **error)
{
    if (names_include("DEFAULT", first.value))
        return defaults;
    const struct foreign_object *earlier = object_named(objects, first.value);
    if (earlier)
        return fail_null(error, INVALID, "%s is also at %s", first.value, earlier->place);
    struct foreign_object *object =
        object_add(reader->arena, objects, first.value, first.place, error);
    for (size_t i = 0; object && i < defaults->n_attributes; i++)
        attribute_set(reader->arena, object, *defaults->attributes[i], false, NULL);
    return object;
}

/* What the line describes. `first` is one of its attributes, unless `is_name`. */
static struct foreign_object *object_of(struct conf_reader *reader, struct foreign_attribute first,
                                        bool *is_name, GError **error)
{
    struct slurm_files *site = reader->site;
    struct arena *arena = reader->arena;
    *is_name = reader->kind != GRES_CONF &&
               names_include("NodeName PartitionName NodeSet SwitchName", first.name);
    if (reader->kind == GRES_CONF)
        return object_add(arena, &site->devices, "gres.conf", first.place, error);
    if (!*is_name)
        return reader->kind == SLURM_CONF && !names_include("DownNodes FrontendName", first.name)
                   ? &site->cluster
                   : object_add(arena, &site->others, first.name, first.place, error);
    if ((reader->kind == TOPOLOGY_CONF) != names_include("SwitchName", first.name))
        return fail_null(error, INVALID, "%s belongs in %s", first.name,
                         reader->kind == TOPOLOGY_CONF ? "slurm.conf" : "topology.conf");
    if (names_include("NodeName", first.name))
        return with_defaults(reader, &site->nodes, &reader->node_defaults, first, error);
    if (!names_include("PartitionName", first.name))
        return object_open(arena, reader->kind == SLURM_CONF ? &site->node_sets : &site->switches,
                           first.value, first.place, error);
    if (!check_plain_name(first.value, error))
        return NULL;
    return with_defaults(reader, &site->partitions, &reader->partition_defaults, first, error);
}

static bool read_pairs(struct conf_reader *reader, char *line, const char *place, GError **error)
{
    struct foreign_object *object = NULL;
    while (*line) {
        struct foreign_attribute pair = {.place = place};
        bool is_name = false;
        if (!next_pair(&line, &pair, error) || !check_hosts(reader, &pair, error) ||
            !(object = object ?: object_of(reader, pair, &is_name, error)) ||
            (!is_name && !attribute_set(reader->arena, object,
                                        slurm_with_credentials(reader->arena, pair), false, error)))
            return false;
    }
    return true;
}

/* Cuts off the comment, and says whether the next line continues this one. */
static bool tidy(char *line)
{
    char *to = line;
    for (const char *from = line; *from && *from != '#'; from++) {
        from += from[0] == '\\' && from[1] == '#';
        *to++ = *from;
    }
    *to = '\0';
    return g_str_has_suffix(g_strchomp(line), "\\");
}

/* The line at `*index` with those that continue it. */
static char *next_line(struct arena *arena, char **lines, unsigned *index)
{
    GString *whole = g_string_new(NULL);
    for (bool goes_on = true; goes_on && lines[*index]; ++*index) {
        char *line = lines[*index];
        goes_on = tidy(line);
        g_string_append_len(whole, line, (gssize)strlen(line) - goes_on);
    }
    return g_strstrip(arena_keep(arena, g_string_free(whole, false), g_free));
}

static bool read_file(struct conf_reader *reader, const char *path, GError **error);

/* In the name, `%c` is the cluster's. */
static bool include(struct conf_reader *reader, const char *from, const char *name, GError **error)
{
    if (reader->depth == INCLUDE_DEPTH_MAX || ++reader->files > FILES_MAX)
        return fail(error, INVALID, "files include each other, or are more than %d", FILES_MAX);
    g_autoptr(GString) path = g_string_new(name);
    const struct foreign_attribute *cluster = attribute_of(&reader->site->cluster, "ClusterName");
    g_string_replace(path, "%c", cluster ? cluster->value : "%c", 0);
    g_autofree char *folder = g_path_get_dirname(from);
    if (!g_path_is_absolute(name))
        g_string_prepend(g_string_prepend_c(path, '/'), folder);
    reader->depth++;
    bool is_read = read_file(reader, path->str, error);
    reader->depth--;
    return is_read;
}

static bool read_file(struct conf_reader *reader, const char *path, GError **error)
{
    char **lines = import_read_lines(reader->site->cli, path, error);
    for (unsigned i = 0; lines && lines[i];) {
        const char *place = import_place(reader->arena, path, i);
        char *line = next_line(reader->arena, lines, &i);
        bool includes = g_ascii_strncasecmp(line, "include ", strlen("include ")) == 0;
        if (includes ? !include(reader, path, g_strchug(line + strlen("include ")), error)
                     : !read_pairs(reader, line, place, error))
            return fail_within(error, "%s: ", place);
    }
    return lines;
}

bool slurm_read_conf(struct slurm_files *site, enum slurm_file kind, const char *path,
                     GError **error)
{
    struct conf_reader reader = {site, site->cli->arena, kind, {"DEFAULT"}, {"DEFAULT"}};
    return read_file(&reader, path, error);
}
