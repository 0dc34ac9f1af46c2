#include "sched/lifecycle/run_end.h"

#include <stdlib.h>

#include "sched/config/config.h"
#include "sched/lifecycle/control.h"
#include "sched/lifecycle/transition.h"
#include "sched/model/job.h"
#include "sched/model/outcome.h"
#include "sched/model/start_failures.h"
#include "sched/policy/run_charge.h"
#include "sched/policy/usage.h"

/* Even with deferral off a start that fails must not be tried again in a tight loop. */
enum {
    RETRY_PAUSE_S = 1
};

/* The job may be what kills its nodes, or its supervisors. */
enum {
    LOST_RUNS_MAX = 3
};

/* A run holds its resources for a little longer than its supervisor sees. */
enum {
    REPORT_DELAY_S_MAX = 5
};

bool run_is_on(const struct job *job, const char *node_name)
{
    const Waka__JobStatus *status = job->status;
    bool active = status->state == STATE(RUNNING) || status->state == STATE(SUSPENDED);
    return active && status->n_shares && g_str_equal(status->shares[0]->node, node_name);
}

/* Whoever orders a Stop says why in the job's note. */
static const char *stop_reason(const Waka__JobStatus *status)
{
    if (*status->note)
        return status->note;
    return status->stop->cause == CAUSE(PREEMPTED) ? "preempted" : "cancelled";
}

static Waka__Outcome outcome_of_stop(const Waka__Stop *stop)
{
    if (stop->outcome)
        return stop->outcome;
    if (stop->cause == CAUSE(NODE_LOST))
        return OUTCOME(NODE_LOST);
    return stop->cause == CAUSE(PREEMPTED) ? OUTCOME(PREEMPTED) : OUTCOME(CANCELLED);
}

/* `stop` is what ended the run, if anything did. A script that then exits with 0 gets the status of
 * SIGTERM, because tools written for Torque know success by the status alone. */
static void complete(struct draft *draft, const struct job *job, const Waka__RunReport *report,
                     const Waka__Stop *stop, const char *note)
{
    Waka__JobStatus status = *job->status;
    status.exit_status = stop && !report->exit_status ? JOB_CANCELLED_STATUS : report->exit_status;
    if (model_has_format(draft->model, 2))
        status.outcome = stop ? outcome_of_stop(stop) : outcome_of_exit_status(report->exit_status);
    status.usage = report->usage;
    status.note = (char *)note;
    job_transition(draft, job, status, STATE(COMPLETED), EVENT_JOB_COMPLETED, "exit status %d%s%s",
                   status.exit_status, *note ? ": " : "", note);
}

static void requeue(struct draft *draft, const struct job *job, const Waka__RunReport *report,
                    const char *reason)
{
    g_autofree char *note = g_strconcat("requeued: ", reason, NULL);
    Waka__JobStatus status = *job->status;
    if (model_has_format(draft->model, 2))
        status.usage = report->usage;
    status.note = note;
    job_transition(draft, job, status, STATE(QUEUED), EVENT_JOB_REQUEUED, "%s", note);
}

/* A DEFERTIME of 0 asks that no job be set aside, so there it only pauses. */
static void requeue_lost(struct draft *draft, const struct job *job, const Waka__RunReport *report,
                         const char *reason)
{
    Waka__JobStatus status = *job->status;
    status.lost_runs += model_has_format(draft->model, 2);
    bool is_often = status.lost_runs >= LOST_RUNS_MAX;
    if (is_often && !draft->model->config->defer_s)
        status.deferred_until_s = draft->moment.now_s + RETRY_PAUSE_S;
    requeue(draft, &(struct job){job->id, job->spec, &status}, report, reason);
    if (!is_often || !draft->model->config->defer_s)
        return;

    const struct job *queued = model_job(draft->model, job->id);
    g_autofree char *note =
        g_strdup_printf("held after %u of its runs were lost: %s", status.lost_runs, reason);
    Waka__JobStatus held = *queued->status;
    held.note = note;
    job_hold(draft, &(struct job){queued->id, queued->spec, &held}, HOLD(BATCH));
}

