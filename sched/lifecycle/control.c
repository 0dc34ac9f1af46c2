#include "sched/lifecycle/control.h"

#include "sched/config/config.h"
#include "sched/lifecycle/transition.h"

static void end_queued(struct draft *draft, const struct job *job, const char *note)
{
    Waka__JobStatus status = *job->status;
    status.exit_status = JOB_CANCELLED_STATUS;
    status.note = (char *)note;
    job_transition(draft, job, status, STATE(COMPLETED), EVENT_JOB_COMPLETED, "%s", note);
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
    draft_job_event(draft, EVENT_JOB_STOPPING, job->id, "%s", note);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* A suspended job has no processors to take its time on. */
int64_t job_kill_delay_s(const struct draft *draft, const struct job *job)
{
    const struct config *config = draft->model->config;
    if (!job->spec->termination || job->status->state != STATE(RUNNING))
        return config->kill_delay_s;
    int64_t asked_s = MIN(job->spec->termination->kill_delay_s, config->kill_delay_max_s);
    int64_t left_s = job->spec->walltime_s - job_elapsed_s(job->status, draft->moment.now_s);
    return MAX(MIN(asked_s, left_s), config->kill_delay_s);
}

void job_cancel(struct draft *draft, const struct job *job, int64_t grace_s, const char *note)
{
    Waka__Stop stop = WAKA__STOP__INIT;
    stop.cause = CAUSE(CANCELLED);
    stop.grace_s = grace_s ?: job_kill_delay_s(draft, job);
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
    draft_job_event(draft, EVENT_JOB_HELD, job->id, "%s", text);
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
    if (lifted & HOLD(BATCH))
        status.deferrals = status.lost_runs = 0;
    g_autofree char *text = job_holds_text(lifted);
    draft_job_event(draft, EVENT_JOB_RELEASED, job->id, "%s", lifted ? text : "deferral");
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}
