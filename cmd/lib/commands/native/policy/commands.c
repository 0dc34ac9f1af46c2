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
     .operands = "[ACCOUNT]",
     .summary = "Show recent use: in the tree of accounts, or beside each credential's target",
     .details =
         "In the tree, percentages are among siblings, and FSTREE is the factor of priority.\n"
         "Beside targets, column 0 is the present window, 1 the one before, and so on.",
     .examples = "waka fairshare\nwaka fairshare science",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = show_fairshare},
    {0},
};
