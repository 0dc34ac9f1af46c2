#include "cmd/lib/daemon/device_files.h"

#include <inttypes.h>
#include <string.h>

#include "proto/arena.h"

static bool add_file(struct agent_settings *settings, const char *resource, const char *path,
                     GError **error)
{
    for (size_t i = 0; i < settings->device_count; i++)
        if (g_str_equal(settings->devices[i].path, path))
            return fail(error, INVALID, "device_files: %s is there twice", path);
    settings->devices = arena_grow(settings->arena, settings->devices, settings->device_count,
                                   sizeof *settings->devices);
    settings->devices[settings->device_count++] = (struct device_file){
        arena_printf(settings->arena, "%s", resource), arena_printf(settings->arena, "%s", path)};
    return true;
}

/* A path may have one range of numbers. */
static bool add_files(struct agent_settings *settings, const char *resource, const char *path,
                      GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\[(\\d{1,3})-(\\d{1,3})]", path, 0, 0);
    bool has_range = g_strv_length(parts) == 4;
    guint64 first = has_range ? g_ascii_strtoull(parts[1], NULL, 10) : 0;
    guint64 last = has_range ? g_ascii_strtoull(parts[2], NULL, 10) : 0;
    if (!*resource || strchr(resource, ':') || *path != '/' || first > last ||
        (!has_range && strchr(path, '[')))
        return fail(error, INVALID,
                    "device_files: '%s' is not as in gpus=/dev/nvidia[0-3], with no type", path);
    if (!has_range)
        return add_file(settings, resource, path, error);
    for (guint64 number = first; number <= last; number++) {
        g_autofree char *each =
            g_strdup_printf("%s%0*" PRIu64 "%s", parts[0], (int)strlen(parts[1]), number, parts[3]);
        if (!add_file(settings, resource, each, error))
            return false;
    }
    return true;
}

/* Gives the next files that have the resource's name its type too. */
static bool claim_files(struct agent_settings *settings, const Waka__Gres *gres, bool *is_claimed,
                        GError **error)
{
    size_t base_length = strcspn(gres->name, ":"), count = 0;
    bool has_files = false;
    for (size_t i = 0; i < settings->device_count && count < gres->count; i++) {
        char **resource = &settings->devices[i].resource;
        if (strcspn(*resource, ":") != base_length ||
            strncmp(*resource, gres->name, base_length) != 0)
            continue;
        has_files = true;
        if (is_claimed[i])
            continue;
        *resource = gres->name;
        is_claimed[i] = true;
        count++;
    }
    return !has_files || count == gres->count ||
           fail(error, INVALID, "device_files: gres has %s=%u, and there are files for %zu of them",
                gres->name, gres->count, count);
}

bool device_files_read(GStrv words, struct agent_settings *settings, GError **error)
{
    const char *resource = "";
    for (char **word = words; *word; word++) {
        char *equals = **word == '/' ? NULL : strchr(*word, '=');
        if (equals) {
            *equals = '\0';
            resource = *word;
        }
        if (!add_files(settings, resource, equals ? equals + 1 : *word, error))
            return false;
    }
    g_autofree bool *is_claimed = g_new0(bool, settings->device_count + 1);
    for (size_t i = 0; i < settings->gres_count; i++)
        if (!claim_files(settings, settings->gres[i], is_claimed, error))
            return false;
    for (size_t i = 0; i < settings->device_count; i++)
        if (!is_claimed[i])
            return fail(error, INVALID, "device_files: gres has too few %s to include %s",
                        settings->devices[i].resource, settings->devices[i].path);
    return true;
}
