#include "cmd/lib/commands/tables.h"

extern const struct command submit_commands[];
extern const struct command job_commands[];
extern const struct command torque_job_commands[];
extern const struct command maui_job_commands[];
extern const struct command queue_commands[];
extern const struct command timeline_commands[];
extern const struct command node_commands[];
extern const struct command reservation_commands[];
extern const struct command policy_commands[];
extern const struct command account_commands[];
extern const struct command licence_commands[];
extern const struct command history_commands[];
extern const struct command config_commands[];
extern const struct command cluster_commands[];
extern const struct command recovery_commands[];
extern const struct command trust_commands[];
extern const struct command sim_commands[];
extern const struct command import_commands[];
extern const struct command task_commands[];
extern const struct command diagnose_commands[];
extern const struct command qstat_commands[];
extern const struct command qselect_commands[];
extern const struct command dialect_commands[];
extern const struct command pbsnodes_commands[];
extern const struct command pbsdsh_commands[];
extern const struct command maui_queue_commands[];
extern const struct command maui_reservation_commands[];
extern const struct command maui_policy_commands[];
extern const struct command maui_config_commands[];
extern const struct command qquota_commands[];
extern const struct command gridengine_qsub_commands[];
extern const struct command gridengine_qstat_commands[];
extern const struct command gridengine_control_commands[];
extern const struct command qacct_commands[];
extern const struct command slurm_submit_commands[];
extern const struct command slurm_queue_commands[];
extern const struct command slurm_accounting_commands[];
extern const struct command slurm_step_commands[];

/* In the order in which help lists them. */
const struct command *const all_commands[] = {
    submit_commands,
    job_commands,
    torque_job_commands,
    maui_job_commands,
    dialect_commands,
    queue_commands,
    timeline_commands,
    node_commands,
    reservation_commands,
    policy_commands,
    account_commands,
    licence_commands,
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
    qselect_commands,
    pbsnodes_commands,
    pbsdsh_commands,
    maui_queue_commands,
    maui_reservation_commands,
    maui_policy_commands,
    maui_config_commands,
    qquota_commands,
    gridengine_qsub_commands,
    gridengine_qstat_commands,
    gridengine_control_commands,
    qacct_commands,
    slurm_submit_commands,
    slurm_queue_commands,
    slurm_accounting_commands,
    slurm_step_commands,
    NULL,
};
