/* The table of commands that show policy. */
#include "cmd/lib/commands/native/policy/policy.h"

const struct command policy_commands[] = {
    {.name = "waka quota",
     .operands = "[USER]",
     .summary = "Show each limit on a user, where it is set, and how much is used and reserved",
     .details = "A limit written SOFT,HARD may be passed, up to HARD, by jobs that delay nobody.",
     .examples = "waka quota\nwaka quota ann --json",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = show_quota},
    {.name = "waka priority",
     .operands = "[JOB]",
     .summary = "Show the priorities of waiting jobs, and what they are made of",
     .examples = "waka priority\nwaka priority 42",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = show_priorities},
    {.name = "waka fairshare",
     .summary = "Show each credential's share of recent use, beside its target",
     .details = "Column 0 is the present window, 1 the one before, and so on. All are percentages.",
     .examples = "waka fairshare",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = show_fairshare},
    {0},
};
