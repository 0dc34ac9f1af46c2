#include "cmd/lib/commands/slurm/accounting/word_sets.h"

#include <grp.h>
#include <pwd.h>

#include "proto/base/idioms.h"

void word_set_add(struct arena *arena, GHashTable **set, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (char **word = arena_words(arena, g_strsplit(valid, ",", -1)); *word; word++) {
        if (!*g_strstrip(*word))
            continue;
        *set = *set ?: arena_table(arena, g_str_hash, g_str_equal);
        g_hash_table_add(*set, *word);
    }
}

GHashTable *word_set_of_option(struct arena *arena, const struct arguments *arguments,
                               const char *name)
{
    GHashTable *set = NULL;
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct option_spec *spec = arguments->options[i].spec;
        if (g_strcmp0(spec->same_as ?: spec->name, name) == 0)
            word_set_add(arena, &set, arguments->options[i].value);
    }
    return set;
}

static GHashTable *with_names_for_numbers(struct arena *arena, GHashTable *typed, bool are_groups)
{
    GHashTable *set = NULL;
    g_autoptr(GList) words = typed ? g_hash_table_get_keys(typed) : NULL;
    for (const GList *word = words; word; word = word->next) {
        guint64 id;
        bool is_number = g_ascii_string_to_unsigned(word->data, 10, 0, UINT32_MAX, &id, NULL);
        const struct passwd *user = is_number && !are_groups ? getpwuid(id) : NULL;
        const struct group *group = is_number && are_groups ? getgrgid(id) : NULL;
        word_set_add(arena, &set, user ? user->pw_name : group ? group->gr_name : word->data);
    }
    return set;
}

GHashTable *word_set_of_users(struct arena *arena, const struct arguments *arguments,
                              const char *name)
{
    return with_names_for_numbers(arena, word_set_of_option(arena, arguments, name), false);
}

GHashTable *word_set_of_groups(struct arena *arena, const struct arguments *arguments,
                               const char *name)
{
    return with_names_for_numbers(arena, word_set_of_option(arena, arguments, name), true);
}

char **word_set_list(struct arena *arena, GHashTable *set, size_t *count)
{
    g_autoptr(GList) words =
        g_list_sort(set ? g_hash_table_get_keys(set) : NULL, (GCompareFunc)strcmp);
    char **list = arena_array(arena, char *, g_list_length(words) + 1);
    *count = 0;
    for (const GList *word = words; word; word = word->next)
        list[(*count)++] = word->data;
    return list;
}

const char *word_set_only(GHashTable *set)
{
    g_autoptr(GList) words = set ? g_hash_table_get_keys(set) : NULL;
    return words && !words->next ? words->data : NULL;
}

bool word_set_allows_cluster(GHashTable *set, const struct cli *cli)
{
    return word_set_allows(set, "all") || word_set_allows(set, "-1") ||
           word_set_allows(set, cli->cluster_name);
}
