/* mdiag, which Maui calls diagnose: one command for many topics, each of which is a row such as
 * "mdiag -n" in some table. A row such as "diagnose -q" overrides it under Maui's name. */
#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "cmd/lib/commands/maui/mdiag/diagnose.h"

#define AMOUNTS "Procs and Memory, in MB, are available:configured."
#define SETTINGS "Settings include those that come from [DEFAULT]. Needs ADMIN3."

static const struct option_spec verbose_options[] = {{'v'}, {0}};

#define TOPIC(letter, operands, summary, details, run)                                             \
    {                                                                                              \
        "mdiag -" letter, operands, summary, details, "mdiag -" letter, verbose_options,           \
            COMMAND_JSON | COMMAND_STALE, run                                                      \
    }

/* The first option that names a topic chooses the command, which is given the other words. */
static bool run_topic(struct cli *cli, const struct arguments *arguments, GError **error)
{
    char *const *words = arguments->words;
    size_t count = g_strv_length((char **)words);
    for (size_t i = 0; i < count; i++) {
        const struct command *topic =
            command_named(cli, arena_printf(cli->arena, "%s %s", cli->program, words[i]))
                ?: command_named(cli, arena_printf(cli->arena, "mdiag %s", words[i]));
        if (!topic)
            continue;
        char **others = arena_array(cli->arena, char *, count);
        memcpy(others, words, i * sizeof *words);
        memcpy(others + i, words + i + 1, (count - i) * sizeof *words);
        return command_run(cli, topic, others, error);
    }
    if (*words && !asks_for_help(*words))
        return fail_usage(error, "unknown topic %s; '%s --help' lists them", *words, cli->program);
    print_group_help(cli, "mdiag", *words != NULL);
    return true;
}

const struct command diagnose_commands[] = {
    {"mdiag", .flags = COMMAND_READS_WORDS, .run = run_topic},
    {"diagnose", .flags = COMMAND_READS_WORDS, .run = run_topic},
    TOPIC("n", "[NODE...]", "Show nodes, and what is free on each", AMOUNTS, diagnose_nodes),
    TOPIC("t", "[PARTITION]", "Show partitions", AMOUNTS, diagnose_partitions),
    TOPIC("j", "[JOB]", "Show jobs", "R is 1 for a priority reservation. Mem is in MB.",
          diagnose_jobs),
    TOPIC("u", "[USER]", "Show users' settings and jobs", SETTINGS, diagnose_credentials),
    TOPIC("g", "[GROUP]", "Show groups' settings and jobs", SETTINGS, diagnose_credentials),
    TOPIC("a", "[ACCOUNT]", "Show accounts' settings and jobs", SETTINGS, diagnose_credentials),
    TOPIC("c", "[CLASS]", "Show classes' settings and jobs", SETTINGS, diagnose_credentials),
    TOPIC("q", "[QOS]", "Show each QOS's settings and jobs", SETTINGS, diagnose_credentials),
    TOPIC("Q", "[QOS]", "The same, by Maui's letter", SETTINGS, diagnose_credentials),
    {0},
};
