/* Turning the dependencies that a user asks for into conditions. */

#include "proto/base/idioms.h"
#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/conditions.h"
#include "sched/lifecycle/dependency_waits.h"
#include "sched/lifecycle/name_waits.h"
#include "sched/lifecycle/wait_rows.h"
#include "sched/model/job_fields.h"
#include "sched/model/plain_ids.h"
#include "sched/rules/job/rules.h"

/* A name that more jobs have than this becomes a single condition. */
enum {
    SAME_NAME_LISTED_MAX = 8
};

static bool check_members(const Waka__Condition *condition, const Waka__JobSpec *spec,
                          GError **error)
{
    uint32_t members = spec && spec->array ? ranges_count(spec->array->places) : 0;
    return condition->count <= members ||
           fail(error, INVALID, "depend: job %s does not have %u members",
                job_label(condition->job).text, condition->count);
}

/* A member that was cancelled before it became a job is known only through its array. */
static bool judge_from_history(const struct draft *draft, const Waka__Condition *condition,
                               bool *is_met, GError **error)
{
    scoped_message const Waka__Job *ended = draft_find_ended_job(draft, condition->job);
    if (ended) {
        *is_met =
            condition_is_met_by(condition, &(struct job){ended->id, ended->spec, ended->status});
        return check_members(condition, ended->spec, error);
    }
    scoped_message const Waka__Job *array = draft_find_ended_job(draft, job_number(condition->job));
    Waka__JobStatus cancelled;
    if (!array || !array->spec ||
        !array_unmade_status(array->spec, array->status, job_index(condition->job), &cancelled))
        return fail(error, NOT_FOUND, "depend: job %s has ended, and how is no longer known",
                    job_label(condition->job).text);
    *is_met = condition_is_met_by(condition, &(struct job){.status = &cancelled});
    return true;
}

/* Sets `is_met` if the job has left the queue, and history shows that it did what was asked. */
static bool check_target(const struct draft *draft, const Waka__Condition *condition, bool *is_met,
                         GError **error)
{
    const struct model *model = draft->model;
    struct job_label label = job_label(condition->job);
    uint64_t number = job_number(condition->job);
    const struct job *job = model_job(model, number);
    g_autoptr(Arena) arena = arena_new();
    bool never_was = !number || number > model->cluster->last_job_id;
    if (job && job_is_member(condition->job)) {
        uint32_t index = job_index(condition->job);
        never_was =
            !job->spec->array || !ranges_pieces(array_places_of(arena, job->spec->array,
                                                                ranges_of(arena, index, index)));
    }
    if (never_was)
        return fail(error, NOT_FOUND, "depend: there is no job %s", label.text);

    Waka__JobStatus scratch;
    const Waka__JobStatus *status = jobs_status_of(model, condition->job, &scratch);
    if (!status)
        return condition_is_met_by_any_end(condition) ||
               judge_from_history(draft, condition, is_met, error);
    return check_members(condition, job && status->array ? job->spec : NULL, error);
}

static Waka__Condition *add_end_of(struct call *call, Waka__JobSpec *spec, uint64_t id)
{
    Waka__Condition *condition = arena_add(call->arena, spec, conditions);
    condition->kind = CONDITION(ENDED);
    condition->job = id;
    return condition;
}

/* One condition for all the jobs of that name before `id`. False if there are none. */
static bool add_older_named(struct call *call, Waka__JobSpec *spec, const char *name,
                            bool is_singleton, uint64_t id)
{
    Waka__Condition named = {.name = (char *)name, .is_singleton = is_singleton};
    const struct job *newest =
        named_before(call->model, spec->user, &named, id ?: call->model->cluster->last_job_id + 1);
    if (!newest)
        return false;
    Waka__Condition *condition = add_end_of(call, spec, newest->id);
    condition->name = (char *)name;
    condition->is_singleton = is_singleton;
    return true;
}

/* An altered job may wait for newer ones too, so it lists them all. */
static void add_named(struct call *call, Waka__JobSpec *spec, uint64_t own_id, const char *name,
                      bool by_index)
{
    const struct model *model = call->model;
    uint64_t id;
    Waka__JobStatus scratch;
    if (job_label_parse(name, &id)) {
        id = plain_id_resolve(model, id);
        if (jobs_status_of(model, id, &scratch))
            add_end_of(call, spec, id)->by_index = by_index;
        return;
    }
    bool lists_all = own_id || !model_has_format(model, 2);
    unsigned listed_max = lists_all ? JOB_CONDITIONS_MAX + 1 : SAME_NAME_LISTED_MAX;
    g_autoptr(GPtrArray) jobs = named_jobs(model, spec->user, name, listed_max + 1);
    if (jobs->len > listed_max && !lists_all) {
        add_older_named(call, spec, name, false, 0);
        return;
    }
    for (unsigned i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        if (job->id != own_id)
            add_end_of(call, spec, job->id)->by_index = by_index;
    }
}

