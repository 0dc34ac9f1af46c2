/* The one place where a job changes its state.
 *
 *                   start              suspend
 *     --> QUEUED ----------> RUNNING ------------> SUSPENDED
 *          |  ^                | |   <------------   |   |
 *          |  |    requeue     | |      resume       |   |
 *          |  +----------------+-|-------------------+   |
 *   cancel |                     | end                   | end
 *          +---------------> COMPLETED <-----------------+
 *                                ^
 *     --> ARRAY -----------------+  its last member has ended
 *
 * A hold, a deferral and an order to stop are fields of the status and not states: a held job is
 * QUEUED, and one that is being killed is RUNNING until its node confirms the exit.
 *
 * The caller copies the job's status and sets what only it knows, such as the nodes or the exit
 * status. The transition sets the state and the fields that go with it:
 *
 *     Waka__JobStatus status = *job->status;
 *     status.shares = ...;
 *     job_transition(draft, job, status, STATE(RUNNING), EVENT_JOB_STARTED, "on %s", node);
 *
 * A change that the drawing lacks is a bug, and fails an assertion. */
#pragma once

#include "sched/model/draft.h"
#include "sched/model/job.h"

/* The status with which a job or an array begins. */
Waka__JobStatus job_first_status(const Waka__JobSpec *spec);

/* Writes `status` in the state `to`, and the event. A run that starts or ends is paid for here too:
 * see sched/policy/run_charge.h. */
void job_transition(struct draft *draft, const struct job *job, Waka__JobStatus status,
                    Waka__JobState to, enum event_kind kind, const char *format, ...)
    G_GNUC_PRINTF(6, 7);

/* The same change to a status alone, as of `at_s`. It is for a recovery, which catches up with
 * changes that happened in the past. */
void status_enter(Waka__JobStatus *status, Waka__JobState to, int64_t at_s);

/* Also keeps the account of time on hold. */
void status_set_holds(Waka__JobStatus *status, uint32_t holds, int64_t now_s);
