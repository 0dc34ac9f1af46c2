/* Queueing an array's members again after they have ended, or after the whole array has.
 *
 * They become pending, as if they had not been made yet, and keep their ids. When they are made
 * again their attempts go on from the highest that any of them had, so that no run has the number
 * of an earlier one, and history keeps both. */
#include "sched/lifecycle/array_members.h"
#include "sched/model/outcome.h"
#include "sched/policy/admit.h"
#include "sched/policy/membership.h"
#include "sched/rules/job/rules.h"
#include "sched/rules/job/site_checks.h"
#include "sched/rules/job/storage_limits.h"

static bool check_array(const struct job *array, const Waka__RerunMembers *asked, GError **error)
{
    struct job_label label = job_label(array->id);
    if (!array->spec->array)
        return fail(error, WRONG_STATE, "job %s is not an array", label.text);
    if (!asked->indices || !ranges_are_valid(asked->indices, JOB_INDEX_MAX) ||
        ranges_count(asked->indices) > ARRAY_RERUN_MAX)
        return fail(error, INVALID, "the indices must be rising ranges, of at most %d members",
                    ARRAY_RERUN_MAX);
    if (array->status->holds & JOB_WAITS && job_has_ended(array->status))
        return fail(error, WRONG_STATE,
                    "array %s ended while it waited for a job or a time; submit it again",
                    label.text);
    const Waka__ArrayStatus__Reruns *reruns = array->status->array->reruns;
    return asked->reruns == (reruns ? reruns->count : 0) ||
           fail(error, WRONG_STATE, "members of array %s have just been rerun; look again",
                label.text);
}

/* Of a member that has left the queue, the caller's word is taken. */
static bool check_members(const struct model *model, const struct job *array,
                          const Waka__Ranges *places, GError **error)
{
    if (!ranges_pieces(places) || ranges_count(places) > array->status->array->failed)
        return fail(error, WRONG_STATE, "array %s has no such failed members",
                    job_label(array->id).text);
    for_each_in_ranges (place, places) {
        uint64_t id = job_member_id(array->id, array_index_at(array->spec->array, place));
        Waka__JobStatus scratch;
        const Waka__JobStatus *status = jobs_status_of(model, id, &scratch);
        if (status && (!job_has_ended(status) || job_has_succeeded(status)))
            return fail(error, WRONG_STATE, "job %s has not failed", job_label(id).text);
    }
    return true;
}

/* One from before there were members has no account, and nobody would pay for its reruns. */
static bool check_account(const struct model *model, const struct job *array, GError **error)
{
    g_autofree char *refusal = membership_refusal(model, array->spec);
    return !refusal ||
           fail(error, DENIED, "submit array %s again: %s", job_label(array->id).text, refusal);
}

/* An array that has ended comes back only if it could be submitted now. One that has not is still
 * put to the site's checks, or one held member would let the rest be rerun for ever. */
static bool check_admission(struct call *call, const struct job *array, int64_t count,
                            GError **error)
{
    Waka__JobSpec spec = *array->spec;
    if (job_has_ended(array->status) &&
        !(storage_limits_check_count(call->model, spec.user, error) &&
          check_reservation(call->model, spec.reservation, error) &&
          policy_admit(call, &spec, error)))
        return false;
    return policy_admit_count(call, array->spec, NULL, count, error) &&
           site_checks_pass(call, &spec, &spec, NULL, error);
}

/* What was admitted is the array's description, so members lose the changes that were their own. */
static void drop_exceptions(struct call *call, const struct job *array, const Waka__Ranges *places)
{
    const Waka__ArraySpec *old = array->spec->array;
    Waka__ArraySpec members = *old;
    members.exceptions = NULL;
    members.n_exceptions = 0;
    for (size_t i = 0; i < old->n_exceptions; i++)
        if (!ranges_have(places, old->exceptions[i]->place))
            arena_append(call->arena, &members, exceptions, old->exceptions[i]);
    Waka__JobSpec spec = *array->spec;
    spec.array = &members;
    if (members.n_exceptions < old->n_exceptions)
        draft_put(call->draft, KEY(JOB_SPEC, array->id, ""), &spec);
}

bool jobs_rerun_members(struct call *call, GError **error)
{
    const Waka__RerunMembers *asked = call->request->job->rerun_members;
    if (!call_require_format(call, 2, "rerunning members that have ended", error))
        return false;
    const struct job *array =
        call_own_job(call, asked->id, LEVEL_ADMIN2, "rerunning another user's job", error);
    if (!array || !check_array(array, asked, error))
        return false;
    const Waka__Ranges *places = array_places_of(call->arena, array->spec->array, asked->indices);
    if (asked->attempts_max > INT32_MAX)
        return fail(error, INVALID, "no job has had so many attempts");
    if (!check_members(call->model, array, places, error) ||
        !check_account(call->model, array, error) ||
        !check_admission(call, array, ranges_count(places), error))
        return false;
    drop_exceptions(call, array, places);
    members_rerun(call->draft, array, places, asked);
    return check_array_record(array, error);
}