/* The script never began, so even a job that is not rerunnable gets another try. */
static void try_other_node(struct draft *draft, const struct job *job, const char *reason)
{
    Waka__JobStatus status = *job->status;
    start_failure_add(draft->arena, draft->model, &status, reason);
    status.failed_attempts++;
    status.note = arena_printf(draft->arena, "requeued: could not start on %s: %s",
                               start_failed_on(&status), reason);
    job_transition(draft, job, status, STATE(QUEUED), EVENT_JOB_REQUEUED, "%s", status.note);
}

void run_take_back(struct draft *draft, const struct job *job)
{
    const Waka__Stop *stop = job->status->stop;
    Waka__RunReport report = WAKA__RUN_REPORT__INIT;
    report.exit_status = RUN_NOT_STARTED;
    if (stop && !stop->requeue) {
        complete(draft, job, &report, stop, stop_reason(job->status));
        return;
    }
    g_autofree char *reason =
        g_strdup_printf("it never reached %s, whose agent had gone", job->status->shares[0]->node);
    Waka__JobStatus status = *job->status;
    status.failed_attempts++;
    requeue(draft, &(struct job){job->id, job->spec, &status}, &report, reason);
}

/* For a cause that may pass on all nodes at once, such as a directory service that is down. */
static void defer(struct draft *draft, const struct job *job, const char *reason)
{
    const struct config *config = draft->model->config;
    int64_t now_s = draft->moment.now_s;
    Waka__JobStatus status = *job->status;
    enum event_kind kind = EVENT_JOB_REQUEUED;
    const char *outcome = "requeued";
    status.failed_attempts += model_has_format(draft->model, 2);

    if (!config->defer_s) {
        status.deferred_until_s = now_s + RETRY_PAUSE_S;
    } else if (++status.failed_starts >= config->defer_start_count) {
        status.failed_starts = 0;
        if (++status.deferrals > config->defer_count) {
            status.holds |= HOLD(BATCH);
            kind = EVENT_JOB_HELD;
            outcome = "held after more deferrals than DEFERCOUNT";
        } else {
            status.deferred_until_s = now_s + config->defer_s;
            kind = EVENT_JOB_DEFERRED;
            outcome = "deferred";
        }
    }
    g_autofree char *note =
        g_strdup_printf("%s: could not start on %s: %s", outcome, start_failed_on(&status), reason);
    status.note = note;
    job_transition(draft, job, status, STATE(QUEUED), kind, "%s", note);
}

static void end_lost_run(struct draft *draft, const struct job *job, const Waka__RunReport *report)
{
    if (job->spec->not_rerunnable) {
        g_autofree char *note = g_strconcat(report->note, ", and the job is not rerunnable", NULL);
        complete(draft, job, report, NULL, note);
    } else {
        requeue_lost(draft, job, report, report->note);
    }
}

int64_t run_measured_s(const Waka__RunUsage *usage)
{
    return usage ? (int64_t)MIN(usage->wall_ms / 1000, INT32_MAX) : 0;
}

/* The cluster's dates make a run too long if its report had to wait, and wrong if the time jumped.
 * So the supervisor's steady clock decides, and the difference counts as a suspension would. */
static Waka__JobStatus with_measured_time(const Waka__JobStatus *recorded,
                                          const Waka__RunUsage *usage, int64_t now_s)
{
    Waka__JobStatus status = *recorded;
    if (!usage || !usage->wall_ms)
        return status;
    int64_t dated_s = (status.suspended_since_s ?: now_s) - status.started_s - status.suspended_s;
    int64_t excess_s = dated_s - run_measured_s(usage);
    if (llabs(excess_s) > REPORT_DELAY_S_MAX)
        status.suspended_s += excess_s;
    return status;
}

/* Fairshare has not yet been charged for the last stretch of running, so that takes the change. */
static void charge(struct draft *draft, const struct job *job, int64_t excess_s, uint64_t cpu_ms)
{
    Waka__JobStatus shifted = *job->status;
    shifted.started_s += excess_s;
    shifted.resumed_s += shifted.resumed_s ? excess_s : 0;
    const struct job charged = {job->id, job->spec, &shifted};
    usage_charge(draft, &charged);
    usage_charge_cpu(draft, &charged, cpu_ms);
}

