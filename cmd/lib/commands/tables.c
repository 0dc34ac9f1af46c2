/* Apart from the registry, so that a program with fewer commands can bring its own list. */
#include "cmd/lib/cli/registry.h"
#include "cmd/lib/commands/torque/qstat.h"

const struct command *const command_tables[] = {
    job_commands,
    queue_commands,
    timeline_commands,
    node_commands,
    reservation_commands,
    policy_commands,
    history_commands,
    config_commands,
    cluster_commands,
    recovery_commands,
    trust_commands,
    sim_commands,
    import_commands,
    task_commands,
    diagnose_commands,
    qstat_commands,
    NULL,
};
