/* How a job ended. Ask this, never the exit status, whether a job has succeeded. */
#pragma once

#include <stdbool.h>

#include "history.pb-c.h"

#include "proto/base/short_names.h"

#define OUTCOME_COUNT (OUTCOME(PREEMPTED) + 1)

/* Of a run that nobody stopped. */
Waka__Outcome outcome_of_exit_status(int exit_status);

/* OUTCOME(NONE) for a job that has not ended, and for a run that was requeued. */
Waka__Outcome job_outcome(const Waka__JobStatus *status);
Waka__Outcome past_run_outcome(const Waka__PastRun *run);

static inline bool job_has_succeeded(const Waka__JobStatus *status)
{
    return job_outcome(status) == OUTCOME(SUCCEEDED);
}

/* Such as "out_of_memory". */
const char *outcome_name(Waka__Outcome outcome);
