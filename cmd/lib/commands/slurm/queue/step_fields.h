/* The fields that `squeue -s` has for a step. */
#pragma once

#include "cmd/lib/commands/slurm/queue/job_rows.h"
#include "cmd/lib/commands/slurm/text/columns.h"

extern const struct slurm_field slurm_step_fields[];

/* Adds the running steps of the jobs that `query` chooses to a table of those fields. Only its
 * owner is told a job's steps, so another's job has only the row of its script. */
bool step_fields_fill(struct cli *cli, struct slurm_table *table, struct job_query query,
                      size_t *known, GError **error);
