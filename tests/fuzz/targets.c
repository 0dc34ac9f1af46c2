#include "tests/fuzz/targets.h"

#include "waka.pb-c.h"

const struct target targets[] = {
    {"backups", fuzz_backups},     {"commands", fuzz_commands},
    {"config", fuzz_config},       {"directives", fuzz_directives},
    {"frames", fuzz_frames},       {"hostlists", fuzz_hostlists},
    {"quotas", fuzz_quotas},       {"requests", fuzz_requests, &waka__request__descriptor},
    {"scenarios", fuzz_scenarios}, {"snapshots", fuzz_snapshots},
    {"slurm", fuzz_slurm},         {"torque", fuzz_torque},
    {"traces", fuzz_traces},       {0},
};
