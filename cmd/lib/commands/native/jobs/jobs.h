/* The commands about jobs, and what they share with the other dialects' commands. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "proto/base/job_names.h"
#include "sched/model/array.h"
#include "sched/model/job_fields.h"

command_runner run_submit, run_jobs, run_script, run_cancel, run_hold, run_release, run_wait;
command_runner run_alter, run_rerun, run_signal, run_logs;

/* submit.c: a command's `make_options`, and a dialect's `reply`. */
const struct option_spec *submit_options(const struct cli *cli, const struct command *command);
const char *submit_reply_full_id(const struct submission *submission, uint64_t id);
#define SUBMIT_DETAILS                                                                             \
    "The script is the operand or standard input, and is copied at once. Its #PBS lines, up to\n"  \
    "the first command, hold options too; the command line overrides them. Options go before\n"    \
    "the script: the words after it are its arguments."

/* select.c. Each fails with NULL. `texts` ends with NULL. */
uint64_t *parse_job_ids(struct cli *cli, const char *const *texts, size_t *count, GError **error);
/* The user's jobs that have not ended. */
uint64_t *own_job_ids(struct cli *cli, size_t *count, GError **error);
void report_unknown_job(struct cli *cli, uint64_t id);
const Waka__Job *fetch_job(struct cli *cli, uint64_t id, GError **error);
/* Lists an array as one job. */
Waka__ListJobs whole_jobs_filter(void);

/* listing.c. Both hold only a few pages at a time. */
/* In the order of `texts`. One that is not known is reported and left out. */
bool visit_named_jobs(struct cli *cli, const char *const *texts, job_visitor *visit, void *data,
                      GError **error);
/* Each member of an array in order, made or not. Any other job is visited itself. */
bool visit_members(struct cli *cli, const Waka__Job *job, job_visitor *visit, void *data,
                   GError **error);

struct choice {
    uint64_t id;
    Waka__Ranges *indices; /* NULL: the whole job. */
    bool is_implied;       /* Not named, so no fault of the user's if it has just ended. */
};

/* Of struct choice: what the operands and -t choose. */
GArray *choose_jobs(struct cli *cli, const struct arguments *arguments, bool by_expression,
                    GError **error);
/* The same choices, with each array or range replaced by its members that have started. */
GArray *choose_started_members(struct cli *cli, const GArray *choices, GError **error);
/* A refusal that is about one job is reported, and the others are still tried. */
bool carry_on_after(struct cli *cli, struct choice choice, const GError *cause, GError **error);

/* wait.c. The first returns the job once it has ended. */
const Waka__Job *wait_for_job(struct cli *cli, uint64_t id, bool cancels_if_interrupted,
                              GError **error);
void wait_report_if_failed(struct cli *cli, const Waka__Job *job);

/* describe.c. Text belongs to the command's arena. */
/* `7.NAME`, `7[].NAME` or `7[4].NAME`. */
const char *full_id(struct cli *cli, uint64_t id, bool is_array);
/* `afterok:7,afterany:8`. */
const char *conditions_text(struct arena *arena, Waka__Condition *const *conditions, size_t count,
                            bool before);
const char *mail_points_text(struct arena *arena, const Waka__Mail *mail);
const char *recipients_text(struct arena *arena, const Waka__Mail *mail);
char letter_of_phase(enum job_phase phase);
char phase_letter(const Waka__JobStatus *status);
const char *join_name(Waka__Launch__Join join);
const char *hours_text(struct cli *cli, int64_t duration_s);
const char *walltime_text(struct cli *cli, const Waka__JobSpec *spec, const char *unlimited);
const char *memory_text(struct cli *cli, uint64_t size_mb);
/* Of a field that is not compound; "" if it is not set. */
const char *field_text(struct cli *cli, const struct job_field *field, const Waka__JobSpec *spec);
const char *path_text(struct cli *cli, ProtobufCBinaryData path);

/* Torque's `n1/0-7+n2/0`, or "" for a job that is not placed. */
const char *exec_host_text(struct cli *cli, const Waka__JobStatus *status);

json_t *conditions_json(Waka__Condition *const *conditions, size_t count, bool before);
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
