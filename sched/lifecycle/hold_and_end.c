/* Holding, releasing and ending one job. */
#include "sched/lifecycle/changes.h"

void status_set_holds(Waka__JobStatus *status, uint32_t holds, int64_t now_s)
{
    bool held = holds && job_is_waiting(status);
    if (held && !status->held_since_s) {
        status->held_since_s = now_s;
        status->booking = NULL;
    } else if (!held && status->held_since_s) {
        status->held_s += MAX(now_s - status->held_since_s, 0);
        status->held_since_s = 0;
    }
    status->holds = holds;
}

static void end_queued(struct draft *draft, const struct job *job, const char *note)
{
    Waka__JobStatus status = *job->status;
    status.state = WAKA__JOB_STATE__JOB_STATE_COMPLETED;
    status_set_holds(&status, status.holds, draft->moment.now_s);
    status.ended_s = draft->moment.now_s;
    status.exit_status = JOB_CANCELLED_STATUS;
    status.note = (char *)note;
    status.booking = NULL;
    status.deferred_until_s = 0;
    /* An earlier run that was requeued did not last until now. */
    status.started_s = 0;
    status.n_shares = 0;
    draft_job_event(draft, "job.completed", job->id, "%s", note);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* A stop that is already under way keeps its clock. */
void job_stop(struct draft *draft, const struct job *job, Waka__Stop stop, const char *note)
{
    const Waka__Stop *earlier = job->status->stop;
    stop.ordered_s = earlier ? earlier->ordered_s : draft->moment.now_s;
    stop.grace_s = earlier ? earlier->grace_s : stop.grace_s;
    Waka__JobStatus status = *job->status;
    status.stop = &stop;
    status.note = (char *)note;
    status.booking = NULL;
    draft_job_event(draft, "job.stopping", job->id, "%s", note);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

void job_cancel(struct draft *draft, const struct job *job, int64_t grace_s, const char *note)
{
    Waka__Stop stop = WAKA__STOP__INIT;
    stop.cause = WAKA__STOP__CAUSE__CAUSE_CANCELLED;
    stop.grace_s = grace_s;
    if (job_is_waiting(job->status))
        end_queued(draft, job, note);
    else if (!job->status->stop || job->status->stop->cause != stop.cause)
        job_stop(draft, job, stop, note);
}

void job_hold(struct draft *draft, const struct job *job, uint32_t holds)
{
    uint32_t added = holds & ~job->status->holds;
    if (!added)
        return;
    Waka__JobStatus status = *job->status;
    status_set_holds(&status, status.holds | added, draft->moment.now_s);
    g_autofree char *text = job_holds_text(added);
    draft_job_event(draft, "job.held", job->id, "%s", text);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

void job_release(struct draft *draft, const struct job *job, uint32_t holds)
{
    Waka__JobStatus status = *job->status;
    uint32_t lifted = holds & status.holds;
    if (!lifted && status.deferred_until_s <= draft->moment.now_s)
        return;
    status_set_holds(&status, status.holds & ~lifted, draft->moment.now_s);
    status.deferred_until_s = 0;
    if (lifted & WAKA__HOLD__HOLD_BATCH)
        status.deferrals = 0;
    g_autofree char *text = job_holds_text(lifted);
    draft_job_event(draft, "job.released", job->id, "%s", lifted ? text : "deferral");
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}
