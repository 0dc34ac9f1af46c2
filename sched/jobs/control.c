/* Cancelling, holding and releasing. */
#include <inttypes.h>
#include <signal.h>

#include "sched/config/config.h"
#include "sched/jobs/requests.h"
#include "sched/nodes/runs.h"

static const struct job *unfinished_job(const struct call *call, uint64_t id, const char *action,
                                        GError **error)
{
    const struct job *job = call_own_job(call, id, LEVEL_ADMIN2, action, error);
    if (job && job->status->state == WAKA__JOB_STATE__JOB_STATE_COMPLETED) {
        (void)fail(error, WRONG_STATE, "job %" PRIu64 " has already completed", id);
        return NULL;
    }
    return job;
}

static bool is_queued(const Waka__JobStatus *status)
{
    return status->state == WAKA__JOB_STATE__JOB_STATE_QUEUED;
}

static void end_hold_time(Waka__JobStatus *status, int64_t now_s)
{
    if (status->held_since_s)
        status->held_s += MAX(now_s - status->held_since_s, 0);
    status->held_since_s = 0;
}

static void cancel_queued(struct call *call, const struct job *job, char *note)
{
    Waka__JobStatus status = *job->status;
    end_hold_time(&status, call->moment.now_s);
    status.state = WAKA__JOB_STATE__JOB_STATE_COMPLETED;
    status.ended_s = call->moment.now_s;
    status.exit_status = RUN_SIGNALLED + SIGTERM; /* As if it had been running. */
    status.note = note;
    status.booking = NULL;
    status.deferred_until_s = 0;
    /* An earlier run that was requeued did not last until now. */
    status.started_s = 0;
    status.n_shares = 0;
    draft_job_event(call->draft, "job.completed", job->id, "%s", note);
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* A stop that is already under way keeps its clock, but no longer leads back to the queue. */
static void cancel_running(struct call *call, const struct job *job, char *note)
{
    Waka__Stop stop = WAKA__STOP__INIT;
    stop.grace_s = call->model->config->kill_delay_s;
    stop.ordered_s = call->moment.now_s;
    if (job->status->stop)
        stop = *job->status->stop;
    stop.cause = WAKA__STOP__CAUSE__CAUSE_CANCELLED;
    stop.requeue = false;

    Waka__JobStatus status = *job->status;
    status.stop = &stop;
    status.note = note;
    status.booking = NULL;
    draft_job_event(call->draft, "job.stopping", job->id, "%s", note);
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
}

bool jobs_cancel(struct call *call, GError **error)
{
    const struct job *job = unfinished_job(call, call->request->job->cancel->id,
                                           "cancelling another user's job", error);
    if (!job)
        return false;
    char *note = arena_printf(call->arena, "cancelled by %s", call->caller->user);
    const Waka__Stop *stop = job->status->stop;
    if (is_queued(job->status))
        cancel_queued(call, job, note);
    else if (!stop || stop->cause != WAKA__STOP__CAUSE__CAUSE_CANCELLED)
        cancel_running(call, job, note);
    return true;
}

static bool check_holds(uint32_t holds, GError **error)
{
    return (holds && !(holds & ~JOB_ALL_HOLDS)) ||
           fail(error, INVALID, "holds must be one or more of user (1), system (2) and batch (4)");
}

static bool may_change(const struct call *call, uint32_t holds, GError **error)
{
    return !(holds & ~WAKA__HOLD__HOLD_USER) ||
           call_require(call, LEVEL_ADMIN2, "changing a system or batch hold", error);
}

static const char *holds_text(struct call *call, uint32_t holds)
{
    return arena_keep(call->arena, job_holds_text(holds), g_free);
}

bool jobs_hold(struct call *call, GError **error)
{
    const Waka__ChangeHolds *change = call->request->job->hold;
    const struct job *job = unfinished_job(call, change->id, "holding another user's job", error);
    if (!job || !check_holds(change->holds, error) || !may_change(call, change->holds, error))
        return false;
    if (!is_queued(job->status))
        call_warn(call, "job %" PRIu64 " has started; the hold applies only if it is requeued",
                  job->id);
    uint32_t added = change->holds & ~job->status->holds;
    if (!added)
        return true;

    Waka__JobStatus status = *job->status;
    if (is_queued(&status) && !status.holds) {
        status.held_since_s = call->moment.now_s;
        status.booking = NULL;
    }
    status.holds |= added;
    draft_job_event(call->draft, "job.held", job->id, "%s", holds_text(call, added));
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    return true;
}

bool jobs_release(struct call *call, GError **error)
{
    const Waka__ChangeHolds *change = call->request->job->release;
    const struct job *job = unfinished_job(call, change->id, "releasing another user's job", error);
    if (!job || !check_holds(change->holds, error))
        return false;
    uint32_t lifted = change->holds & job->status->holds;
    if (!may_change(call, lifted, error))
        return false;

    Waka__JobStatus status = *job->status;
    status.holds &= ~lifted;
    if (status.holds)
        call_warn(call, "job %" PRIu64 " is still held: %s", job->id,
                  holds_text(call, status.holds));
    else
        end_hold_time(&status, call->moment.now_s);
    if (!lifted && status.deferred_until_s <= call->moment.now_s)
        return true;

    status.deferred_until_s = 0;
    if (lifted & WAKA__HOLD__HOLD_BATCH)
        status.deferrals = 0;
    draft_job_event(call->draft, "job.released", job->id, "%s",
                    lifted ? holds_text(call, lifted) : "deferral");
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    return true;
}
