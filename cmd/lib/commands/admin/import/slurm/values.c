#include "cmd/lib/commands/admin/import/slurm/values.h"

#include <string.h>

#include "cmd/lib/commands/slurm/text/sizes.h"
#include "cmd/lib/commands/slurm/text/times.h"
#include "sched/config/table.h"
#include "sched/text/units.h"

const char *slurm_as_time(struct arena *arena, const char *value)
{
    int64_t duration_s;
    return slurm_duration_parse(value, &duration_s, NULL) && duration_s < DURATION_INFINITE_S
               ? arena_keep(arena, duration_format_hours(duration_s), g_free)
               : NULL;
}

const char *slurm_as_seconds(struct arena *arena, const char *value)
{
    guint64 duration_s;
    return g_ascii_string_to_unsigned(value, 10, 0, INT32_MAX, &duration_s, NULL)
               ? arena_keep(arena, duration_format_hours((int64_t)duration_s), g_free)
               : NULL;
}

const char *slurm_as_size(struct arena *arena, const char *value)
{
    uint64_t size_mb;
    return slurm_size_parse(value, &size_mb, NULL) && size_mb
               ? arena_keep(arena, size_format(size_mb), g_free)
               : NULL;
}

const char *slurm_as_names(struct arena *arena, const char *value)
{
    char **names = import_split(arena, value);
    for (char **name = names; *name; name++)
        if (!is_plain_name(*name))
            return NULL;
    return *names ? arena_keep(arena, g_strjoinv(",", names), g_free) : NULL;
}

const char *slurm_as_name(struct arena *arena, const char *value)
{
    return is_plain_name(value) ? value : NULL;
}

const char *slurm_as_credential(struct arena *arena, const char *value)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    bool is_keyword = names_include("default all", lower + strspn(lower, "+-"));
    return is_keyword || !g_str_equal(lower, value)
               ? arena_printf(arena, "%s%s", lower, is_keyword ? "_" : "")
               : value;
}

struct foreign_attribute slurm_with_credentials(struct arena *arena,
                                                struct foreign_attribute attribute)
{
    bool is_list = names_include("AllowAccounts AllowQos", attribute.name)
                       ? !names_include("ALL", attribute.value)
                       : names_include("Account DefaultAccount Coordinator DenyAccounts QOS "
                                       "QosLevel DefaultQOS DenyQos Preempt",
                                       attribute.name);
    if (!is_list)
        return attribute;
    if (!strchr(attribute.value, ',')) {
        attribute.value = slurm_as_credential(arena, attribute.value);
        return attribute;
    }
    GString *list = g_string_new(NULL);
    for (char **name = import_split(arena, attribute.value); *name; name++)
        g_string_append_printf(list, "%s%s", list->len ? "," : "",
                               slurm_as_credential(arena, *name));
    attribute.value = arena_keep(arena, g_string_free(list, false), g_free);
    return attribute;
}

void slurm_report_renaming(struct import_writer *writer, const struct foreign_object *object)
{
    if (names_include("default_ all_", object->name))
        import_lose(writer, &(struct foreign_attribute){"Name", object->name, object->place},
                    "without the _ it is a keyword here, so jobs must name it with the _");
}

int64_t slurm_number_of(const struct foreign_object *object, const char *names, int64_t usual)
{
    const struct foreign_attribute *attribute = attribute_of(object, names);
    gint64 number = usual;
    if (attribute)
        g_ascii_string_to_signed(attribute->value, 10, 0, UINT32_MAX, &number, NULL);
    return number;
}

int64_t slurm_time_of(const struct foreign_object *object, const char *names, int64_t usual)
{
    const struct foreign_attribute *attribute = attribute_of(object, names);
    int64_t duration_s;
    return attribute && slurm_duration_parse(attribute->value, &duration_s, NULL) ? duration_s
                                                                                  : usual;
}

const char *slurm_as_gres(struct arena *arena, const char *name)
{
    char *type = arena_keep(arena, g_ascii_strdown(name, -1), g_free);
    const char *base = strsep(&type, ":");
    if (names_include("mps shard", base) || !is_plain_name(base) || (type && !is_plain_name(type)))
        return NULL;
    return arena_printf(arena, "%s%s%s", g_str_equal(base, "gpu") ? "gpus" : base, type ? ":" : "",
                        type ?: "");
}

bool slurm_list_has(const struct foreign_attribute *list, const char *names)
{
    g_auto(GStrv) pieces = g_strsplit(list ? list->value : "", ",", -1);
    for (char **piece = pieces; *piece; piece++)
        if (names_include(names, g_strstrip(*piece)))
            return true;
    return false;
}
