/* Processes on a job's nodes, beside its script. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* The job that was `chosen`, or if that is NULL the one in which this command runs. */
bool task_job_id(const struct cli *cli, const char *chosen, uint64_t *id, GError **error);

/* Before an interactive job is submitted. */
bool check_terminal(const struct cli *cli, GError **error);

/* Waits for an interactive job to start, and joins the terminal to it until it ends. `words` end
 * with NULL, and an empty first one stands for the owner's shell. The job is cancelled if the wait
 * is interrupted. */
bool attend_job(struct cli *cli, uint64_t id, const char *const *words, GError **error);

/* `waka shell`. */
command_runner run_shell;
