/* Slurm's dialect: the options of sbatch, in `#SBATCH` lines, SBATCH_ variables and on its command
 * line. srun and salloc describe their allocations with dialects that have this one as their base.
 *
 * Handlers fill the request at once. What Slurm's commands refuse themselves is a usage error, and
 * what its controller would refuse is STATUS_INVALID, so that the exit codes are the same. */
#pragma once

#include "cmd/lib/submit/dialect.h"

#define SLURM_PREFIX "#SBATCH"

extern const struct dialect slurm_dialect;
extern const struct job_variables slurm_variables;

/* What its options remember from one to the next. */
struct slurm_reading {
    bool ignores_pbs, is_parsable, is_verbose, kills_on_invalid_dependency;
    bool is_in_variables;         /* The option that is being applied comes from a variable. */
    const char *memory_option;    /* Which of the three was given, other than by a variable. */
    const char *path;             /* The PATH with Waka's commands put first, if it lacked them. */
    bool overcommits;             /* Only srun can. Its job then has a task on each node, */
    uint32_t overcommitted_tasks; /* and its step so many. */
    Waka__Resources gres, gpus_per_node; /* Together they are the request's `per_node`. */
    const char *clusters;                /* As typed, or NULL; likewise the next two. */
    const char *export, *dependency;
};

static inline struct slurm_reading *slurm_reading(struct submission *submission)
{
    if (!submission->dialect_data)
        submission->dialect_data = arena_array(submission->cli->arena, struct slurm_reading, 1);
    return submission->dialect_data;
}

/* commands.c. The first fails if -M names only other clusters. The second is --test-only. */
bool slurm_check_clusters(struct submission *submission, GError **error);
bool slurm_test_submission(struct submission *submission, GError **error);

/* options.c */
extern const struct option_spec slurm_options[];
/* Applies the variables that stand for options, such as SBATCH_ACCOUNT for the prefix "SBATCH_". */
bool slurm_apply_variables(struct submission *submission, const char *prefix, GError **error);

/* directives.c */
bool slurm_read_directives(struct submission *submission, const char *label, char *text,
                           GError **error);
#define slurm_fail_heterogeneous(error, what) fail_unsupported(error, what, "heterogeneous jobs")

/* geometry.c: tasks, nodes, memory and generic resources. */
option_reader slurm_read_nodes, slurm_read_tasks, slurm_read_tasks_per_node;
option_reader slurm_read_tasks_per_gpu, slurm_read_cpus_per_task, slurm_read_cpus_per_gpu;
option_reader slurm_read_memory, slurm_read_memory_per_cpu, slurm_read_memory_per_gpu;
option_reader slurm_read_gres, slurm_read_gpus, slurm_read_gpus_per_node, slurm_read_gpus_per_task;
option_reader slurm_read_licenses, slurm_read_exclusive, slurm_read_constraint;
option_reader slurm_read_nodelist, slurm_read_nodefile, slurm_read_exclude;
/* Puts what Torque's options have asked for, such as `nodes=2:ppn=8`, in Slurm's terms. */
bool slurm_adopt_torques_request(struct submission *submission, GError **error);
bool slurm_finish_geometry(struct submission *submission, GError **error);

/* timing.c: when the job runs, and what it and its owner are told. */
option_reader slurm_read_time, slurm_read_begin, slurm_read_array, slurm_read_nice;
option_reader slurm_read_dependency, slurm_read_kill_on_invalid_dep;
option_reader slurm_read_signal, slurm_read_mail_type, slurm_read_mail_user;
void slurm_finish_timing(struct submission *submission);

/* export.c */
option_reader slurm_read_export, slurm_read_export_file, slurm_read_get_user_env;
bool slurm_finish_environment(struct submission *submission, GError **error);

/* streams.c */
option_reader slurm_read_input, slurm_read_output, slurm_read_error, slurm_read_open_mode;
bool slurm_finish_streams(struct submission *submission, GError **error);
void slurm_make_folders(const struct submission *submission);
