#include "cmd/waka/recovery/commands.h"

static const struct option_spec verify_options[] = {
    {0, "wait", "SECONDS", "how long to wait for the slowest replica (60)"},
    {0},
};

const struct command recovery_commands[] = {
    {.name = "waka cluster verify",
     .summary = "Check that all replicas hold the same state",
     .details = "Each hashes its state at the same place in the log, while it goes on serving.\n"
                "One that differs from the majority stops. The exit status is 0 only if every\n"
                "replica was compared and all agree. It needs ADMIN2.",
     .examples = "waka cluster verify",
     .options = verify_options,
     .flags = COMMAND_JSON,
     .run = run_verify},
    {0},
};