static bool is_long_gone(const struct model *model, uint64_t id)
{
    uint64_t number = job_number(id);
    return number && number <= model->cluster->last_job_id && !model_job(model, number);
}

/* Sets `is_any_met` if it needs no condition. */
static bool add_asked(struct call *call, Waka__JobSpec *spec, const Waka__Condition *asked,
                      bool *is_any_met, GError **error)
{
    Waka__Condition *condition = arena_message(call->arena, waka__condition);
    condition->kind = asked->kind;
    condition->job = plain_id_resolve(call->model, asked->job);
    condition->count = asked->count;
    condition->delay_s = asked->delay_s;
    condition->by_index = asked->by_index;
    bool is_met = false;
    g_autoptr(GError) refusal = NULL;
    if (!check_target(call->draft, condition, &is_met, &refusal)) {
        /* Slurm takes a job that it has forgotten to have done what was asked. */
        is_met =
            spec->launch->dialect == DIALECT(SLURM) && is_long_gone(call->model, condition->job);
        if (!is_met)
            return fail_with(error, refusal);
        call_warn(call, "%s; this job does not wait for it", refusal->message);
    }
    /* A delay goes on counting, from a job that has left the queue. */
    if (is_met && condition->delay_s)
        condition->kind = CONDITION(ENDED);
    if (is_met && !condition->delay_s)
        *is_any_met = true;
    else
        arena_append(call->arena, spec, conditions, condition);
    return true;
}

/* The members of an array have one name, so they take turns too. */
static void add_singleton(struct call *call, Waka__JobSpec *spec, uint64_t own_id, bool *is_any_met)
{
    *is_any_met |= !add_older_named(call, spec, spec->name, true, own_id);
    if (spec->array) {
        spec->array = arena_copy(call->arena, spec->array);
        spec->array->throttle = 1;
    }
}

/* Why members cannot wait by index for `other`, or NULL. `paired` conditions do so already. */
static const char *obstacle_to_pairing(const Waka__JobSpec *spec, const struct job *other,
                                       const Waka__Condition *condition, unsigned paired)
{
    const Waka__ArrayStatus *members = other->status->array;
    if (other->spec->array->step != spec->array->step ||
        other->spec->array->offset != spec->array->offset)
        return "their indices go in other steps";
    if (members->failed && members->failed + members->succeeded > ARRAY_RERUN_MAX)
        return "too many of its members have ended already";
    if (condition->is_alternative)
        return "it is one of several alternatives";
    return paired == JOB_CONDITIONS_BY_INDEX_MAX ? "too many others are waited for by index" : NULL;
}

/* To wait for the whole array instead never lets a member start too soon. */
static void settle_conditions(struct call *call, const Waka__Dependencies *asked,
                              Waka__JobSpec *spec)
{
    unsigned paired = 0, warnings = 0;
    for (size_t i = 0; i < spec->n_conditions; i++) {
        Waka__Condition *condition = spec->conditions[i];
        condition->is_alternative = asked->any && spec->n_conditions > 1;
        condition->keeps_waiting = asked->keeps_waiting;
        const struct job *other =
            condition->by_index ? model_job(call->model, condition->job) : NULL;
        bool are_arrays = spec->array && other && other->spec->array;
        const char *obstacle =
            are_arrays ? obstacle_to_pairing(spec, other, condition, paired) : NULL;
        if (obstacle && !warnings++)
            call_warn(call, "every member waits for all of array %s, as %s",
                      job_label(other->id).text, obstacle);
        condition->by_index = are_arrays && !obstacle;
        paired += condition->by_index;
    }
}

/* `added` of the job's `count` conditions are new. */
static bool check_count(const struct model *model, const char *user, size_t count, size_t added,
                        GError **error)
{
    if (count > JOB_CONDITIONS_MAX)
        return fail(error, INVALID, "a job may depend on at most %d others", JOB_CONDITIONS_MAX);
    return !added ||
           model_holdings(model, user).conditions + added <= JOB_CONDITIONS_PER_USER_MAX ||
           fail(error, QUEUE_FULL, "a user's jobs may have at most %d dependencies between them",
                JOB_CONDITIONS_PER_USER_MAX);
}

bool dependencies_resolve(struct call *call, const Waka__Dependencies *asked, uint64_t own_id,
                          Waka__JobSpec *spec, GError **error)
{
    spec->n_conditions = 0;
    spec->conditions = NULL;
    const char *feature = job_dependencies_beyond_format_1(asked);
    if (!asked || (feature && !call_require_format(call, 2, feature, error)))
        return !asked;
    bool is_any_met = false;
    for (size_t i = 0; i < asked->n_after; i++)
        if (!add_asked(call, spec, asked->after[i], &is_any_met, error))
            return false;
    if (asked->singleton)
        add_singleton(call, spec, own_id, &is_any_met);
    if (asked->any && is_any_met)
        spec->n_conditions = 0;
    for (size_t i = 0; i < asked->n_names && spec->n_conditions <= JOB_CONDITIONS_MAX; i++)
        add_named(call, spec, own_id, asked->names[i], false);
    for (size_t i = 0; i < asked->n_names_by_index; i++)
        add_named(call, spec, own_id, asked->names_by_index[i], true);
    settle_conditions(call, asked, spec);
    return check_count(call->model, spec->user, spec->n_conditions, spec->n_conditions, error);
}

