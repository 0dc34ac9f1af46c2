/* Every field that squeue and `scontrol show job` have for a job. */
#pragma once

#include "cmd/lib/commands/slurm/queue/job_rows.h"
#include "cmd/lib/commands/slurm/text/columns.h"

extern const struct slurm_field slurm_job_fields[];

/* Adds the rows that `query` chooses to a table of those fields, asking the cluster only for what
 * the table needs. `known` is as for job_rows_visit(). */
bool job_fields_fill(struct cli *cli, struct slurm_table *table, struct job_query query, char unit,
                     size_t *known, GError **error);
