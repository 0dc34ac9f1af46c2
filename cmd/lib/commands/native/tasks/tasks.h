/* Processes on a job's nodes, beside its script. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* The job that was `chosen`, or if that is NULL the one in which this command runs. */
bool task_job_id(const struct cli *cli, const char *chosen, uint64_t *id, GError **error);

/* Before an interactive job is submitted. */
bool check_terminal(const struct cli *cli, GError **error);

struct start_wait {
    int64_t patience_ms; /* 0: for ever. */
    const char *notice;  /* For a job that does not start at once. May be NULL. */
    bool announces;      /* At once, as qsub -I does. */
};

/* The job's first node, to be freed. If this fails, the job is to be cancelled with the next. */
char *await_start(struct cli *cli, uint64_t id, struct start_wait wait, GError **error);
void cancel_unattended(struct cli *cli, uint64_t id);

/* Says what the cluster knows of why an interactive job has ended before its session. */
void tell_why_ended(struct cli *cli, uint64_t id);

/* Waits for an interactive job to start, and joins the terminal to it until it ends. `words` end
 * with NULL, and an empty first one stands for the owner's shell. The job is cancelled if the wait
 * is interrupted. */
bool attend_job(struct cli *cli, uint64_t id, const char *const *words, GError **error);

/* `waka shell`. */
command_runner run_shell;