struct dependency_walk {
    const struct model *model;
    GHashTable *seen;
    GPtrArray *pending;
    GHashTable *named_below; /* By user and name: the id below which all have been reached. */
};

static void reach(struct dependency_walk *walk, const struct job *job)
{
    if (job && g_hash_table_add(walk->seen, (void *)job))
        g_ptr_array_add(walk->pending, (void *)job);
}

static void reach_same_name(struct dependency_walk *walk, const char *user,
                            const Waka__Condition *condition)
{
    g_autofree char *key =
        g_strconcat(user, condition->is_singleton ? "=" : " ", condition->name, NULL);
    uint64_t reached_below = GPOINTER_TO_SIZE(g_hash_table_lookup(walk->named_below, key));
    if (condition->job <= reached_below)
        return;
    for (const struct job *job = named_before(walk->model, user, condition, condition->job);
         job && job->id >= reached_below; job = named_before(walk->model, user, condition, job->id))
        reach(walk, job);
    g_hash_table_insert(walk->named_below, g_steal_pointer(&key), GSIZE_TO_POINTER(condition->job));
}

static void reach_awaited(struct dependency_walk *walk, const struct job *job)
{
    for (uint32_t i = 0; waits_has_any(job->status) && i < job->spec->n_conditions; i++) {
        const Waka__Condition *condition = job->spec->conditions[i];
        if (!waits_is_unmet(walk->model, job, i))
            continue;
        reach(walk, model_job(walk->model, job_number(condition->job)));
        if (*condition->name)
            reach_same_name(walk, job->spec->user, condition);
    }
}

static bool check_no_cycle(const struct model *model, const struct job *start, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_autoptr(GHashTable) named_below =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct dependency_walk walk = {model, seen, pending, named_below};
    reach_awaited(&walk, start);
    while (pending->len && !g_hash_table_contains(seen, start))
        reach_awaited(&walk, g_ptr_array_steal_index(pending, pending->len - 1));
    return !g_hash_table_contains(seen, start) ||
           fail(error, INVALID, "depend: job %s would wait for itself", job_label(start->id).text);
}

static bool make_wait(struct call *call, const Waka__Condition *before, uint64_t id, GError **error)
{
    const struct job *job =
        call_own_job(call, before->job, LEVEL_ADMIN2, "making another user's job wait", error);
    size_t count = job ? job->spec->n_conditions : 0;
    if (!job || !check_count(call->model, job->spec->user, count + 1, 1, error))
        return false;
    const Waka__Condition *last = count ? job->spec->conditions[count - 1] : NULL;
    if (last && last->job == id)
        return fail(error, INVALID, "depend: job %s already waits for this one",
                    job_label(job->id).text);
    if (!job->status->expected)
        return fail(error, WRONG_STATE,
                    "depend: job %s expects no more jobs before it; it needs depend=on:COUNT",
                    job_label(job->id).text);
    Waka__Condition condition = WAKA__CONDITION__INIT;
    condition.kind = before->kind;
    condition.job = id;
    condition.delay_s = before->delay_s;
    Waka__JobSpec spec = *job->spec;
    spec.conditions = arena_array(call->arena, Waka__Condition *, spec.n_conditions + 1);
    for (size_t i = 0; i < spec.n_conditions; i++)
        spec.conditions[i] = job->spec->conditions[i];
    spec.conditions[spec.n_conditions++] = &condition;
    spec.revision++;
    Waka__JobStatus status = *job->status;
    status.expected--;
    draft_put(call->draft, KEY(JOB_SPEC, job->id, ""), &spec);
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    waits_begin(call->draft, job, spec.n_conditions - 1);
    return true;
}

bool dependencies_begin(struct call *call, const struct job *job, const Waka__Dependencies *asked,
                        GError **error)
{
    if (asked && asked->expected) {
        Waka__JobStatus status = *job->status;
        status.expected = asked->expected;
        draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    }
    waits_begin(call->draft, job, 0);
    for (size_t i = 0; asked && i < asked->n_before; i++)
        if (!make_wait(call, asked->before[i], job->id, error))
            return false;
    /* Nothing can be waiting for a new job, unless it has just said so. */
    bool may_be_awaited = job->spec->revision || (asked && asked->n_before);
    return !may_be_awaited || check_no_cycle(call->model, job, error);
}
