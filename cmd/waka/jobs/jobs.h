/* The commands about jobs, and what they share. Private to this folder. */
#pragma once

#include "cmd/waka/cli.h"
#include "sched/jobs/job.h"

typedef bool command_function(struct cli *cli, const struct arguments *arguments, GError **error);

command_function run_submit, run_jobs, run_script, run_cancel, run_hold, run_release, run_wait;
command_function run_qsub, run_qstat, run_qselect, run_qdel, run_qhold, run_qrls;
command_function run_canceljob, run_sethold, run_releasehold;

/* choose.c. Each fails with NULL. `texts` ends with NULL. */
uint64_t *parse_job_ids(struct cli *cli, const char *const *texts, size_t *count, GError **error);
/* The user's jobs that have not ended. */
uint64_t *own_job_ids(struct cli *cli, size_t *count, GError **error);
/* In the order of `texts`. One that is not known is reported and left out. */
GPtrArray *find_jobs(struct cli *cli, const char *const *texts, GError **error);
void report_unknown_job(struct cli *cli, uint64_t id);

/* wait.c: returns once all have ended, and reports each that failed. */
bool wait_for_jobs(struct cli *cli, uint64_t *ids, size_t count, GError **error);

/* qstat_full.c and qstat_classes.c */
void print_job_attributes(struct cli *cli, const Waka__Job *job, bool wrapped);
void print_jobs_xml(struct cli *cli, const GPtrArray *jobs);
bool print_class_view(struct cli *cli, const struct arguments *arguments, GError **error);
const Waka__JobSummary *ask_for_summary(struct cli *cli, GError **error);
const Waka__ClassSummary *find_class(const Waka__JobSummary *summary, const char *name,
                                     GError **error);

/* describe.c. Text belongs to the command's arena. */
const char *phase_name(const Waka__JobStatus *status);
char phase_letter(const Waka__JobStatus *status);
const char *join_name(Waka__Launch__Join join);
const char *hours_text(struct cli *cli, int64_t duration_s);
const char *walltime_text(struct cli *cli, const Waka__JobSpec *spec, const char *unlimited);
const char *memory_text(struct cli *cli, uint64_t size_mb);
const char *path_text(struct cli *cli, ProtobufCBinaryData path);

/* Torque's `n1/0-7+n2/0`, or "" for a job that is not placed. */
const char *exec_host_text(struct cli *cli, const Waka__JobStatus *status);

json_t *spec_json(const Waka__JobSpec *spec);
json_t *job_json(const Waka__Job *job);

static inline const char *kept(struct cli *cli, char *text)
{
    return arena_keep(cli->arena, text, g_free);
}

static inline GPtrArray *new_list(struct cli *cli)
{
    return arena_keep(cli->arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}
