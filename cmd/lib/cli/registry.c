#include "cmd/lib/cli/registry.h"

#include <string.h>

#include "proto/base/idioms.h"

static bool is_under(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    return length == 0 || (g_str_has_prefix(name, prefix) && strchr(" ", name[length]));
}

GPtrArray *commands_under(const struct cli *cli, const char *prefix)
{
    GPtrArray *found = arena_list(cli->arena);
    for (size_t i = 0; cli->commands[i]; i++)
        for (const struct command *command = cli->commands[i]; command->name; command++)
            if (is_under(command->name, prefix))
                g_ptr_array_add(found, (void *)command);
    return found;
}

const struct command *command_named(const struct cli *cli, const char *name)
{
    GPtrArray *commands = commands_under(cli, name);
    for_each_pointer (const struct command, command, commands)
        if (g_str_equal(command->name, name))
            return command;
    return NULL;
}

const struct option_spec *command_options(const struct cli *cli, const struct command *command)
{
    return command->make_options ? command->make_options(cli, command) : command->options;
}

const struct option_spec *common_options(struct arena *arena, const struct command *command)
{
    struct option_spec *specs = arena_array(arena, struct option_spec, 6), *next = specs;
    if (command->flags & COMMAND_JSON)
        *next++ = (struct option_spec){0, "json", NULL, "print JSON"};
    if (command->flags & COMMAND_STALE)
        *next++ = (struct option_spec){0, "stale", NULL,
                                       "read one replica's copy, even without a quorum"};
    if (command->style) {
        *next++ = (struct option_spec){'V', "version", NULL, "show the version"};
        *next++ = (struct option_spec){0, "usage"};
    }
    bool native = g_str_has_prefix(command->name, "waka ");
    for_each_option (own, command->options)
        native &= own->letter != 'h';
    *next = (struct option_spec){native ? 'h' : 0, "help", NULL, "show this help"};
    return specs;
}
