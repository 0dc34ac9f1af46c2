#include "sched/config/describe.h"

#include <inttypes.h>

#include "proto/base/loops.h"
#include "sched/config/values.h"

/* Settings */

static void append_setting(GString *text, const struct setting *setting)
{
    g_autofree char *key = *setting->index ? g_strdup_printf("%s[%s]", setting->key, setting->index)
                                           : g_strdup(setting->key);
    const char *quote = !*setting->attribute || !strchr(setting->value, ' ') ? ""
                        : strchr(setting->value, '\'')                       ? "\""
                                                                             : "'";
    g_string_append_printf(text, "%-31s %s%s%s%s%s\n", key, setting->attribute,
                           *setting->attribute ? "=" : "", quote, setting->value, quote);
}

static const char *default_of(const struct config *config, const struct parameter *row)
{
    if (config->fairshare.by_tree && names_include(row->names, "FSPOLICY"))
        return "DEDICATEDPS";
    return config->fairshare.by_tree && names_include(row->names, "FSWEIGHT") ? "1" : row->initial;
}

static void append_defaults(GString *text, const struct config *config)
{
    g_autoptr(Arena) arena = arena_new();
    for (const struct section *section = sections; section->title; section++) {
        for (const struct parameter *row = section->parameters; row->names; row++) {
            const char *key = proper_name(arena, row->names);
            if (row->initial && !record_find(config, key, "", ""))
                append_setting(text, &(struct setting){key, "", "", default_of(config, row)});
        }
    }
    if (!record_find(config, "RESERVATIONDEPTH", "", ""))
        append_setting(text, &(struct setting){"RESERVATIONDEPTH", "", "", "1"});
}

char *config_describe(const struct config *config, bool with_defaults)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < config->record->n_settings; i++)
        append_setting(text, config->record->settings[i]);
    if (with_defaults) {
        g_string_append(text, "# Defaults\n");
        append_defaults(text, config);
    }
    return g_string_free(text, false);
}

GHashTable *config_settings_by_name(const struct config *config, enum credential_kind kind)
{
    GHashTable *by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < config->record->n_settings; i++) {
        struct setting *setting = config->record->settings[i];
        if (!g_str_equal(setting->key, blocks[kind].key))
            continue;
        if (!g_hash_table_contains(by_name, setting->index))
            g_hash_table_insert(by_name, (char *)setting->index, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_name, setting->index), setting);
    }
    return by_name;
}

GPtrArray *config_settings_of(const struct config *config, GHashTable *by_name, const char *name)
{
    GPtrArray *own = g_hash_table_lookup(by_name, name);
    const GPtrArray *defaults = g_hash_table_lookup(by_name, DEFAULT_NAME);
    GPtrArray *settings = own ? g_ptr_array_copy(own, NULL, NULL) : g_ptr_array_new();
    for_each_pointer (struct setting, setting, defaults)
        if (!record_find(config, setting->key, name, setting->attribute))
            g_ptr_array_add(settings, setting);
    return settings;
}

/* The reference */

static void append_names(GString *text, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++)
        g_string_append_printf(text, "%s`%s`", name == each ? "" : ", ", *name);
}

static void append_form(GString *text, const struct parameter *row, bool repeats)
{
    g_autofree char *choices =
        repeats ? g_strdup("those above") : choices_format(row->choices, "`");
    g_string_append_printf(text, "%s%s%s", row->type->form, *row->type->form && *choices ? " " : "",
                           choices);
    if (row->max && row->max < INT32_MAX / 4)
        g_string_append_printf(text, ", %" PRId64 " to %" PRId64, row->min, row->max);
}

static void append_scope(GString *text, unsigned only)
{
    static const unsigned every_credential = (1u << CREDENTIAL_KINDS) - 1;
    const char *joint = only == every_credential ? NULL : " Only on ";
    for (int block = 0; joint && block < BLOCKS; block++) {
        if (only & 1u << block) {
            g_string_append_printf(text, "%s`%s`", joint, blocks[block].key);
            joint = only >> (block + 1) ? ", " : NULL;
        }
    }
    g_string_append(text, only && only != every_credential ? "." : "");
}

static void append_used(GString *text, const struct parameter *table)
{
    for (const struct parameter *row = table; row->names && row->type->form; row++) {
        if (row == table)
            g_string_append(text, "\n| Name | Value | Default | Meaning |\n|---|---|---|---|\n");
        g_string_append(text, "| ");
        append_names(text, row->names);
        g_string_append(text, " | ");
        append_form(text, row, row > table && row->choices && row->choices == row[-1].choices);
        g_string_append_printf(text, row->initial ? " | `%s` | " : " |%s | ", row->initial ?: "");
        g_string_append(text, row->doc);
        append_scope(text, row->only);
        g_string_append(text, " |\n");
    }
}

static void append_unused(GString *text, const struct parameter *table)
{
    const char *heading = "\n| Without effect | Verdict | Why |\n|---|---|---|\n";
    for (const struct parameter *row = table; row->names; row++) {
        if (row->type->form)
            continue;
        g_string_append_printf(text, "%s| ", g_steal_pointer(&heading) ?: "");
        append_names(text, row->names);
        if (row->type == &fixed_type)
            g_string_append_printf(text, " | ignored if `%.*s`, else unsupported",
                                   (int)strcspn(row->choices->names, " "), row->choices->names);
        else
            g_string_append(text, row->type == &ignored_type       ? " | ignored"
                                  : row->type == &unsupported_type ? " | unsupported"
                                                                   : " | error");
        g_string_append_printf(text, " | %s |\n", row->doc);
    }
}

static void append_table(GString *text, const char *title, const struct parameter *table)
{
    g_string_append_printf(text, "\n## %s\n", title);
    append_used(text, table);
    append_unused(text, table);
}

static void append_blocks(GString *text)
{
    g_autoptr(GString) title = g_string_new("");
    for (int block = 0; block < BLOCKS; block++) {
        g_string_append_printf(title, "%s%s", title->len ? ", " : "",
                               blocks[block].key
                                   ?: "Buckets of priority reservations: KEY[bucket] value");
        if (block + 1 == BLOCKS || blocks[block + 1].attributes != blocks[block].attributes) {
            append_table(text, title->str, blocks[block].attributes);
            g_string_truncate(title, 0);
        }
    }
}

static void append_old_keys(GString *text)
{
    g_string_append(text, "\n## Older keys\n\n| Key | Stands for |\n|---|---|\n");
    for (const struct old_key *old = old_keys; old->names; old++) {
        bool is_named = old->block == BLOCK_STANDING;
        g_string_append_printf(text, "| `%s%s` | `%s[%s] %s=` |\n", old->names,
                               is_named ? "[name]" : "", blocks[old->block].key,
                               is_named ? "name" : DEFAULT_NAME, old->attribute);
    }
}

char *config_reference(void)
{
    GString *text = g_string_new(
        "# Configuration reference\n\n"
        "`waka config reference` prints this page from the tables that the parser uses.\n"
        "[The configuration guide](../admin/configuration.md) explains the forms of values.\n"
        "Where a row has several names, any will do; `*` stands for any ending.\n");
    const struct section *section = sections;
    for (; section->title; section++)
        append_table(text, section->title, section->parameters);
    append_blocks(text);
    append_old_keys(text);
    append_table(text, "Other keys", section->parameters);
    return g_string_free(text, false);
}