/* A node other than the first may fail a job by the job's own fault, and then names the outcome. */
static bool was_lost(const Waka__Stop *stop, const Waka__RunReport *report)
{
    return report->exit_status == RUN_LOST || (stop && outcome_of_stop(stop) == OUTCOME(NODE_LOST));
}

/* A run that ended before the cluster's own order reached it keeps its result, unless it is to be
 * tried again. A request that has been acknowledged always holds: a script that cancels or reruns
 * its own job may exit as soon as it has its answer. */
static const Waka__Stop *stop_that_counts(const Waka__Stop *stop, const Waka__RunReport *report)
{
    bool was_requested = stop && (stop->cause == CAUSE(CANCELLED) || stop->cause == CAUSE(RERUN));
    bool would_come_back =
        report->exit_status == RUN_RETRY_START || report->exit_status == RUN_LOST;
    return !report->unprompted || was_requested || would_come_back ? stop : NULL;
}

void run_end(struct draft *draft, const struct job *recorded, const Waka__RunReport *report)
{
    Waka__JobStatus measured =
        with_measured_time(recorded->status, report->usage, draft->moment.now_s);
    const struct job *job = &(struct job){recorded->id, recorded->spec, &measured};
    const Waka__Stop *stop = stop_that_counts(job->status->stop, report);

    bool compares = model_has_format(draft->model, 2) && start_has_failed(job, report);
    if (compares || report->exit_status == RUN_RETRY_START || was_lost(stop, report))
        run_charge_waive(draft->arena, &measured);
    if (compares && !job->status->stop && start_has_other_node(draft->model, job)) {
        try_other_node(draft, job, report->note);
        return;
    }
    measured.n_start_failures = 0;
    if (!compares && report->exit_status != RUN_RETRY_START)
        charge(draft, job, measured.suspended_s - recorded->status->suspended_s,
               report->usage ? report->usage->cpu_ms : 0);
    if (stop && stop->requeue && stop->cause == CAUSE(NODE_LOST))
        requeue_lost(draft, job, report, stop_reason(job->status));
    else if (stop && stop->requeue)
        requeue(draft, job, report, stop_reason(job->status));
    else if (stop)
        complete(draft, job, report, stop, stop_reason(job->status));
    else if (report->exit_status == RUN_RETRY_START)
        defer(draft, job, report->note);
    else if (report->exit_status == RUN_LOST)
        end_lost_run(draft, job, report);
    else
        complete(draft, job, report, NULL, report->note);
}

static void stop_for_sister(struct draft *draft, const struct job *job, Waka__Outcome outcome,
                            char *note)
{
    if (job->status->stop)
        return;
    Waka__Stop stop = WAKA__STOP__INIT;
    stop.cause = CAUSE(NODE_LOST);
    stop.requeue = outcome == OUTCOME(NODE_LOST) && !job->spec->not_rerunnable;
    if (model_has_format(draft->model, 2))
        stop.outcome = outcome;
    stop.grace_s = draft->model->config->kill_delay_s;
    job_stop(draft, job, stop, note);
}

void run_lose_sister(struct draft *draft, const struct job *job, const char *node_name)
{
    bool requeue = !job->spec->not_rerunnable;
    g_autofree char *note = g_strdup_printf("node %s was lost%s", node_name,
                                            requeue ? "" : ", and the job is not rerunnable");
    stop_for_sister(draft, job, OUTCOME(NODE_LOST), note);
}

void run_fail_on_sister(struct draft *draft, const struct job *job, const char *node_name,
                        const Waka__RunReport *report)
{
    g_autofree char *note = g_strdup_printf("it failed on %s: %s", node_name, report->note);
    Waka__Outcome outcome =
        report->exit_status ? outcome_of_exit_status(report->exit_status) : OUTCOME(FAILED);
    stop_for_sister(draft, job, outcome, note);
}
