/* The build runs this to make the manual pages and the completion script. It is not installed. */
#include <string.h>

#include "ops/manual/describe.h"

#include "cmd/lib/commands/tables.h"

/* Without the row that only chooses among a program's topics. */
static GPtrArray *described_under(const struct cli *cli, const char *program)
{
    GPtrArray *commands = commands_under(cli, program);
    for (unsigned i = commands->len; i-- > 0;)
        if (((const struct command *)commands->pdata[i])->flags & COMMAND_READS_WORDS)
            g_ptr_array_remove_index(commands, i);
    return commands;
}

GPtrArray *commands_of_program(struct arena *arena, const char *program)
{
    const struct cli *cli = &(struct cli){.commands = all_commands, .arena = arena};
    GPtrArray *commands = described_under(cli, program);
    if (!g_str_equal(program, "diagnose"))
        return commands;
    /* Maui's name has all of mdiag's topics that it does not override. */
    GPtrArray *topics = described_under(cli, "mdiag");
    for (unsigned i = 0; i < topics->len; i++) {
        struct command *topic = arena_array(arena, struct command, 1);
        *topic = *(const struct command *)topics->pdata[i];
        topic->name = arena_printf(arena, "diagnose%s", topic->name + strlen("mdiag"));
        if (!command_named(cli, topic->name))
            g_ptr_array_add(commands, topic);
    }
    return commands;
}

GPtrArray *shown_options(struct arena *arena, const struct command *command)
{
    GPtrArray *shown = arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    const struct cli *cli = &(struct cli){.dialects = all_dialects, .arena = arena};
    const struct option_spec *tables[] = {command_options(cli, command),
                                          common_options(arena, command)};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for_each_option (spec, tables[i])
            if (spec->help)
                g_ptr_array_add(shown, (void *)spec);
    return shown;
}

static bool describe(struct arena *arena, int argc, char **argv, GError **error)
{
    if (argc == 2)
        return print_page(arena, argv[1], error);
    if (argc == 3 && g_str_equal(argv[1], "--completion"))
        return print_completion(arena, argv[2], error);
    return fail(error, INVALID, "usage: describe PROGRAM | --completion SCRIPT");
}

int main(int argc, char **argv)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    if (describe(arena, argc, argv, &error))
        return fflush(stdout) != 0;
    g_printerr("describe: %s\n", error->message);
    return 1;
}
