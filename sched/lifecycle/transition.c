#include "sched/lifecycle/transition.h"

#include "proto/base/idioms.h"
#include "sched/model/suspensions.h"
#include "sched/policy/run_charge.h"
#include "sched/policy/usage.h"

Waka__JobStatus job_first_status(const Waka__JobSpec *spec)
{
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    status.state = spec->array ? STATE(ARRAY) : STATE(QUEUED);
    return status;
}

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

static void start(Waka__JobStatus *status, int64_t now_s)
{
    status->attempt++;
    status->started_s = now_s;
    status->ended_s = status->suspended_s = status->suspended_since_s = status->resumed_s = 0;
    status->deferred_until_s = 0;
    status->preempted_by = 0;
    status->usage = NULL;
    status->stop = NULL;
    status->booking = NULL;
    status->note = "";
}

static void suspend(Waka__JobStatus *status, int64_t now_s)
{
    status->suspended_since_s = now_s;
}

static void end_suspension(Waka__JobStatus *status, int64_t now_s)
{
    if (status->suspended_since_s)
        status->suspended_s += MAX(now_s - status->suspended_since_s, 0);
    status->suspended_since_s = 0;
    status->preempted_by = 0;
    status->holds &= ~HOLD(SUSPENSION);
}

static void resume(Waka__JobStatus *status, int64_t now_s)
{
    end_suspension(status, now_s);
    status->resumed_s = now_s;
}

static void end_run(Waka__JobStatus *status, int64_t now_s)
{
    end_suspension(status, now_s);
    status->ended_s = now_s;
    status->stop = NULL;
    status->sisters = NULL;
    status->suspensions = NULL;
    status->was_not_rerunnable = false;
    status->longest_walltime_s = 0;
    status->n_signals = 0;
}

/* Queue time counts from submission, so the job keeps its place. */
static void requeue(Waka__JobStatus *status, int64_t now_s)
{
    end_run(status, now_s);
    status->held_since_s = status->holds ? now_s : 0;
}

static void end_waiting(Waka__JobStatus *status, int64_t now_s)
{
    status_set_holds(status, status->holds, now_s);
    status->ended_s = now_s;
}

static void cancel(Waka__JobStatus *status, int64_t now_s)
{
    end_waiting(status, now_s);
    status->booking = NULL;
    status->deferred_until_s = 0;
    /* An earlier run that was requeued did not last until now. */
    status->started_s = 0;
    status->n_shares = 0;
}

/* The time for which it had ended is no queue time. */
static void reopen(Waka__JobStatus *status, int64_t now_s)
{
    status->held_s += MAX(now_s - status->ended_s, 0);
    status->ended_s = 0;
    status->note = "";
}

static const struct {
    Waka__JobState from, to;
    void (*set_fields)(Waka__JobStatus *status, int64_t now_s);
} allowed[] = {
    {STATE(QUEUED), STATE(RUNNING), start},        {STATE(QUEUED), STATE(COMPLETED), cancel},
    {STATE(RUNNING), STATE(SUSPENDED), suspend},   {STATE(RUNNING), STATE(QUEUED), requeue},
    {STATE(RUNNING), STATE(COMPLETED), end_run},   {STATE(SUSPENDED), STATE(RUNNING), resume},
    {STATE(SUSPENDED), STATE(QUEUED), requeue},    {STATE(SUSPENDED), STATE(COMPLETED), end_run},
    {STATE(ARRAY), STATE(COMPLETED), end_waiting}, {STATE(COMPLETED), STATE(ARRAY), reopen},
};

void status_enter(Waka__JobStatus *status, Waka__JobState to, int64_t at_s)
{
    for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++) {
        if (allowed[i].from == status->state && allowed[i].to == to) {
            status->state = to;
            allowed[i].set_fields(status, at_s);
            return;
        }
    }
    g_error("a job cannot go from state %d to state %d", status->state, to);
}

void job_transition(struct draft *draft, const struct job *job, Waka__JobStatus status,
                    Waka__JobState to, enum event_kind kind, const char *format, ...)
{
    g_assert(status.state == job->status->state);
    /* Fairshare's clock stops with the job's. A run that ends is charged by run_end(). */
    if (to == STATE(SUSPENDED))
        usage_charge(draft, job);
    if (to == STATE(RUNNING) && status.suspended_since_s && model_has_format(draft->model, 2))
        status.suspensions = suspensions_on_resuming(draft->arena, &status, draft->moment);
    status_enter(&status, to, draft->moment.now_s);
    if (to == STATE(RUNNING) && job->status->state == STATE(QUEUED))
        run_charge_begin(draft, draft->arena, job->spec, &status);
    else if (to == STATE(QUEUED) || to == STATE(COMPLETED))
        run_charge_settle(draft, draft->arena, job->spec, &status);

    g_autofree char *text = format_varargs(format);
    draft_job_event(draft, kind, job->id, "%s", text);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}
