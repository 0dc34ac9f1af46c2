/* The file of --multi-prog. A line is ranks, such as `0,2-4` or `*` for the rest, and a command. */
#include <string.h>

#include "cmd/lib/commands/slurm/steps/steps.h"
#include "proto/base/idioms.h"

enum {
    FILE_BYTES_MAX = 1 << 20
};

static bool read_ranks(struct arena *arena, const char *text, Waka__StepCommand__Program *program)
{
    g_auto(GStrv) ranges = g_strsplit(g_str_equal(text, "*") ? "0-2147483647" : text, ",", -1);
    for (char **range = ranges; *range; range++) {
        char *high = *range, *low = strsep(&high, "-");
        guint64 first, last;
        if (!g_ascii_string_to_unsigned(low, 10, 0, INT32_MAX, &first, NULL) ||
            !g_ascii_string_to_unsigned(high ?: low, 10, first, INT32_MAX, &last, NULL))
            return false;
        arena_append(arena, program, bounds, first);
        arena_append(arena, program, bounds, last + 1);
    }
    return true;
}

/* A line that has only a program takes srun's own arguments. */
static bool read_line(struct arena *arena, const char *line, Waka__StepCommand *command)
{
    char **words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return false;
    arena_words(arena, words);
    Waka__StepCommand__Program *program = arena_add(arena, command, programs);
    for (char **word = words + 1; *word; word++)
        arena_append(arena, program, words, binary_of_string(*word));
    for (size_t i = 1; i < command->n_words && words[1] && !words[2]; i++)
        arena_append(arena, program, words, command->words[i]);
    return words[1] && read_ranks(arena, words[0], program);
}

bool step_programs_read(struct cli *cli, const struct arguments *arguments,
                        Waka__StepCommand *command, GError **error)
{
    const char *path = *arguments->operands;
    GBytes *file = cli_read(cli, path, FILE_BYTES_MAX, error);
    if (!file)
        return false;
    g_auto(GStrv) lines = g_strsplit(arena_text(cli->arena, binary_of_bytes(file)), "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        line += g_str_has_prefix(line, "\uFEFF") ? strlen("\uFEFF") : 0;
        if (*line && *line != '#' && !read_line(cli->arena, line, command))
            return fail(error, INVALID,
                        "%s:%zu: a line is ranks, such as 0,2-4 or *, and a command", path, i + 1);
    }
    return command->n_programs || fail(error, INVALID, "%s has no command", path);
}
