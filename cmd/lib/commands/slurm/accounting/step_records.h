/* The steps of the runs that sacct shows. */
#pragma once

#include "cmd/lib/commands/slurm/accounting/records.h"

/* The number of `7.batch`, the script itself. Nothing records it: it is made from its run. */
#define BATCH_STEP UINT32_MAX

/* Gives each of `records` its `steps`, with the script's first. */
bool step_records_read(struct cli *cli, const GPtrArray *records, GError **error);

/* NULL for a job that has no script, or has not started. It has all of the run's CPU time that
 * `steps` do not, as user time, and the whole run's peak of memory. */
Waka__StepRecord *batch_step_of(struct arena *arena, const struct sacct_record *record,
                                const GPtrArray *steps);

/* `batch` or `0`. */
const char *step_label(struct arena *arena, const Waka__StepRecord *step);
