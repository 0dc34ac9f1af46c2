/* Why a job waits or has failed, in Slurm's one word. */
#pragma once

#include "cmd/lib/commands/slurm/queue/job_rows.h"

/* What the scheduler has said of the waiting jobs that a query may choose. It is asked only once
 * one is wanted, so a listing of running or held jobs costs it nothing. */
struct row_verdicts {
    struct cli *cli;
    const struct job_query *query;
    GPtrArray *said; /* Of Waka__Waiting, by id. NULL until it has been asked. */
    bool are_named;
};

/* NULL unless the job waits without a hold, and the scheduler has seen it. */
const Waka__Waiting *row_verdict(struct row_verdicts *verdicts, const struct queue_row *row);

/* `verdict` is the row's. */
const char *row_reason(const struct queue_row *row, const Waka__Waiting *verdict);
