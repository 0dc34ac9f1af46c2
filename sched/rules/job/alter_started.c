/* What may change in a job that has its nodes. */
#include "sched/config/accounts.h"
#include "sched/config/acl.h"
#include "sched/config/config.h"
#include "sched/model/held_resources.h"
#include "sched/model/job.h"
#include "sched/model/job_fields.h"
#include "sched/model/slurm_ways.h"
#include "sched/model/window.h"
#include "sched/policy/admit.h"
#include "sched/rules/job/alter.h"
#include "sched/text/units.h"

struct started_change {
    struct call *call;
    const struct job *job;
    const Waka__JobSpec *spec;
    GHashTable *nodes;              /* The names of the job's. */
    struct span old_span, new_span; /* The run, as if it had never been suspended and ran now. */
};

static bool shares_a_node(const struct started_change *change, struct shares shares)
{
    for (size_t i = 0; i < shares.count; i++)
        if (g_hash_table_contains(change->nodes, shares.items[i]->node))
            return true;
    return false;
}

/* Reservations */

/* As the pass sees it. */
static struct applicant applicant_under_policy(struct call *call, const Waka__JobSpec *spec)
{
    struct applicant applicant =
        applicant_of(spec, account_find(call->model->config, spec->account));
    applicant.unyielding =
        call->model->config->preempt_policy == PREEMPT_REQUEUE && job_withstands_requeue(spec);
    applicant.preemptee = policy_flags_of(call, spec) & FLAG_PREEMPTEE && !applicant.unyielding;
    return applicant;
}

/* The seconds for which a run would be in a reservation beyond what it is admitted for. */
static int64_t excess_s(const Waka__Reservation *reservation, struct acl_admission admission,
                        struct span run, struct moment moment)
{
    int64_t overlap_s = window_overlap_s(reservation->window, run, moment.zone);
    return MAX(overlap_s - admission.overlap_max_s, 0);
}

static bool outlasts(const Waka__Reservation *reservation, const struct started_change *change)
{
    struct moment moment = change->call->moment;
    struct span window;
    return change->new_span.end_s > change->old_span.end_s &&
           window_occurrence(reservation->window, moment.now_s, moment.zone, &window) &&
           window.start_s <= moment.now_s && window.end_s < change->new_span.end_s;
}

/* A job that was there before the reservation is not blamed for that, only for making it worse. */
static bool check_reservations(const struct started_change *change, GError **error)
{
    struct call *call = change->call;
    struct job_label label = job_label(change->job->id);
    struct applicant before = applicant_under_policy(call, change->job->spec);
    struct applicant after = applicant_under_policy(call, change->spec);
    for_each_reservation (reservation, call->model) {
        struct acl_admission was = reservation_admits(reservation, &before);
        struct acl_admission is = reservation_admits(reservation, &after);
        bool intrudes = excess_s(reservation, is, change->new_span, call->moment) >
                        excess_s(reservation, was, change->old_span, call->moment);
        if (!(intrudes || (is.bound && outlasts(reservation, change))) ||
            !shares_a_node(change, reservation_shares(call->model, reservation, call->arena)))
            continue;
        if (is.overlap_max_s < was.overlap_max_s)
            return fail(error, REFUSED,
                        "job %s must stay rerunnable: reservation %s admits it only as a job that "
                        "can be preempted",
                        label.text, reservation->id);
        return fail(error, REFUSED, "job %s would run %s reservation %s", label.text,
                    intrudes ? "into" : "past the end of", reservation->id);
    }
    return true;
}

/* Walltime */

static bool check_bookings(const struct started_change *change, GError **error)
{
    for_each_job (other, change->call->model->queued) {
        const Waka__Booking *booking = other->status->booking;
        if (booking && booking->start_s >= change->old_span.end_s &&
            booking->start_s < change->new_span.end_s &&
            shares_a_node(change, (struct shares){booking->n_shares, booking->shares}))
            return fail(error, REFUSED, "job %s has a priority reservation on the nodes of job %s",
                        job_label(other->id).text, job_label(change->job->id).text);
    }
    return true;
}

static bool check_limits(const struct started_change *change, GError **error)
{
    return policy_admit_longer(change->call, change->job->spec, change->job->status,
                               change->spec->walltime_s, error);
}

/* An administrator's word stands over policy, but not without their knowing. */
static bool check_longer(const struct started_change *change, GError **error)
{
    static bool (*const checks[])(const struct started_change *,
                                  GError **) = {check_limits, check_reservations, check_bookings};
    struct call *call = change->call;
    if (!call_require(call, LEVEL_ADMIN2, "giving a running job more walltime", error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autoptr(GError) obstacle = NULL;
        if (checks[i](change, &obstacle))
            continue;
        if (!call->request->job->alter->force)
            return fail(error, REFUSED, "%s; --force overrides that", obstacle->message);
        call_warn(call, "%s", obstacle->message);
    }
    return true;
}

static bool check_shorter(const struct started_change *change, GError **error)
{
    const Waka__JobSpec *spec = change->spec;
    if (change->new_span.end_s <= change->call->moment.now_s)
        return fail(error, INVALID, "job %s has already run for that long; cancel it to end it now",
                    job_label(change->job->id).text);
    int64_t least_s = config_credential(change->call->model->config, CREDENTIAL_CLASS, spec->queue)
                          ->walltime_min_s;
    g_autofree char *least = duration_format(least_s);
    return spec->walltime_s >= least_s ||
           fail(error, REFUSED, "MIN.WCLIMIT of class %s is %s", spec->queue, least);
}

/* The whole */

static bool check_fields(const struct call *call, const struct job *job, const Waka__JobSpec *spec,
                         GError **error)
{
    const char *fixed = call->request->job->alter->dependencies ? "dependencies" : NULL;
    for_each_job_field (field)
        if (field->change != JOB_FIELD_UNTIL_END && job_field_differs(field, spec, job->spec))
            fixed = field->label;
    return !fixed || fail(error, WRONG_STATE,
                          "job %s has started, so only its walltime, name, mail and the like can "
                          "change, and not its %s",
                          job_label(job->id).text, fixed);
}

bool check_started_change(struct call *call, const struct job *job, const Waka__JobSpec *spec,
                          GError **error)
{
    if (!check_fields(call, job, spec, error))
        return false;
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < job->status->n_shares; i++)
        g_hash_table_add(nodes, job->status->shares[i]->node);
    int64_t start_s = call->moment.now_s - job_elapsed_s(job->status, call->moment.now_s);
    struct started_change change = {call,
                                    job,
                                    spec,
                                    nodes,
                                    {start_s, start_s + job->spec->walltime_s},
                                    {start_s, start_s + spec->walltime_s}};

    if (spec->walltime_s > job->spec->walltime_s)
        return check_longer(&change, error);
    if (spec->walltime_s < job->spec->walltime_s && !check_shorter(&change, error))
        return false;
    /* Whether it may be there is judged apart from for how long. */
    change.old_span = change.new_span;
    return !spec->not_rerunnable || job->spec->not_rerunnable || check_reservations(&change, error);
}
