#include "sched/model/outcome.h"

#include "proto/base/exit_status.h"
#include "sched/model/job.h"

Waka__Outcome outcome_of_exit_status(int exit_status)
{
    switch (exit_status) {
    case 0:
        return OUTCOME(SUCCEEDED);
    case RUN_OVER_WALLTIME:
        return OUTCOME(TIMEOUT);
    case RUN_OVER_MEMORY:
        return OUTCOME(OUT_OF_MEMORY);
    case RUN_LOST:
        return OUTCOME(NODE_LOST);
    default:
        return OUTCOME(FAILED);
    }
}

/* Format 1 stores no outcome, and 0.1.0 left a stopped script's status of 0 as it was. There the
 * note tells who stopped it; a user's own words never begin one. The first match counts. */
static Waka__Outcome outcome_at_format_1(int exit_status, const char *note)
{
    static const struct {
        const char *pattern;
        Waka__Outcome outcome;
    } stops[] = {
        {"cancelled*", OUTCOME(CANCELLED)},
        {"its dependency can never be met*", OUTCOME(CANCELLED)},
        {"preempted*", OUTCOME(PREEMPTED)},
        {"node * was lost*", OUTCOME(NODE_LOST)},
        {"it failed on *: it used more than its *", OUTCOME(OUT_OF_MEMORY)},
        {"it failed on *: it ran past its walltime", OUTCOME(TIMEOUT)},
        {"it failed on *", OUTCOME(FAILED)},
    };
    for (size_t i = 0; *note && i < G_N_ELEMENTS(stops); i++)
        if (g_pattern_match_simple(stops[i].pattern, note))
            return stops[i].outcome;
    return outcome_of_exit_status(exit_status);
}

Waka__Outcome job_outcome(const Waka__JobStatus *status)
{
    if (!job_has_ended(status))
        return OUTCOME(NONE);
    if (status->outcome)
        return status->outcome;
    /* A job that ended while it waited has no start, and an array takes a member's status. */
    if (status->exit_status == JOB_CANCELLED_STATUS && (!status->started_s || status->array))
        return OUTCOME(CANCELLED);
    return outcome_at_format_1(status->exit_status, status->note);
}

Waka__Outcome past_run_outcome(const Waka__PastRun *run)
{
    if (run->outcome == WAKA__PAST_RUN__OUTCOME__OUTCOME_REQUEUED)
        return OUTCOME(NONE);
    if (run->job_outcome)
        return run->job_outcome;
    return run->attempt ? outcome_at_format_1(run->exit_status, run->note) : OUTCOME(CANCELLED);
}

const char *outcome_name(Waka__Outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {"",          "succeeded", "failed",
                                                     "cancelled", "timeout",   "out_of_memory",
                                                     "node_lost", "preempted"};
    return names[(unsigned)outcome < OUTCOME_COUNT ? outcome : OUTCOME(FAILED)];
}
