/* Cancelling, holding and releasing a job, an array or some of its members. */
#include <signal.h>

#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/control.h"
#include "sched/lifecycle/run_end.h"
#include "sched/model/job_checks.h"
#include "sched/rules/job/rules.h"

enum {
    MESSAGE_BYTES_MAX = 1000,
    GRACE_S_MAX = 24 * 3600,
};

struct target {
    const struct job *job;
    const Waka__Ranges *places; /* Of an array's members; NULL for an ordinary job. */
    struct job_label label;
};

const struct job *unfinished_job(const struct call *call, uint64_t id, const char *action,
                                 GError **error)
{
    const struct job *job = call_own_job(call, id, LEVEL_ADMIN2, action, error);
    if (job && job_has_ended(job->status))
        return fail_null(error, WRONG_STATE, "job %s has already completed", job_label(id).text);
    return job;
}

static bool choose_members(struct call *call, struct target *target, const Waka__Ranges *indices,
                           GError **error)
{
    const struct job *array = target->job;
    if (!array->spec->array)
        return fail(error, NOT_FOUND, "job %s is not an array", job_label(array->id).text);
    if (!ranges_are_valid(indices, JOB_INDEX_MAX) || ranges_pieces(indices) > ARRAY_RANGES_MAX)
        return fail(error, INVALID, "the indices must be at most %d rising ranges",
                    ARRAY_RANGES_MAX);
    target->places = array_places_of(call->arena, array->spec->array, indices);
    if (!ranges_pieces(target->places))
        return fail(error, NOT_FOUND, "array %s has no such member", job_label(array->id).text);
    g_autoptr(GPtrArray) live = members_live(call->model, array, target->places);
    return live->len ||
           ranges_pieces(
               ranges_common(call->arena, array->status->array->pending, target->places)) ||
           fail(error, WRONG_STATE, "job %s has already completed", target->label.text);
}

static bool find_target(struct call *call, uint64_t id, const Waka__Ranges *indices,
                        const char *action, struct target *target, GError **error)
{
    *target =
        (struct target){unfinished_job(call, job_number(id), action, error), NULL, job_label(id)};
    if (job_is_member(id))
        indices = ranges_of(call->arena, job_index(id), job_index(id));
    return target->job && ((!indices && !target->job->spec->array) ||
                           choose_members(call, target, indices, error));
}

bool check_array_record(const struct job *array, GError **error)
{
    const Waka__ArrayStatus *members = array->status->array;
    const Waka__Ranges *sets[] = {members->pending, members->cancelled, members->user_held,
                                  members->system_held, members->batch_held};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        if (ranges_pieces(sets[i]) > ARRAY_RANGES_MAX + ARRAY_QUEUED_MAX)
            return fail(error, REFUSED, "that would break array %s into more than %d ranges",
                        job_label(array->id).text, ARRAY_RANGES_MAX);
    return true;
}

static bool is_chosen(const struct target *target, const struct job *job)
{
    if (!target->places)
        return job->id == target->job->id;
    return job_number(job->id) == target->job->id &&
           ranges_have(target->places, job_index(job->id) / target->job->spec->array->step);
}

/* The nodes then find the runs missing from their lists, and kill them before they start others. */
static void purge_runs(struct call *call, const struct target *target)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for_each_job (job, call->model->active)
        if (is_chosen(target, job))
            g_ptr_array_add(chosen, (void *)job);
    Waka__RunReport killed = WAKA__RUN_REPORT__INIT;
    killed.exit_status = RUN_SIGNALLED + SIGKILL;
    for (unsigned i = 0; i < chosen->len; i++)
        run_end(call->draft, chosen->pdata[i], &killed);
}

bool jobs_cancel(struct call *call, GError **error)
{
    const Waka__Cancel *cancel = call->request->job->cancel;
    struct target target;
    if (!job_check_text("the message", cancel->message, MESSAGE_BYTES_MAX, error) ||
        !find_target(call, cancel->id, cancel->indices, "cancelling another user's job", &target,
                     error))
        return false;
    const char *note = arena_printf(call->arena, "cancelled by %s%s%s", call->caller->user,
                                    *cancel->message ? ": " : "", cancel->message);
    int64_t usual_s = call->model->config->kill_delay_s;
    int64_t longest_s = call->level >= LEVEL_ADMIN2 ? MAX(GRACE_S_MAX, usual_s) : usual_s;
    if (cancel->grace_s > longest_s)
        call_warn(call, "the delay before SIGKILL is cut to %ld seconds", (long)longest_s);
    int64_t grace_s = cancel->grace_s > 0 ? MIN(cancel->grace_s, longest_s) : 0;
    if (target.places)
        members_cancel(call->draft, target.job, target.places, grace_s, note);
    else
        job_cancel(call->draft, target.job, grace_s, note);
    if (cancel->purge && call->level >= LEVEL_ADMIN2)
        purge_runs(call, &target);
    else if (cancel->purge)
        call_warn(call, "purging needs ADMIN2, so the job is only cancelled");
    return !target.places || check_array_record(target.job, error);
}

static bool check_holds(uint32_t holds, GError **error)
{
    return (holds && !(holds & ~JOB_ALL_HOLDS)) ||
           fail(error, INVALID, "holds must be one or more of user (1), system (2) and batch (4)");
}

static bool may_change(const struct call *call, uint32_t holds, GError **error)
{
    return !(holds & ~HOLD(USER)) ||
           call_require(call, LEVEL_ADMIN2, "changing a system or batch hold", error);
}

bool jobs_hold(struct call *call, GError **error)
{
    const Waka__ChangeHolds *change = call->request->job->hold;
    struct target target;
    if (!find_target(call, change->id, change->indices, "holding another user's job", &target,
                     error) ||
        !check_holds(change->holds, error) || !may_change(call, change->holds, error))
        return false;
    if (target.places) {
        members_change_holds(call->draft, target.job, target.places, change->holds, 0);
        return check_array_record(target.job, error);
    }
    if (!job_is_waiting(target.job->status))
        call_warn(call, "job %s has started; the hold applies only if it is requeued",
                  target.label.text);
    job_hold(call->draft, target.job, change->holds);
    return true;
}

bool jobs_release(struct call *call, GError **error)
{
    const Waka__ChangeHolds *change = call->request->job->release;
    struct target target;
    if (!find_target(call, change->id, change->indices, "releasing another user's job", &target,
                     error) ||
        !check_holds(change->holds, error))
        return false;
    uint32_t holds = target.places ? members_holds(call->model, target.job, target.places)
                                   : target.job->status->holds;
    if (!may_change(call, change->holds & holds, error))
        return false;
    g_autofree char *left = job_holds_text(holds & ~change->holds);
    if (*left)
        call_warn(call, "job %s is still held: %s", target.label.text, left);
    if (!target.places) {
        job_release(call->draft, target.job, change->holds);
        return true;
    }
    members_change_holds(call->draft, target.job, target.places, 0, change->holds);
    return check_array_record(target.job, error);
}
