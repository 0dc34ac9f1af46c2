#include "sched/rules/config/changeparam.h"

#include "sched/rules/config/versions.h"

size_t config_count_changes(const struct model *model)
{
    size_t count = 0;
    for (uint64_t number = model->cluster->config_version; number;) {
        const Waka__ConfigVersion *version = config_version(model, number);
        if (version && g_str_has_prefix(version->cause, CAUSE_CHANGED)) {
            count++;
            number--;
        } else if (version && g_str_has_prefix(version->cause, CAUSE_ACCOUNT)) {
            number--;
        } else if (version && g_str_has_prefix(version->cause, CAUSE_ROLLED_BACK)) {
            uint64_t source =
                g_ascii_strtoull(version->cause + strlen(CAUSE_ROLLED_BACK), NULL, 10);
            number = MIN(source, number - 1);
        } else {
            break;
        }
    }
    return MIN(count, model->config->record->n_lines);
}

/* A setting as strings to compare. One that adds to a list has a string for each entry, so that
 * `USERLIST=ann,bob` is seen to hold `USERLIST=bob`. */
static char **entries_of(const struct setting *setting)
{
    char **entries = g_strsplit_set(setting->value, setting->accumulates ? "," : "", -1);
    if (!*entries) {
        g_free(entries);
        entries = g_strdupv((char *[]){"", NULL});
    }
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *value = *entry;
        *entry = g_strjoin("\n", setting->key, setting->index, setting->attribute, value, NULL);
    }
    return entries;
}

/* Only of the settings whose index is in the set `indexes`. */
static GHashTable *all_entries(const struct record *record, GHashTable *indexes)
{
    GHashTable *all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < record->n_settings; i++) {
        if (!g_hash_table_contains(indexes, record->settings[i]->index))
            continue;
        g_autofree char **entries = entries_of(record->settings[i]);
        for (char **entry = entries; *entry; entry++)
            g_hash_table_add(all, *entry);
    }
    return all;
}

static bool is_among(const struct setting *setting, GHashTable *all)
{
    g_auto(GStrv) entries = entries_of(setting);
    for (char **entry = entries; *entry; entry++)
        if (!g_hash_table_contains(all, *entry))
            return false;
    return true;
}

/* `CLASSCFG[name]` makes a class even if it sets nothing. */
static bool loses_class(const Waka__ConfigLine *line, const struct config *current,
                        const struct config *proposed)
{
    return g_str_equal(line->key, "CLASSCFG") && config_has_class(current, line->index) &&
           !config_has_class(proposed, line->index);
}

GPtrArray *config_lost_changes(const struct model *model, const struct config *proposed)
{
    const struct record *record = model->config->record;
    size_t first = record->n_lines - config_count_changes(model);
    GPtrArray *lost = g_ptr_array_new();
    if (first == record->n_lines)
        return lost;

    g_autoptr(GHashTable) changes = g_hash_table_new(NULL, NULL);
    for (size_t i = first; i < record->n_lines; i++)
        g_hash_table_add(changes, record->lines[i]);
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < record->n_settings; i++)
        if (g_hash_table_contains(changes, record->settings[i]->line))
            g_hash_table_add(indexes, (char *)record->settings[i]->index);
    g_autoptr(GHashTable) kept = all_entries(proposed->record, indexes);
    for (size_t i = 0; i < record->n_settings; i++) {
        const struct setting *setting = record->settings[i];
        if (g_hash_table_contains(changes, setting->line) && !is_among(setting, kept))
            g_hash_table_remove(changes, setting->line);
    }
    for (size_t i = first; i < record->n_lines; i++)
        if (!g_hash_table_contains(changes, record->lines[i]) ||
            loses_class(record->lines[i], model->config, proposed))
            g_ptr_array_add(lost, record->lines[i]);
    return lost;
}
