#include "cmd/lib/commands/admin/import/writer.h"

#include <string.h>

#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/config/parse.h"
#include "sched/config/table.h"

/* Of those with one reason, in the text. JSON has them all. */
enum {
    LIKE_LOSSES_SHOWN = 20
};

static void free_text(void *text)
{
    g_string_free(text, true);
}

struct import_writer import_begin(struct arena *arena, const char *from)
{
    struct import_writer writer = {arena, arena_keep(arena, g_string_new(NULL), free_text),
                                   .reported = arena_table(arena, g_str_hash, g_str_equal)};
    import_write(&writer, "# Imported from %s.\n", from);
    return writer;
}

void import_lose(struct import_writer *writer, struct foreign_attribute *attribute, const char *why)
{
    if (!attribute)
        return;
    attribute->is_taken = true;
    char *key = arena_printf(writer->arena, "%s %s %s", attribute->place, attribute->name, why);
    if (!g_hash_table_add(writer->reported, key))
        return;
    struct import_loss loss = {attribute->place,
                               arena_printf(writer->arena, "%s %s = %s", writer->subject,
                                            attribute->name, attribute->value),
                               why};
    arena_append(writer->arena, writer, losses, loss);
}

const char *import_as_count(struct arena *arena, const char *value)
{
    return g_ascii_string_to_unsigned(value, 10, 1, INT32_MAX, NULL, NULL) ? value : NULL;
}

const char *import_as_path(struct arena *arena, const char *value)
{
    return *value == '/' && !strpbrk(value, " #\"") ? value : NULL;
}

void import_put(struct import_writer *writer, struct foreign_attribute *attribute,
                const char *before, import_converter *convert)
{
    if (!attribute)
        return;
    const char *value = convert(writer->arena, attribute->value);
    if (value)
        import_write(writer, "%s%s", before, value);
    else
        import_lose(writer, attribute, "Waka cannot take that value");
    attribute->is_taken = true;
}

static void map_one(struct import_writer *writer, struct foreign_attribute *attribute,
                    const struct import_mapping *row)
{
    if (row->waka)
        import_put(writer, attribute, row->waka, row->convert);
    if (row->usual && names_include(row->usual, attribute->value))
        attribute->is_taken = true;
    else if (row->why)
        import_lose(writer, attribute, row->why);
}

void import_map(struct import_writer *writer, const struct foreign_object *object,
                const struct import_mapping *mappings)
{
    for (size_t i = 0; i < object->n_attributes; i++) {
        struct foreign_attribute *attribute = object->attributes[i];
        for (const struct import_mapping *row = mappings; row->names && !attribute->is_taken; row++)
            if (names_include(row->names, attribute->name))
                map_one(writer, attribute, row);
    }
}

void import_map_rest(struct import_writer *writer, const struct foreign_object *object,
                     const struct import_mapping *mappings)
{
    import_map(writer, object, mappings);
    for (size_t i = 0; i < object->n_attributes; i++)
        if (!object->attributes[i]->is_taken)
            import_lose(writer, object->attributes[i], "Waka has nothing like it");
}

static json_t *loss_json(struct import_loss loss)
{
    return json_pack("{so so so}", "place", json_text(loss.place), "setting",
                     json_text(loss.setting), "why", json_text(loss.why));
}

/* The losses stay with the file, and are seen even when it is redirected. */
static void print_losses(struct cli *cli, const struct import_writer *writer)
{
    GHashTable *counts = arena_table(cli->arena, g_str_hash, g_str_equal);
    for (size_t i = 0; i < writer->n_losses; i++) {
        const struct import_loss *loss = &writer->losses[i];
        size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, loss->why));
        g_hash_table_insert(counts, (char *)loss->why, GSIZE_TO_POINTER(before + 1));
        if (before > LIKE_LOSSES_SHOWN)
            continue;
        const char *line = cli_one_line(
            cli,
            arena_printf(cli->arena, "%s: %s: %s%s", loss->place, loss->setting, loss->why,
                         before == LIKE_LOSSES_SHOWN ? " (--json lists any more of these)" : ""));
        cli_print(cli, "%s#   %s\n", i ? "" : "\n# Not carried over, or only in part:\n", line);
        if (!cli->columns)
            cli_warn(cli, "not carried over: %s", line);
    }
}

bool import_print(struct cli *cli, const struct import_writer *writer, GError **error)
{
    const char *text = writer->text->str;
    g_autoptr(Config) config = config_of_text(text);
    if (!config_is_sound(config, error))
        return fail_within(error, "the result would not be accepted: ");
    if (cli->json) {
        cli_print_json(cli, json_pack("{so so}", "config", json_text(text), "not_carried_over",
                                      json_array_of(writer->losses, writer->n_losses, loss_json)));
        return true;
    }
    cli_print(cli, "%s", text);
    print_losses(cli, writer);
    return true;
}
