#include "sched/lifecycle/counterparts.h"

#include "proto/base/idioms.h"
#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/conditions.h"
#include "sched/lifecycle/wait_rows.h"

typedef Waka__ArrayStatus__Awaiting Awaiting;

struct counterpart_review {
    struct draft *draft;
    struct arena *arena;
    const struct job *array;
    const struct job *other; /* NULL once it has left the queue. */
    const Waka__Condition *condition;
};

static int compare_jobs(const void *left, const void *right)
{
    return job_id_compare((*(const struct job *const *)left)->id,
                          (*(const struct job *const *)right)->id);
}

/* Those of `places` whose wait is not over. */
static Waka__Ranges *still_open(const struct counterpart_review *review, const Waka__Ranges *places)
{
    struct arena *arena = review->arena;
    const struct job *other = review->other;
    const Waka__ArraySpec *members = other->spec->array;
    const Waka__ArrayStatus *status = other->status->array;
    if (status->succeeded + status->failed == ranges_count(members->places))
        return NULL;
    g_autoptr(GPtrArray) jobs = members_live(review->draft->model, other, places);
    g_ptr_array_sort(jobs, compare_jobs);
    Waka__Ranges live = WAKA__RANGES__INIT;
    for (unsigned i = 0; i < jobs->len; i++) {
        uint32_t place = job_index(((const struct job *)jobs->pdata[i])->id) / members->step;
        ranges_append(arena, &live, place, place);
    }
    return ranges_union(arena,
                        ranges_union(arena, &live, ranges_common(arena, places, status->pending)),
                        ranges_without(arena, places, members->places));
}

/* Of a counterpart that has ended. */
static bool has_met(const struct counterpart_review *review, uint32_t place)
{
    const struct model *model = review->draft->model;
    Waka__Condition condition = *review->condition;
    condition.job = job_member_id(condition.job, array_index_at(review->other->spec->array, place));
    if (model_job(model, condition.job) || condition_is_met_by_any_end(&condition))
        return condition_judge(model, &condition) == CONDITION_MET &&
               !condition_is_called_off(model, review->array, &condition);
    if (ranges_have(review->other->status->array->cancelled, place))
        return false;
    scoped_message const Waka__Job *ended = draft_find_ended_job(review->draft, condition.job);
    return ended && condition_is_met_by(&condition, &(struct job){.status = ended->status});
}

/* Those of `places`, whose wait is over, that have waited in vain. */
static const Waka__Ranges *waited_in_vain(const struct counterpart_review *review,
                                          const Waka__Ranges *places)
{
    struct arena *arena = review->arena;
    bool is_met = condition_judge(review->draft->model, review->condition) == CONDITION_MET;
    if (!review->other)
        return is_met ? NULL : places;
    if (!review->other->status->array->failed)
        return NULL;
    const Waka__Ranges *paired = ranges_common(arena, places, review->other->spec->array->places);
    Waka__Ranges failed = WAKA__RANGES__INIT;
    for_each_in_ranges (place, paired)
        if (!has_met(review, place))
            ranges_append(arena, &failed, place, place);
    return ranges_union(arena, &failed, is_met ? NULL : ranges_without(arena, places, paired));
}

/* One with no places is dropped. */
static void put_awaiting(struct draft *draft, const struct job *array, Awaiting *awaiting)
{
    Waka__JobStatus status = *array->status;
    Waka__ArrayStatus members = *status.array;
    g_autofree Awaiting **list = g_new(Awaiting *, members.n_awaiting + 1);
    size_t count = 0;
    for (size_t i = 0; i < members.n_awaiting; i++)
        if (members.awaiting[i]->condition != awaiting->condition)
            list[count++] = members.awaiting[i];
    if (ranges_pieces(awaiting->places))
        list[count++] = awaiting;
    members.awaiting = list;
    members.n_awaiting = count;
    status.array = &members;
    draft_put(draft, KEY(JOB_STATUS, array->id, ""), &status);
}

/* Failures that would break the array's record into too many ranges count for all that still wait.
 */
static void settle(const struct counterpart_review *review, Awaiting awaiting, bool is_new)
{
    struct arena *arena = review->arena;
    const Waka__ArrayStatus *members = review->array->status->array;
    Waka__Ranges *waiting = ranges_without(
        arena, ranges_common(arena, awaiting.places, members->pending), awaiting.failed);
    Waka__Ranges *open = review->other ? still_open(review, waiting) : NULL;
    const Waka__Ranges *failed = waited_in_vain(review, ranges_without(arena, waiting, open));
    if (ranges_pieces(failed) &&
        ranges_pieces(failed) + ranges_pieces(awaiting.failed) + ranges_pieces(members->cancelled) >
            ARRAY_RANGES_MAX)
        failed = ranges_union(arena, failed, g_steal_pointer(&open));
    (ranges_pieces(open) ? waits_add : waits_remove)(review->draft, review->array,
                                                     awaiting.condition);
    if (!is_new && ranges_count(open) == ranges_count(waiting))
        return;

    bool cancels = condition_cancels(review->draft->model, review->condition);
    awaiting.failed = ranges_union(arena, awaiting.failed, cancels ? NULL : failed);
    awaiting.places = ranges_union(arena, open, awaiting.failed);
    put_awaiting(review->draft, review->array, &awaiting);
    if (cancels && ranges_pieces(failed))
        members_cancel(review->draft, review->array, failed, 0,
                       "its dependency can never be met: the member that it waited for failed");
}

static void review_awaiting(struct draft *draft, const struct job *array, Awaiting awaiting,
                            bool is_new)
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__Condition *condition = array->spec->conditions[awaiting.condition];
    settle(&(struct counterpart_review){draft, arena, array,
                                        model_job(draft->model, condition->job), condition},
           awaiting, is_new);
}

void counterparts_begin(struct draft *draft, const struct job *array, uint32_t index)
{
    Awaiting awaiting = WAKA__ARRAY_STATUS__AWAITING__INIT;
    awaiting.condition = index;
    awaiting.places = array->status->array->pending;
    review_awaiting(draft, array, awaiting, true);
}

void counterparts_review(struct draft *draft, const struct job *array, uint32_t index)
{
    const Waka__ArrayStatus *members = array->status->array;
    for (size_t i = 0; i < members->n_awaiting; i++)
        if (members->awaiting[i]->condition == index)
            review_awaiting(draft, array, *members->awaiting[i], false);
}
