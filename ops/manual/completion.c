/* The command table as the bash array that completion.bash reads. */
#include "ops/manual/describe.h"

static void print_row(struct arena *arena, const struct command *command)
{
    GPtrArray *options = shown_options(arena, command);
    printf("    ['%s']='", command->name);
    for (unsigned i = 0; i < options->len; i++) {
        const struct option_spec *spec = options->pdata[i];
        if (spec->letter)
            printf(" -%c", spec->letter);
        if (spec->name)
            printf(" -%s%s", spec->flags & OPTION_ONE_DASH ? "" : "-", spec->name);
    }
    printf("'\n");
}

static void print_rows(struct arena *arena, const GPtrArray *commands)
{
    for (unsigned i = 0; i < commands->len; i++)
        print_row(arena, commands->pdata[i]);
}

bool print_completion(struct arena *arena, const char *script_path, GError **error)
{
    g_autofree char *script = NULL;
    if (!g_file_get_contents(script_path, &script, NULL, error))
        return false;
    printf("declare -gA _waka_options=(\n");
    print_rows(arena, commands_of_program(arena, ""));
    print_rows(arena, commands_of_program(arena, "diagnose"));
    printf(")\n\n%s", script);
    return true;
}
