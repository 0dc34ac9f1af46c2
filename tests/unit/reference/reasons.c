#include "tests/unit/reference/reasons.h"

#include "proto/base/short_names.h"
#include "sched/rules/dispatch.h"

struct trial {
    const struct world *world;
    const struct job *job;
    struct arena *arena;
    struct reason_tally *tally;
};

/* A copy of the world, to be changed and then given to explain(). */
static struct draft *suppose(const struct trial *trial)
{
    return draft_new(model_copy(trial->world->model), world_moment(trial->world),
                     (struct blob_reader){0});
}

static const Waka__Explanation *explain(const struct trial *trial, struct draft *supposed)
{
    struct planner *planner = planner_new(supposed->model);
    draft_keep(supposed);
    int64_t next_pass_s;
    message_unref(planner_pass(planner, world_moment(trial->world), &next_pass_s));

    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST;
    caller.user = "root";
    Waka__JobId id = WAKA__JOB_ID__INIT;
    id.id = trial->job->id;
    Waka__QueueRequest queue = WAKA__QUEUE_REQUEST__INIT;
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&queue, explain, &id);
    oneof_set(&request, queue, &queue);
    const Waka__Reply *reply = rules_answer(planner, world_moment(trial->world), &caller, &request);
    arena_keep(trial->arena, reply, (GDestroyNotify)message_unref);
    planner_free(planner);
    g_assert_cmpstr(reply->message, ==, "");
    return reply->queue->explain;
}

static Waka__Reason reason_after(const struct trial *trial, struct draft *supposed)
{
    return explain(trial, supposed)->waiting->reason;
}

static bool names(const Waka__Explanation *explanation, const char *obstacle)
{
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", obstacle);
    bool named = g_regex_match_simple(pattern, explanation->waiting->text, 0, 0);
    for (size_t i = 0; i < explanation->n_rejections; i++)
        named |= g_regex_match_simple(pattern, explanation->rejections[i]->why, 0, 0);
    return named;
}

static bool hold_is_true(const struct trial *trial)
{
    struct draft *draft = suppose(trial);
    Waka__JobStatus status = *trial->job->status;
    status.holds = 0;
    draft_put(draft, KEY(JOB_STATUS, trial->job->id, ""), &status);
    trial->tally->holds++;
    return reason_after(trial, draft) != REASON(HOLD);
}

static bool limit_is_true(const struct trial *trial, const Waka__Explanation *said)
{
    struct world unlimited = *trial->world;
    unlimited.procs_max[unlimited.jobs[trial->job->id - 1].user] = 0;
    struct draft *draft = suppose(trial);
    world_configure(&unlimited, draft);
    trial->tally->limits++;
    return reason_after(trial, draft) != REASON(LIMIT) && names(said, "MAXPROC") &&
           names(said, trial->job->spec->user);
}

/* A reservation that is named must be one that keeps this job out. */
static bool reservations_are_true(const struct trial *trial, const Waka__Explanation *said)
{
    const struct world *world = trial->world;
    for (int i = 0; i < world->window_count; i++) {
        const char *id = arena_printf(trial->arena, "window%d.1", i);
        if (!names(said, id))
            continue;
        struct draft *draft = suppose(trial);
        draft_delete(draft, KEY(RESERVATION, 0, id));
        trial->tally->reservations++;
        if (names(explain(trial, draft), id) || world->windows[i].end <= world->tick ||
            world->windows[i].user == world->jobs[trial->job->id - 1].user)
            return false;
    }
    return true;
}

/* If resources are all that it waits for, it starts once it has the cluster to itself. */
static bool crowding_is_true(const struct trial *trial)
{
    struct draft *draft = suppose(trial);
    for_each_job (other, trial->world->model->jobs)
        if (other != trial->job) {
            draft_delete(draft, KEY(JOB_STATUS, other->id, ""));
            draft_delete(draft, KEY(JOB_SPEC, other->id, ""));
        }
    for (int i = 0; i < trial->world->window_count; i++)
        draft_delete(draft, KEY(RESERVATION, 0, arena_printf(trial->arena, "window%d.1", i)));
    trial->tally->jobs++;
    return reason_after(trial, draft) == REASON(NONE);
}

static bool starts_with_walltime(const struct trial *trial, int64_t walltime_s)
{
    struct draft *draft = suppose(trial);
    Waka__JobSpec spec = *trial->job->spec;
    spec.walltime_s = walltime_s;
    draft_put(draft, KEY(JOB_SPEC, trial->job->id, ""), &spec);
    return reason_after(trial, draft) == REASON(NONE);
}

static bool advice_is_true(const struct trial *trial, int64_t walltime_s)
{
    trial->tally->walltimes += walltime_s > 0;
    return (!walltime_s || starts_with_walltime(trial, walltime_s)) &&
           !starts_with_walltime(trial, walltime_s + 1);
}

static const char *untrue_part(const struct trial *trial, const Waka__Explanation *said)
{
    Waka__Reason reason = said->waiting->reason;
    bool crowded = reason == REASON(BOOKED) || reason == REASON(RESOURCES);
    if (reason == REASON(NONE) || !*said->waiting->text)
        return "lack of a reason";
    if (reason == REASON(HOLD) && !hold_is_true(trial))
        return "hold";
    if (reason == REASON(LIMIT) && !limit_is_true(trial, said))
        return "limit";
    if (crowded && !crowding_is_true(trial))
        return "want of resources";
    if (crowded && !advice_is_true(trial, said->starts_now_within_s))
        return "advice on walltime";
    return reservations_are_true(trial, said) ? NULL : "reservation";
}

char *reasons_check(const struct world *world, struct reason_tally *tally)
{
    for_each_job (job, world->model->queued) {
        g_autoptr(Arena) arena = arena_new();
        struct trial trial = {world, job, arena, tally};
        const Waka__Explanation *said = explain(&trial, suppose(&trial));
        const char *untrue = untrue_part(&trial, said);
        if (untrue)
            return g_strdup_printf("job %d: the %s is untrue: %s", (int)job->id, untrue,
                                   said->waiting->text);
    }
    return NULL;
}
