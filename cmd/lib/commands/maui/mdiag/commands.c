/* The table of mdiag's topics about nodes, jobs and credentials. */
#include "cmd/lib/commands/maui/mdiag/diagnose.h"

#define AMOUNTS "Procs and Memory, in MB, are available:configured."
#define SETTINGS "Settings include those that come from [DEFAULT]. Needs ADMIN3."

static const struct option_spec verbose_options[] = {{'v'}, {0}};

#define TOPIC(letter, operands, summary, details, run)                                             \
    {                                                                                              \
        "mdiag -" letter, operands, summary, details, "mdiag -" letter, verbose_options,           \
            COMMAND_JSON | COMMAND_STALE, run                                                      \
    }

const struct command diagnose_commands[] = {
    TOPIC("n", "[NODE...]", "Show nodes, and what is free on each", AMOUNTS, diagnose_nodes),
    TOPIC("t", "[PARTITION]", "Show partitions", AMOUNTS, diagnose_partitions),
    TOPIC("j", "[JOB]", "Show jobs", "R is 1 for a priority reservation. Mem is in MB.",
          diagnose_jobs),
    TOPIC("u", "[USER]", "Show users' settings and jobs", SETTINGS, diagnose_users),
    TOPIC("g", "[GROUP]", "Show groups' settings and jobs", SETTINGS, diagnose_groups),
    TOPIC("a", "[ACCOUNT]", "Show accounts' settings and jobs", SETTINGS, diagnose_accounts),
    TOPIC("c", "[CLASS]", "Show classes' settings and jobs", SETTINGS, diagnose_classes),
    TOPIC("q", "[QOS]", "Show each QOS's settings and jobs", SETTINGS, diagnose_qos),
    TOPIC("Q", "[QOS]", "The same, by Maui's letter", SETTINGS, diagnose_qos),
    {0},
};
