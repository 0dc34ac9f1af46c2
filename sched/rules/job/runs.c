/* Requests about a job that has started, and about whether any may start. */
#include <signal.h>

#include "sched/config/config.h"
#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/control.h"
#include "sched/lifecycle/transition.h"
#include "sched/model/plain_ids.h"
#include "sched/rules/job/rules.h"

/* An agent that is this far behind misses the oldest. */
enum {
    SIGNALS_KEPT = 16
};

static const struct job *started_job(struct call *call, uint64_t id, const char *action,
                                     GError **error)
{
    Waka__JobStatus scratch;
    const Waka__JobStatus *status = jobs_status_of(call->model, id, &scratch);
    const struct job *job = status == &scratch ? NULL : unfinished_job(call, id, action, error);
    if (job && !job_is_waiting(status))
        return job;
    if (job && job->spec->array)
        (void)fail(error, WRONG_STATE, "job %s is an array; name a member that is running",
                   job_label(id).text);
    else if (job || status == &scratch)
        (void)fail(error, WRONG_STATE, "job %s is not running", job_label(id).text);
    return NULL;
}

static bool check_not_ending(const struct job *job, GError **error)
{
    return !job->status->stop ||
           fail(error, WRONG_STATE, "job %s is already being stopped", job_label(job->id).text);
}

bool jobs_rerun(struct call *call, GError **error)
{
    const struct job *job =
        started_job(call, call->request->job->rerun->id, "rerunning another user's job", error);
    if (!job || !check_not_ending(job, error))
        return false;
    if (job->spec->not_rerunnable)
        return fail(error, WRONG_STATE, "job %s is not rerunnable; qalter -r y makes it so",
                    job_label(job->id).text);
    Waka__Stop stop = WAKA__STOP__INIT;
    stop.cause = CAUSE(RERUN);
    stop.requeue = true;
    stop.grace_s = job_kill_delay_s(call->draft, job);
    job_stop(call->draft, job, stop, arena_printf(call->arena, "rerun by %s", call->caller->user));
    return true;
}

bool jobs_signal(struct call *call, GError **error)
{
    const Waka__SendSignal *asked = call->request->job->signal;
    uint64_t id = asked->target ? plain_id_of_one_job(call->model, asked->id) : asked->id;
    const struct job *job = started_job(call, id, "signalling another user's job", error);
    if (!job)
        return false;
    if (asked->number < 1 || asked->number >= NSIG)
        return fail(error, INVALID, "there is no signal %u", asked->number);
    if ((unsigned)asked->target > WAKA__SIGNAL_TARGET__SIGNAL_TARGET_STEP)
        return fail(error, UNSUPPORTED, "this server does not know that target of a signal");
    if (asked->target && !call_require_format(call, 2, "signalling a part of a job", error))
        return false;

    Waka__JobStatus status = *job->status;
    Waka__Signal signal = WAKA__SIGNAL__INIT, *signals[SIGNALS_KEPT];
    signal.number = asked->number;
    signal.target = asked->target;
    signal.step = asked->target == WAKA__SIGNAL_TARGET__SIGNAL_TARGET_STEP ? asked->step : 0;
    signal.sequence = status.n_signals ? status.signals[status.n_signals - 1]->sequence + 1 : 1;
    size_t kept = MIN(status.n_signals, SIGNALS_KEPT - 1);
    for (size_t i = 0; i < kept; i++)
        signals[i] = status.signals[status.n_signals - kept + i];
    signals[kept] = &signal;
    status.signals = signals;
    status.n_signals = kept + 1;
    draft_job_event(call->draft, EVENT_JOB_SIGNALLED, job->id, "signal %u", asked->number);
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    return true;
}

bool jobs_suspend(struct call *call, GError **error)
{
    const struct job *job =
        started_job(call, call->request->job->suspend->id, "suspending a job", error);
    if (!job || !check_not_ending(job, error))
        return false;
    Waka__JobStatus status = *job->status;
    status.holds |= HOLD(SUSPENSION);
    status.booking = NULL;
    status.note = arena_printf(call->arena, "suspended by %s", call->caller->user);
    if (status.state == STATE(RUNNING)) {
        job_transition(call->draft, job, status, STATE(SUSPENDED), EVENT_JOB_SUSPENDED, "%s",
                       status.note);
        return true;
    }
    /* It was preempted, and now stays suspended until it is resumed by hand. */
    draft_job_event(call->draft, EVENT_JOB_SUSPENDED, job->id, "%s", status.note);
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    return true;
}

/* Its processors may have been given to others, so it is the pass that resumes it. */
bool jobs_resume(struct call *call, GError **error)
{
    const struct job *job =
        started_job(call, call->request->job->resume->id, "resuming a job", error);
    if (!job)
        return false;
    Waka__JobStatus status = *job->status;
    if (!(status.holds & HOLD(SUSPENSION)))
        return fail(error, WRONG_STATE, "job %s was not suspended on request",
                    job_label(job->id).text);
    status.holds &= ~HOLD(SUSPENSION);
    if (!status.stop)
        status.note = "resumes when its processors are free and it would run into no reservation";
    draft_job_event(call->draft, EVENT_JOB_RELEASED, job->id, "suspension");
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    return true;
}

bool jobs_set_pause(struct call *call, GError **error)
{
    bool pause = call->request->job->verb_case == VERB_CASE(JOB, PAUSE);
    Waka__Cluster cluster = *call->model->cluster;
    if (pause == (*cluster.paused_by != '\0'))
        return true;
    cluster.paused_by = pause ? call->caller->user : "";
    draft_event(call->draft, pause ? EVENT_CLUSTER_PAUSED : EVENT_CLUSTER_RESUMED, cluster.name,
                "%s", pause ? "no job starts until schedctl -r" : "jobs start again");
    draft_put(call->draft, KEY(CLUSTER, 0, ""), &cluster);
    return true;
}
