/* The table of `waka queue` and `waka why`. */
#include "cmd/lib/commands/native/queue/queue.h"

static const struct option_spec queue_options[] = {
    {'u', "user", "USER", "Only this user's jobs"},
    {'c', "class", "CLASS", "Only the jobs of this class"},
    {'n', "count", "N", "Show this many (default: 50)"},
    {0, "skip", "N", "Leave out the first N"},
    {0},
};

const struct command queue_commands[] = {
    {"waka queue", NULL, "List the waiting jobs in the scheduler's order, with their reasons", NULL,
     "waka queue\nwaka queue --user ann --count 10", queue_options, COMMAND_JSON, run_queue},
    {"waka why", "JOB", "Say why a job waits, and when it should start",
     "The answer comes from the scheduling pass itself. The expected start assumes that every job\n"
     "uses all its walltime and that no other arrives.",
     "waka why 12", NULL, COMMAND_JSON, run_why},
    {0},
};
